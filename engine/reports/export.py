"""Every photo's vectors in a NumPy file."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from pixhound.common.files import replacing
from pixhound.errors import UsageError
from pixhound.folder.handle import IndexFolder
from pixhound.search.conditions import EVERYTHING, select


def export_vectors(folder: IndexFolder, file: Path) -> int:
    """A vector that a photo lacks is NaN, or zeros if its type has no NaN."""
    if file.suffix.lower() != ".npz":
        raise UsageError("vectors are exported to a .npz file; `pixhound keywords export` writes tags as CSV or JSON")
    with folder.snapshots.current() as (snapshot, tables):
        parts = [(each.segment, each.rows) for each in select(EVERYTHING, snapshot, tables).selections]
    ids = np.concatenate([np.empty(0, np.int64), *(segment.ids[rows] for segment, rows in parts)])
    order, paths = np.argsort(ids), [os.fsdecode(key) for segment, rows in parts for key in segment.keys(rows)]
    arrays: dict[str, Any] = {"ids": ids[order], "paths": np.array(paths, str)[order]}
    for name, descriptor in snapshot.schema.descriptors.items():
        if descriptor.is_searchable:
            blocks = [np.empty((0, descriptor.space.dimensions), descriptor.space.dtype)]
            for segment, rows in parts:
                blocks.append(vectors := segment.vectors[name].stored(rows))
                if name in segment.lacking:
                    vectors[segment.lacking[name][rows]] = np.nan if vectors.dtype.kind == "f" else 0
            arrays[name] = np.concatenate(blocks)[order]
    with replacing(file) as binary:
        np.savez(binary, **arrays)
    return len(ids)
