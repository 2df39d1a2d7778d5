"""Every command from start to exit, and the same call in a warm process, on a small index and a large one."""

import csv
import itertools
import json
import os
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pixhound.bench import blends, http, measure, samples
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection
from pixhound.folder.handle import IndexFolder

_REAL_PHOTOS = 1000
_BATCH = 1000
_SLOW = 2000  # milliseconds; anything slower is run once


class Job(NamedTuple):
    arguments: list[Any]
    call: Callable[[], Any]
    url: str | None = None
    stdin: str = ""


def _median(runs: int, work: Callable[[], Any]) -> float:
    """Milliseconds, without the first run unless that is slow."""
    first = 1000 * measure.seconds(work)
    return first if first > _SLOW or runs == 1 else float(np.median(measure.each(lambda _: work(), range(runs - 1))))


def _jobs(photos: Collection, folder: Path, scratch: Path) -> dict[str, Job]:
    photo, other = map(photos.photo, samples.photos_in(folder)[:2])
    tags, vectors, sheet = scratch / "tags.csv", scratch / "vectors.npz", scratch / "sheet.png"
    numbers = itertools.count(10)  # a filter or a tag that comes again costs nothing
    keywords, text = photos.keywords, "blue top"
    batch = [{"like": id} for id in range(1, _BATCH + 1)]
    return {
        "info": Job(["info"], photos.info, "/api/info"),
        "describe": Job(["describe", photo.path], lambda: photos.describe(photo), f"/api/photos/{photo.id}"),
        "search": Job(["search", text], lambda: photos.search(text), "/api/search?text=blue+top"),
        f"search --stdin, {_BATCH} examples": Job(
            ["search", "--stdin"], lambda: photos.search_many(batch), stdin="\n".join(map(json.dumps, batch))
        ),
        "search -n 0": Job(["search", text, "-n", 0], lambda: photos.search(text, limit=0)),
        "search --glob": Job(
            ["search", text, "--glob", "*10.jpg"], lambda: photos.search(text, glob=f"*{next(numbers)}.jpg")
        ),
        "search --sheet": Job(
            ["search", text, "--under", folder, "--sheet", sheet],
            lambda: photos.search(text, under=folder).sheet(sheet),
        ),
        "tag": Job(["tag", "red deer", photo.path], lambda: photos.tag(f"deer {next(numbers)}", photo)),
        "feedback": Job(["feedback", "beach", "--good", other.path], lambda: photos.feedback("beach", good=[other])),
        "keywords list": Job(["keywords", "list"], keywords.list, "/api/keywords"),
        "keywords learn": Job(["keywords", "learn"], keywords.learn),
        "keywords export": Job(["keywords", "export", tags], lambda: keywords.export(tags)),
        "index, nothing new": Job(["index", folder], lambda: photos.index(folder)),
        "duplicates --of": Job(
            ["duplicates", "--of", photo.path], lambda: photos.duplicates(of=photo), f"/api/duplicates?of={photo.id}"
        ),
        "export": Job(["export", vectors], lambda: photos.export(vectors)),
        "check": Job(["check"], photos.check),
    }


def _time_all(photos: Collection, folder: Path, scratch: Path, runs: int) -> list[Row]:
    rows = []
    with http.serving(photos.path) as (port, _):
        for name, job in _jobs(photos, folder, scratch).items():
            row: Row = {"command": name}
            row["command ms"] = _median(
                runs, partial(measure.command, *job.arguments, "--index", photos.path, input=job.stdin)
            )
            row["Python ms"] = _median(runs, job.call)
            if job.url:
                row["HTTP ms"] = _median(runs, partial(http.get, HTTPConnection("127.0.0.1", port), job.url))
            rows.append(row)
    return rows


def _changes(photos: Collection, folder: Path, train: bool) -> list[Row]:
    """Commands that cannot simply be repeated, run once in an order that leaves the real photos as they were."""

    def once(name: str, *arguments: Any) -> Row:
        took = measure.seconds(partial(measure.command, *arguments, "--index", photos.path))
        return {"command": name, "command ms": 1000 * took}

    with (table := folder.with_name("import.csv")).open("w", errors="surrogateescape", newline="") as file:
        third = photos.search(limit=0)[::3]
        csv.writer(file).writerows([("path", "keyword"), *((os.fspath(hit), "imported") for hit in third)])
    rows = [once("keywords import, a third", "keywords", "import", table)]
    moved, some = folder.rename(folder.with_name("moved")), f"{_REAL_PHOTOS} photos"
    rows += [once(f"relocate {some}", "relocate", folder, moved), once(f"remove {some}", "remove", moved)]
    moved.rename(folder)
    rows.append(once(f"index {some} again", "index", folder))
    return [*rows, once("train", "train")] if train else rows


def _starts(folder: Path, scratch: Path, runs: int) -> list[Row]:
    photo, uncached = samples.photos_in(folder)[0], os.environ | {"NUMBA_CACHE_DIR": os.fspath(scratch / "kernels")}
    times = {
        "python -c pass": _median(runs, lambda: measure.python("-c", "pass")),
        "--version": _median(runs, lambda: measure.command("--version")),
        "--help": _median(runs, lambda: measure.command("--help")),
    }
    for name in ("first run after installing", "second run"):
        index = partial(measure.command, "index", photo, "--index", scratch / name, env=uncached)
        times[f"index one photo, {name}"] = 1000 * measure.seconds(index)
    return [{"command": name, "command ms": took} for name, took in times.items()]


def run(scratch: Path, images: Path | None, size: int, runs: int) -> Results:
    if images:
        samples.crops(samples.photos_in(images), scratch / "photos", _REAL_PHOTOS)
    else:
        samples.drawn(scratch, _REAL_PHOTOS)
    folder, small = scratch / "photos", Collection(scratch / "small")
    small.index(folder)
    small.tag("holiday", samples.photos_in(folder)[::3])
    blends.fill(IndexFolder(scratch / "large", False, None, {}), blends.real_features(small), size)
    (large := Collection(scratch / "large")).index(folder)
    results = Results({"Starting": _starts(folder, scratch, runs)})
    for photos in (small, large):
        rows = _time_all(photos, folder, scratch, runs) + _changes(photos, folder, train=photos is small)
        results.tables[title := f"{len(photos):,} images"] = rows
        results.charts.append(bars(title, rows, "command", ["command ms", "Python ms"], "milliseconds", True))
    results.notes.append("The large index adds blended descriptors to the small one. A third of each is tagged.")
    results.notes.append("In Python, the row for --stdin is search_many.")
    return results
