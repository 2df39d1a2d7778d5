"""Queries, edits, memory and disk as an index grows, with floors and peers measured in the same run."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from pixhound.bench import blends, databases, measure, samples
from pixhound.bench.memory import private_bytes
from pixhound.bench.report import Chart, Results, Row
from pixhound.collection import Collection
from pixhound.folder.handle import IndexFolder
from pixhound.store.arrays import SUFFIX

_REAL_PHOTOS = 6000
_RECALL_QUERIES = 100
_COLD_RUNS = 15
_IMPORTS = "import numpy, lmdb, typer, faiss"
_SEARCHER = """
import json, pixhound
photos = pixhound.Collection(sys.argv[1])
for query in json.load(open(sys.argv[2])): photos.search(**query)
"""
_INDEXER = """
import pixhound
pixhound.Collection(sys.argv[1]).index(sys.argv[2])
"""

Query = dict[str, Any]


def run(scratch: Path, images: Path | None, sizes: list[int], queries: int, files: int, quick: bool) -> Results:
    sources = samples.photos_in(images)[:_REAL_PHOTOS] if images else samples.drawn(scratch, _REAL_PHOTOS // 2)
    seed = Collection(scratch / "real")
    seed.index(sources)
    real, results, upkeep = blends.real_features(seed), Results(), []
    for size in sorted(sizes):
        tags = blends.fill(IndexFolder(folder := scratch / str(size), False, None, {}), real, size)
        with Collection(folder) as photos:
            modes = {
                name: [make() for _ in range(queries + measure.WARM_UP)] for name, make in _modes(photos, size).items()
            }
            results.tables[f"{size:,} images"] = _warm(photos, modes, tags, scratch)
            if not quick:
                results.tables[f"{size:,} images, cold commands"] = _cold(photos, modes, sources)
                upkeep.append({"images": size, **_upkeep(photos, modes, sources, scratch)})
        shutil.rmtree(folder)
    if upkeep:
        results.tables["Edits, memory and disk"] = upkeep
    if files:
        results.tables[f"Indexing {files:,} different files"] = _long_run(sources, scratch, files)
    warm = [{row["query"]: row["p50 ms"] for row in results.tables[f"{size:,} images"]} for size in sorted(sizes)]
    series = {name: (sorted(sizes), [each[name] for each in warm]) for name in warm[0]}
    results.charts.append(Chart("Query time", "images", "p50, ms", series, logarithmic=True))
    results.notes.append(
        f"The indexes hold blends of {len(real):,} photos' descriptors, written through the real store."
    )
    results.notes.append(
        "recall@20 is against the same query with exact=True. Blends have no files, so duplicates decodes none."
    )
    return results


def _long_run(sources: list[Path], scratch: Path, count: int) -> list[Row]:
    """The rate and private memory of one real indexing command, fifth by fifth."""
    samples.crops(sources, folder := scratch / "files", count, (192, 128))
    os.sync()
    photos, readings = Collection(scratch / "long", readonly=True), []
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "pixhound", "index", folder, "--index", photos.path, "-q"]
    ) as indexer:
        while indexer.poll() is None:
            with contextlib.suppress(OSError, StopIteration):  # it has just ended
                readings.append((time.perf_counter(), len(photos), private_bytes(indexer.pid) / 1e6))
            time.sleep(0.1)
    times, done, memory = np.array(readings).T
    commits = np.flatnonzero(np.diff(done, prepend=-1))
    edges = np.interp(np.linspace(0, count, 6), done[commits], times[commits])
    return [
        {
            "fifth": number,
            "photos/s": count / 5 / (end - start),
            "peak MB": memory[(times >= start) & (times <= end + 0.1)].max(initial=0),
        }
        for number, (start, end) in enumerate(itertools.pairwise(edges), 1)
    ] + [{"fifth": "last merge", "peak MB": memory[commits[-1] :].max()}]


def _modes(photos: Collection, size: int) -> dict[str, Callable[[], Query]]:
    ask = samples.Queries(photos)

    def some_filter() -> Query:
        year, folder = int(ask.random.integers(2005, 2024)), blends.folder_of(int(ask.random.integers(size)))
        choices: list[Query] = [
            {"date": str(year)},
            {"date": f"{year}-06"},
            {"under": folder},
            {"under": os.path.dirname(folder)},
            {"orientation": "portrait"},
            {"tag": ask.pick(blends.TAGS[:20])[0]},
        ]
        return dict(ask.pick(choices)[0])

    def refined() -> Query:
        marks = list(map(os.fspath, photos.search(like=(like := ask.example()), limit=10)))
        return {"like": like, "good": marks[::2], "bad": marks[1::2]}

    return {
        "indexed example": lambda: {"like": ask.example()},
        "keywords": lambda: {"text": ask.keywords()},
        "colours": lambda: {"text": ask.colours()},
        "example by colour": lambda: {"like": ask.example(), "by": "colour"},
        "texture": lambda: {"like": ask.example(), "by": "texture"},
        "filtered": lambda: {"like": ask.example(), **some_filter()},
        "combined": lambda: {"like": ask.example(), "text": ask.colours().partition(",")[0]},
        "keywords and example": lambda: {"like": ask.example(), "text": ask.keywords().partition(",")[0]},
        "refined": refined,
        "tag": lambda: {"text": f"tag:{ask.pick(blends.TAGS)[0]}"},
    }


def _recall(photos: Collection, query: Query) -> float:
    """A hit that ties with the true twentieth counts as found."""
    truth = photos.search(**query, exact=True)
    ids = {hit.id for hit in truth}
    return (
        sum(hit.id in ids or hit.score == truth[-1].score for hit in photos.search(**query)) / len(ids) if ids else 1.0
    )


def _warm(photos: Collection, modes: dict[str, list[Query]], tags: dict[int, str], scratch: Path) -> list[Row]:
    scan, times, recalls = measure.scan_times(len(photos), 100), {}, {}
    for name, queries in modes.items():
        times[name] = measure.each(lambda query: photos.search(**query), queries)
        recalls[name] = float(np.mean([_recall(photos, query) for query in queries[:_RECALL_QUERIES]]))
    times["SQLite FTS5, same tags"] = databases.sqlite(tags, [query["text"][4:] for query in modes["tag"]], scratch)
    if find_spec("lancedb"):
        ids = [photos.photo(query["like"]).id for query in modes["indexed example"]]
        times["LanceDB, same vectors"], recalls["LanceDB, same vectors"] = databases.lance(photos, ids, scratch)
    times = {"exact NumPy scan": scan} | {name: each[measure.WARM_UP :] for name, each in times.items()}
    floor = np.median(times["exact NumPy scan"])
    return [
        {
            "query": name,
            **measure.spread(each, (50, 99)),
            "x scan": float(np.median(each) / floor),
            "recall@20": recalls.get(name),
        }
        for name, each in times.items()
    ]


def _cold(photos: Collection, modes: dict[str, list[Query]], sources: list[Path]) -> list[Row]:
    new = "new example file"
    commands = {name: modes[name] for name in ("keywords", "colours", "indexed example")}
    commands[new] = [{"like": path} for path in itertools.islice(itertools.cycle(sources), _COLD_RUNS)]
    rows = []
    for name, queries in commands.items():
        imports = _IMPORTS + ", numba, PIL.Image" * (name == new)
        ours, floor = [], []
        for query in queries[:_COLD_RUNS]:
            ours += measure.each(
                lambda query: measure.command("search", "--index", photos.path, *measure.as_arguments(query)), [query]
            )
            floor += measure.each(lambda code: measure.python("-c", code), [imports])
        median, bare = float(np.median(ours)), float(np.median(floor))
        rows.append({"query": name, "p50 ms": median, "imports alone ms": bare, "x imports": median / bare})
    return rows


def _upkeep(photos: Collection, modes: dict[str, list[Query]], sources: list[Path], scratch: Path) -> Row:
    size, new = len(photos), samples.repeated(sources, scratch / "new", 21)
    row: Row = {"bytes a photo": photos.info().bytes // size}
    edits: dict[str, Callable[[Path], Any]] = {
        "add": photos.index,
        "tag": lambda path: photos.tag("new", path),
        "remove": photos.remove,
    }
    row |= {f"{name} ms": float(np.median(measure.each(edit, new))) for name, edit in edits.items()}
    (file := scratch / "queries.json").write_text(json.dumps([query for each in modes.values() for query in each[:30]]))
    row["query MB"] = measure.peak_megabytes(_SEARCHER, photos.path, file)
    photos.duplicates(under=blends.folder_of(0))
    row["duplicates s"] = measure.seconds(photos.duplicates)
    # The most that an indexing run can have to do is to write every segment again.
    for file in photos.path.glob(f"*{SUFFIX}"):
        file.unlink()
    start = time.perf_counter()
    row["indexing MB"] = measure.peak_megabytes(_INDEXER, photos.path, new[0])
    return row | {"rebuild s": time.perf_counter() - start}
