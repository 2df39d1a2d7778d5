"""The API of a real server."""

import io
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from helpers import COMMAND, flat, links, run, scene
from PIL import Image

from pixhound import Hits
from pixhound.bench.http import AUTHORISED, serving
from pixhound.results import plain
from pixhound.web.api import create_app
from pixhound.web.guard import MAX_UPLOAD


def connect(port, **options):
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, **options)


@pytest.fixture
def client(photos):
    with serving(photos.path) as (port, _), connect(port, headers=AUTHORISED) as client:
        yield client


def test_searches_match_python(client, photos, scenes):
    for query in (
        {"text": "snow, blue top", "limit": 3, "explain": True},
        {"like": 1, "good": [8, 9], "bad": [3]},
        {"glob": "snow*"},
    ):
        hits = photos.search(**query, visual=False)
        expected = {"hits": plain(hits), "notes": [], "reading": plain(hits.reading)}
        assert (
            client.get("/api/search", params=query).json() == client.post("/api/search", json=query).json() == expected
        )
    data = scene(scenes, "snow-01").read_bytes()
    assert client.post("/api/search/upload?by=colour", content=data).json()["hits"] == plain(
        photos.search(like=data, by="colour")
    )
    assert client.post("/api/duplicates/upload", content=data).json()[0][0]["exact"]
    assert client.get("/api/photos/1").json() == plain(photos.describe(1))
    assert "/api/search/upload" in client.get("/openapi.json").json()["paths"]


def test_writes_thumbnails_and_a_concurrent_indexer(client, photos, tmp_path):
    client.post("/api/tag", json={"keyword": "mine", "images": [1]}).raise_for_status()
    client.post("/api/feedback", json={"text": "mine", "good": [1]}).raise_for_status()
    assert links(photos, 1) == {"mine": (2, "tag")}
    run("index", magenta := flat(tmp_path / "new.png", "magenta", (600, 300)), "--index", photos.path)
    hit = client.get("/api/search?text=magenta").json()["hits"][0]
    assert hit["path"] == str(magenta)
    thumbnail = client.get(url := f"/api/photos/{hit['id']}/thumbnail?size=100")
    assert Image.open(io.BytesIO(thumbnail.content)).size == (100, 50)
    assert client.get(url, headers={"If-None-Match": thumbnail.headers["etag"]}).status_code == 304
    photos.remove(magenta)
    assert client.get(url).status_code == 404


def test_wrong_and_foreign_requests_are_refused(client, scenes):
    path = str(scene(scenes, "snow-01"))
    refused = [
        (400, client.get("/api/search", params={"like": path})),
        (400, client.post("/api/search", json={"good": [path]})),
        (400, client.get("/api/duplicates", params={"of": path})),
        (400, client.get("/api/search?text=zunset")),
        (400, client.get("/api/search?text=red&colour=1")),
        (400, client.post("/api/tag", content=b"{")),
        (404, client.get("/api/photos/99999999999999999999")),
        (404, client.get("/%2e%2e/api.py")),
        (422, client.post("/api/search/upload", content=path.encode())),
        (403, client.get("/api/info", headers={"Host": "photos.example"})),
        (
            403,
            client.post("/api/tag", json={"keyword": "x", "images": [1]}, headers={"Origin": "http://photos.example"}),
        ),
        (413, client.post("/api/search/upload", content=bytes(MAX_UPLOAD + 1))),
        (413, client.post("/api/tag", content=iter([bytes(1 << 20)] * 2))),
    ]
    assert [(response.status_code, "error" in response.json()) for _, response in refused] == [
        (status, True) for status, _ in refused
    ]


def test_a_token_and_read_only(photos):
    with serving(photos.path, "--token", "s3 cret;", "--read-only") as (port, _), connect(port) as client:
        assert {
            client.get(url).status_code for url in ("/", "/api/info", "/api/photos/1/thumbnail", "/?token=wrong")
        } == {401}
        assert client.get("/api/info", headers={"Authorization": "Bearer s3 cret;"}).json()["readonly"]
        assert client.get("/", params={"token": "s3 cret;"}, follow_redirects=True).status_code == 200
        assert client.post("/api/tag", json={"keyword": "x", "images": [1]}).status_code == 403


def test_the_thumbnail_cache_is_bounded(photos):
    import anyio

    from pixhound.web.thumbnails import Thumbnails

    async def fill():
        cache = Thumbnails(room=20_000)
        for photo in map(photos.photo, range(1, 37)):
            await cache.get(photo, 200, cache.version(photo, 200))
        return sum(map(len, cache._kept.values()))

    assert 0 < anyio.run(fill) <= 20_000


def test_by_default_only_the_owner_of_the_index_gets_in(photos):
    with serving(photos.path, "--token", "") as (port, _), connect(port) as client:
        assert {client.get(url).status_code for url in ("/", "/api/info", "/api/photos/1/thumbnail")} == {401}
        token = run("token", "--index", photos.path).stdout.decode().strip()
        assert (token, (photos.path / "token").stat().st_mode & 0o777) == (photos.token(), 0o600)
        assert client.get("/api/info", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    with serving(photos.path, "--token", "", "--no-token") as (port, _), connect(port) as client:
        assert client.get("/api/info").status_code == 200


def test_the_printed_link_opens_the_page(photos):
    with subprocess.Popen([*COMMAND, "serve", "--port", "0", "--index", photos.path], stdout=subprocess.PIPE) as server:
        try:
            link = re.search(r"http://\S+", server.stdout.readline().decode())[0]
            assert httpx.get(link, follow_redirects=True, trust_env=False).status_code == 200
        finally:
            server.terminate()


def test_a_server_refuses_ids_once_its_index_is_replaced(client, photos, scenes):
    client.post("/api/tag", json={"keyword": "first", "images": [1]}).raise_for_status()
    assert client.post("/api/undo").json() == {"action": "tag", "keywords": ["first"], "photos": 1}
    shutil.rmtree(photos.path)
    run("index", scenes / "snow", "--index", photos.path)
    answer = client.post("/api/tag", json={"keyword": "mine", "images": [1]})
    assert (answer.status_code, "has been replaced" in answer.json()["error"]) == (503, True)


@pytest.mark.parametrize("kind", [None, "image/jpeg", "application/x-www-form-urlencoded", "text/plain"])
def test_an_upload_may_have_any_content_type(client, scenes, kind):
    data, headers = scene(scenes, "snow-01").read_bytes(), {"Content-Type": kind} if kind else {}
    assert "snow-01" in client.post("/api/search/upload", content=data, headers=headers).json()["hits"][0]["path"]


def test_a_slow_search_holds_up_no_other_request(photos, monkeypatch):
    def slow(**_):
        started.set()
        waits.append(released.wait(20))
        return Hits()

    started, released, waits = threading.Event(), threading.Event(), []
    monkeypatch.setattr(photos, "search", slow)
    with TestClient(create_app(photos)) as client, ThreadPoolExecutor(1) as pool:
        searching = pool.submit(client.get, "/api/search?text=red")
        assert started.wait(20)
        assert client.get("/api/ping").status_code == 200
        released.set()
        assert (searching.result().status_code, waits) == (200, [True])
