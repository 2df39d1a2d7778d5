"""Searches over HTTP on loopback: beside an empty endpoint, then from sixteen clients while photos are indexed."""

import contextlib
import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from pixhound.bench import measure, modes, samples
from pixhound.bench.memory import private_bytes
from pixhound.bench.report import Chart, Results, Row
from pixhound.collection import Collection
from pixhound.errors import PixhoundError

_CLIENTS = 16
_REQUESTS = 2000
TOKEN = secrets.token_hex(16)
AUTHORISED = {"Authorization": f"Bearer {TOKEN}"}


@contextlib.contextmanager
def serving(index: Path, *options: str) -> Iterator[tuple[int, int]]:
    """A real `pixhound serve`: its port and process id. Unless the options say otherwise, `get` has its token."""
    command = [sys.executable, "-P", "-m", "pixhound", "serve", "--port", "0", "--index", str(index), *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"PIXHOUND_TOKEN": TOKEN}
    ) as server:
        try:
            assert server.stdout
            if not (port := re.search(r":(\d+)/", server.stdout.readline())):
                raise PixhoundError("the server did not start")
            yield int(port[1]), server.pid
        finally:
            server.terminate()


def get(connection: HTTPConnection, url: str) -> None:
    connection.request("GET", url, headers=AUTHORISED)
    with connection.getresponse() as response:
        body = response.read()
        if response.status != 200:
            raise HTTPException(f"{url}: {response.status} {body!r}")


def _latencies(port: int, urls: dict[str, list[str]]) -> list[Row]:
    connection = HTTPConnection("127.0.0.1", port)
    # In turns of fifty, so that a slow moment falls on all alike.
    times: dict[str, list[float]] = {name: [] for name in urls}
    for start in range(0, _REQUESTS, 50):
        for name, listed in urls.items():
            times[name] += measure.each(lambda url: get(connection, url), listed[start : start + 50])
    empty = np.median(times["empty endpoint"])
    return [
        {"request": name, **measure.spread(each), "x empty": float(np.median(each) / empty)}
        for name, each in times.items()
    ]


def _load(
    port: int, process: int, urls: list[str], photos: Collection, more: list[Path], seconds: int
) -> tuple[Row, Chart]:
    deadline = time.monotonic() + seconds

    def client(number: int) -> tuple[int, int]:
        connection, random = HTTPConnection("127.0.0.1", port, timeout=30), np.random.default_rng(number)
        done = errors = 0
        while time.monotonic() < deadline:
            try:
                get(connection, urls[random.integers(len(urls))])
                done += 1
            except (OSError, HTTPException):
                errors += 1
                connection.close()
        return done, errors

    def indexer() -> int:
        """Rewrites one folder before each run, so that the index is always changing but does not grow."""
        runs = 0
        while time.monotonic() < deadline:
            runs += 1
            samples.repeated(more, folder := photos.path.parent / "arriving", len(more), runs)
            measure.command("index", folder, "--index", photos.path, "--quiet")
        return runs

    memory = []
    with ThreadPoolExecutor(_CLIENTS + 1) as pool:
        runs, clients = pool.submit(indexer), [pool.submit(client, number) for number in range(_CLIENTS)]
        while time.monotonic() < deadline:
            time.sleep(min(1, seconds / 8))
            memory.append(private_bytes(process) / 1e6)
    done, errors = np.sum([each.result() for each in clients], axis=0).tolist()
    row: Row = {"requests": done, "errors": errors, "index runs": runs.result()}
    row |= {
        f"MB in quarter {number}": float(np.median(part)) for number, part in enumerate(np.array_split(memory, 4), 1)
    }
    clock = np.linspace(0, seconds, len(memory)).tolist()
    return row, Chart("The server under load", "seconds", "private memory, MB", {"server": (clock, memory)})


def run(scratch: Path, images: Path | None, count: int, seconds: int) -> Results:
    paths = (
        samples.crops(samples.photos_in(images), scratch / "photos", count) if images else samples.drawn(scratch, count)
    )
    photos = Collection(scratch / "index")
    photos.index(scratch / "photos")
    ask = modes.Queries(photos)
    kinds: dict[str, Callable[[], dict[str, str]]] = {
        "keywords": lambda: {"text": ask.keywords()},
        "colours": lambda: {"text": ask.colours()},
        "indexed example": lambda: {"like": str(photos.photo(ask.example()).id)},
    }
    urls = {name: [f"/api/search?{urlencode(make())}" for _ in range(_REQUESTS)] for name, make in kinds.items()}
    with serving(photos.path) as (port, process):
        latencies = _latencies(port, {"empty endpoint": ["/api/ping"] * _REQUESTS, **urls})
        load, chart = _load(
            port, process, [url for each in urls.values() for url in each], photos, paths[:2000], seconds
        )
    tables = {f"One client, {count:,} images": latencies, f"{_CLIENTS} clients for {seconds} s during indexing": [load]}
    return Results(
        tables, [chart], ["The empty endpoint is an async route of the same server; connections are kept alive."]
    )
