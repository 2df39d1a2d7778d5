"""Other stores, asked for the same tags and vectors. Each gives the milliseconds of every query."""

import os
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np

from pixhound.bench import measure
from pixhound.collection import Collection

_RECALL_QUERIES = 40
_WANTED_RECALL = 0.95


def sqlite(tags: dict[int, str], wanted: list[str], scratch: Path) -> list[float]:
    database = sqlite3.connect(scratch / f"{os.urandom(4).hex()}.sqlite")
    database.execute("create virtual table tags using fts5(words)")
    database.executemany("insert into tags (rowid, words) values (?, ?)", tags.items())
    database.execute("insert into tags (tags) values ('optimize')")
    database.commit()
    ranked = "select rowid from tags where tags match ? order by rank limit 20"
    times = measure.each(lambda tag: database.execute(ranked, (tag,)).fetchall(), wanted)
    database.close()
    return times


def lance(photos: Collection, ids: list[int], scratch: Path) -> tuple[list[float], float]:
    """Its IVF index of scalar-quantised vectors, read with the fewest cells that reach recall 0.95."""
    import lancedb
    import pyarrow

    photos.export(file := scratch / "vectors.npz")
    vectors = np.load(file)["scene"].astype(np.float32)
    column = pyarrow.FixedSizeListArray.from_arrays(pyarrow.array(vectors.ravel()), vectors.shape[1])
    # A new table each time: its row ids are positions only until it is overwritten.
    table = lancedb.connect(scratch / "lance").create_table(str(len(vectors)), pyarrow.table({"vector": column}))
    table.create_index(
        index_type="IVF_SQ", num_partitions=round(len(vectors) ** 0.5), max_iterations=10, sample_rate=64
    )
    queries, norms = vectors[np.subtract(ids, 1)], np.einsum("ij,ij->i", vectors, vectors)
    truths = [
        set(np.argpartition(norms - 2 * (vectors @ query), 20)[:20].tolist()) for query in queries[:_RECALL_QUERIES]
    ]

    def search(query: Any, cells: int) -> Any:
        return table.search(query).nprobes(cells).select(["_distance"]).with_row_id(True).limit(20).to_arrow()

    for cells in (4, 8, 16, 32, 64, 128):
        found = (search(query, cells)["_rowid"].to_pylist() for query in queries)
        shared = [len(truth & set(rows)) for truth, rows in zip(truths, found, strict=False)]
        if (recall := float(np.mean(shared)) / 20) >= _WANTED_RECALL:
            break
    measure.each(lambda query: search(query, cells), queries)  # fills its cache
    return measure.each(lambda query: search(query, cells), queries), recall
