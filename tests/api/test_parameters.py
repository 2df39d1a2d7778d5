"""Every interface takes a request's parameters from its one declaration."""

import inspect
import json
import subprocess
import sys

import pytest
from helpers import run

from pixhound import Collection, Hits
from pixhound.keywords.manager import Keywords

# A release with one more parameter. Nothing else is changed for it.
PROGRAM = """
import dataclasses, json, sys
from pixhound.query import requests
from pixhound.query.parameters import parameter, whole_number
from pixhound.query.tree import Compare

@dataclasses.dataclass
class SearchRequest(requests.SearchRequest):
    _: dataclasses.KW_ONLY
    most_bytes: int | None = parameter(
        None, int, "Only files this small.", check=whole_number, condition=lambda most: Compare("size", "<=", most)
    )
requests.SearchRequest = SearchRequest

import pixhound, pixhound.cli
if sys.argv[1] == "search":
    pixhound.cli.main()
from fastapi.testclient import TestClient
from pixhound.web.api import create_app
photos, most = pixhound.Collection(), int(sys.argv[1])
client = TestClient(create_app(photos))
print(json.dumps({
    "python": len(photos.search(most_bytes=most)),
    "get": len(client.get("/api/search", params={"most_bytes": most}).json()["hits"]),
    "post": len(client.post("/api/search", json={"most_bytes": most}).json()["hits"]),
    "wrong": client.get("/api/search?most_bytes=-1").json()["error"],
    "help": [photos.search.__doc__, client.get("/openapi.json").text],
}))
"""


def test_a_new_parameter_is_declared_once(photos, monkeypatch):
    def release(*arguments, stdin=None):
        command = [sys.executable, "-P", "-c", PROGRAM, *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout

    monkeypatch.setenv("PIXHOUND_INDEX", str(photos.path))
    most = sorted(hit.metadata["size"] for hit in photos)[6]
    found = json.loads(release(most))
    assert (found["python"], found["get"], found["post"]) == (7, 7, 7)
    assert "most_bytes is a whole number" in found["wrong"]
    assert all("Only files this small." in text for text in [*found["help"], release("search", "--help")])
    assert len(release("search", "--most-bytes", most).splitlines()) == 7
    assert len(json.loads(release("search", "--stdin", stdin=json.dumps({"most_bytes": most})))["hits"]) == 7


def test_listing_all_photos_is_an_ordinary_call(photos):
    assert [hit.id for hit in photos] == [hit.id for hit in photos.search(limit=0)] == list(range(1, 37))
    assert len(run("search", "-n", 0, "--index", photos.path).stdout.splitlines()) == 36


@pytest.mark.parametrize("kind", [Collection, Keywords, Hits])
def test_each_public_call_documents_its_arguments_and_result(kind):
    calls = {name: call for name, call in inspect.getmembers(kind, inspect.isfunction) if not name.startswith("_")}
    assert calls
    for name, call in calls.items():
        signature, text = inspect.signature(call), inspect.getdoc(call)
        assert all(f"{parameter}: " in text for parameter in list(signature.parameters)[1:]), name
        assert ("Returns:" in text) == (signature.return_annotation is not None), name
