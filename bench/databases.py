"""Other stores, asked for the same tags and vectors, each as its own guide advises."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.bench import measure, modes
from pixhound.bench.report import Row
from pixhound.collection import Collection
from pixhound.common.cores import usable_cores
from pixhound.vectors.library import faiss_on

_SHARES = (1, 0.5, 0.1, 0.01)  # of the photos, which pass a filter
_RECALL_QUERIES = 50
_BATCH = 20_000

# From a vector, the size `below` which a file passes or None, and an `effort`, to the rows of 21 neighbours.
Search = Callable[..., list[int]]


class Peer(NamedTuple):
    search: Search
    efforts: Iterable[int]


def sqlite(tags: dict[int, str], wanted: list[str], scratch: Path) -> list[float]:
    """Milliseconds. All rows tie, so they are not ranked."""
    database = sqlite3.connect(scratch / f"{os.urandom(4).hex()}.sqlite")
    database.execute("create virtual table tags using fts5(words, detail=none)")
    database.executemany("insert into tags (rowid, words) values (?, ?)", tags.items())
    database.execute("insert into tags (tags) values ('optimize')")
    database.commit()
    first = "select rowid from tags where tags match ? limit 20"
    times = measure.each(lambda tag: database.execute(first, (tag,)).fetchall(), wanted)
    database.close()
    return times


def _doubling(first: int, last: int) -> list[int]:
    return [round(first * 2 ** (step / 2)) for step in range(1 + 2 * (last // first).bit_length())]


def _faiss(vectors: NDArray[np.float32], sizes: NDArray[Any], _: Path) -> Peer:
    """The floor: the same kind of index as ours, with each filter's bitmap made beforehand."""
    faiss = faiss_on(usable_cores())
    index = faiss.index_factory(vectors.shape[1], f"IVF{round(2 * len(vectors) ** 0.5)},SQ8_direct_signed")
    index.by_residual, index.cp.niter, index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = (
        False,
        8,
        1,
        40,
    )
    index.train(vectors)
    index.add(vectors)
    bitmaps: dict[int, Any] = {}

    def search(vector: NDArray[np.float32], below: int | None, effort: int) -> list[int]:
        if below and below not in bitmaps:
            bitmaps[below] = np.packbits(sizes < below, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(bitmaps[below]), faiss.swig_ptr(bitmaps[below])) if below else None
        parameters = faiss_on().SearchParametersIVF(sel=selector, nprobe=effort)
        return list(index.search(vector[None], 21, params=parameters)[1][0].tolist())

    return Peer(search, _doubling(4, index.nlist))


def _lance(vectors: NDArray[np.float32], sizes: NDArray[Any], scratch: Path) -> Peer:
    """An IVF index of scalar-quantised vectors, whose best are compared again in full, and a B-tree for the filter."""
    import lancedb
    import pyarrow

    column = pyarrow.FixedSizeListArray.from_arrays(pyarrow.array(vectors.ravel()), vectors.shape[1])
    # A new table each time: its row ids are positions only until it is overwritten.
    columns = pyarrow.table({"vector": column, "size": sizes})
    table = lancedb.connect(scratch / "lance").create_table(str(len(vectors)), columns)
    table.create_index(
        index_type="IVF_SQ", num_partitions=(cells := round(len(vectors) ** 0.5)), max_iterations=10, sample_rate=64
    )
    table.create_scalar_index("size")

    def search(vector: NDArray[np.float32], below: int | None, effort: int) -> list[int]:
        query = table.search(vector).nprobes(effort).refine_factor(2).select(["_distance"]).with_row_id(True).limit(21)
        return list((query.where(f"size < {below}") if below else query).to_arrow()["_rowid"].to_pylist())

    return Peer(search, _doubling(4, cells))


def _qdrant(vectors: NDArray[np.float32], sizes: NDArray[Any], scratch: Path) -> Peer:
    """Qdrant Edge, its embedded build: HNSW at its defaults, on bytes, with an index for the filter."""
    import qdrant_edge as q

    (folder := scratch / f"qdrant-{len(vectors)}").mkdir()
    in_bytes = q.EdgeVectorParams(vectors.shape[1], q.Distance.Euclid, datatype=q.VectorStorageDatatype.Uint8)
    optimisers = q.EdgeOptimizersConfig(default_segment_number=1, max_segment_size=1 << 30, indexing_threshold=1)
    graph = q.HnswIndexConfig(16, 100, 10_000, max_indexing_threads=usable_cores())
    shard = q.EdgeShard.create(os.fspath(folder), q.EdgeConfig(in_bytes, hnsw_config=graph, optimizers=optimisers))
    shard.update(q.UpdateOperation.create_field_index("size", q.PayloadSchemaType.Integer))
    for start in range(0, len(vectors), _BATCH):
        batch = zip((vectors[start : start + _BATCH] + 128).tolist(), sizes[start:].tolist(), strict=False)
        points = [q.Point(row, vector, {"size": size}) for row, (vector, size) in enumerate(batch, start)]
        shard.update(q.UpdateOperation.upsert_points(points))
    shard.optimize()

    def search(vector: NDArray[np.float32], below: int | None, effort: int) -> list[int]:
        passing = q.Filter([q.FieldCondition("size", range=q.RangeFloat(lt=below))]) if below else None
        nearest, parameters = q.Query.Nearest((vector + 128).tolist()), q.SearchParams(hnsw_ef=effort)
        return [point.id for point in shard.search(q.SearchRequest(nearest, 21, filter=passing, params=parameters))]

    return Peer(search, _doubling(24, 1000))


def _peers(vectors: NDArray[np.float32], sizes: NDArray[Any], scratch: Path) -> Iterator[tuple[str, Peer]]:
    known = {"bare FAISS": ("faiss", _faiss), "LanceDB": ("lancedb", _lance), "Qdrant Edge": ("qdrant_edge", _qdrant)}
    return ((name, make(vectors, sizes, scratch)) for name, (module, make) in known.items() if find_spec(module))


def by_example(
    photos: Collection, vectors: NDArray[np.float32], sizes: NDArray[Any], count: int, scratch: Path
) -> list[Row]:
    """Row n is the photo with id n + 1. Each peer gets the least effort that comes within 0.005 of our recall.

    pixhound searches twice, to expand the query, and the peers once.
    """
    asked = np.random.default_rng(0).integers(len(vectors), size=count + measure.WARM_UP).tolist()
    checked, norms = asked[:_RECALL_QUERIES], np.vecdot(vectors, vectors)
    distances = norms - 2 * vectors[checked] @ vectors.T
    limits = {share: None if share == 1 else int(np.quantile(sizes, share)) for share in _SHARES}
    ours, rows = {}, []
    for share, below in limits.items():
        queries = [{"like": row + 1, "where": f"size < {below}" if below else None} for row in asked]
        modes.first_times(photos, queries)  # like the peers, it is timed once its files are in memory
        ours[share] = modes.measured(photos, queries, _RECALL_QUERIES)
        rows.append(
            {"passing": share, "store": "pixhound", **{name: ours[share][name] for name in ("p50 ms", "recall@20")}}
        )
    for name, (search, efforts) in _peers(vectors, sizes, scratch):
        for share, below in limits.items():
            cuts = np.partition(distances[:, sizes < below] if below else distances, 20)[:, 20]
            for effort in efforts:
                found = (
                    distances[at, search(vectors[row], below, effort)] <= cuts[at] for at, row in enumerate(checked)
                )
                if (recall := float(sum(map(np.sum, found)) / 21 / len(checked))) >= ours[share]["recall@20"] - 0.005:
                    break
            times = [measure.each(partial(search, below=below, effort=effort), vectors[asked]) for _ in range(2)][1]
            median = float(np.median(times))
            row: Row = {"passing": share, "store": name, "p50 ms": median, "recall@20": recall}
            rows.append(row | {"pixhound over it": ours[share]["p50 ms"] / median})
    return sorted(rows, key=lambda row: -row["passing"])
