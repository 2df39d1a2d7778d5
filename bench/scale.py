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
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pixhound.bench import blends, databases, measure, modes, samples
from pixhound.bench.memory import private_bytes
from pixhound.bench.modes import Query
from pixhound.bench.report import Chart, Results, Row
from pixhound.collection import Collection
from pixhound.folder.handle import IndexFolder
from pixhound.store.arrays import SUFFIX

_REAL_PHOTOS = 6000
_MOST_SCANNED = 2_000_000  # the vectors of more photos take too much memory in floats
_COLD_RUNS = 15
_CHARTED = ("example by scene", "words", "colours", "tag", "marks", "example, filtered", "example and word")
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


class Options(NamedTuple):
    images: Path | None
    sizes: list[int]
    queries: int
    recall_queries: int
    peers: bool
    files: int
    quick: bool


def run(scratch: Path, options: Options) -> Results:
    images, sizes, files = options.images, options.sizes, options.files
    sources = samples.photos_in(images)[:_REAL_PHOTOS] if images else samples.drawn(scratch, _REAL_PHOTOS // 2)
    seed = Collection(scratch / "real")
    seed.index(sources)
    real, results, upkeep = blends.real_features(seed), Results(), []
    for size in sorted(sizes):
        tags = blends.fill(IndexFolder(folder := scratch / str(size), False, None, {}), real, size)
        with Collection(folder) as photos:
            queries = modes.Queries(photos).of_every_mode(options.queries)
            results.tables |= _warm(photos, queries, tags, options, scratch)
            if not options.quick:
                results.tables[f"{size:,} images, cold commands"] = _cold(photos, queries, sources)
                upkeep.append({"images": size, **_upkeep(photos, queries, sources, scratch)})
        shutil.rmtree(folder)
    if upkeep:
        results.tables["Edits, memory and disk"] = upkeep
    if files:
        results.tables[f"Indexing {files:,} different files"] = _long_run(sources, scratch, files)
    warm = [{row["query"]: row["p50 ms"] for row in results.tables[f"{size:,} images"]} for size in sorted(sizes)]
    series = {name: (sorted(sizes), [each[name] for each in warm]) for name in warm[-1] if name in _CHARTED}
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


def _warm(
    photos: Collection, queries: dict[str, list[Query]], tags: dict[int, str], options: Options, scratch: Path
) -> dict[str, list[Row]]:
    title, tables = f"{len(photos):,} images", {}
    measured = {name: modes.measured(photos, each, options.recall_queries) for name, each in queries.items()}
    wanted = [query["text"].removeprefix("tag:") for query in queries["tag"]]
    measured["SQLite FTS5, same tags"] = measure.spread(databases.sqlite(tags, wanted, scratch), (50, 99))
    if len(photos) <= _MOST_SCANNED:
        photos.export(file := scratch / "vectors.npz")
        vectors = np.load(file)["scene"].astype(np.float32)
        scan = measured["exact NumPy scan, same vectors"] = measure.spread(measure.scan_times(vectors, 30), (50, 99))
        for row in measured.values():
            row["x scan"] = row["p50 ms"] / scan["p50 ms"]
        if options.peers:
            sizes = blends.size_of(np.arange(len(vectors)))
            tables[f"{title}, by example"] = databases.by_example(photos, vectors, sizes, options.queries, scratch)
    return {title: [{"query": name, **row} for name, row in measured.items()]} | tables


def _cold(photos: Collection, asked: dict[str, list[Query]], sources: list[Path]) -> list[Row]:
    new = "new example file"
    commands = {name: asked[name] for name in ("words", "colours", "example by scene")}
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


def _upkeep(photos: Collection, asked: dict[str, list[Query]], sources: list[Path], scratch: Path) -> Row:
    size, new = len(photos), samples.repeated(sources, scratch / "new", 21)
    row: Row = {"bytes a photo": photos.info().bytes // size}
    edits: dict[str, Callable[[Path], Any]] = {
        "add": photos.index,
        "tag": lambda path: photos.tag("new", path),
        "remove": photos.remove,
    }
    row |= {f"{name} ms": float(np.median(measure.each(edit, new))) for name, edit in edits.items()}
    (file := scratch / "queries.json").write_text(json.dumps([query for each in asked.values() for query in each[:30]]))
    row["query MB"] = measure.peak_megabytes(_SEARCHER, photos.path, file)
    photos.duplicates(under=blends.folder_of(0))
    row["duplicates s"] = measure.seconds(photos.duplicates)
    # The most that an indexing run can have to do is to write every segment again.
    for file in photos.path.glob(f"*{SUFFIX}"):
        file.unlink()
    start = time.perf_counter()
    row["indexing MB"] = measure.peak_megabytes(_INDEXER, photos.path, new[0])
    return row | {"rebuild s": time.perf_counter() - start}
