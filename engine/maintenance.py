"""Reports on a whole index: info, check and the export of vectors."""

import contextlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from pixhound.errors import StoreError, UsageError
from pixhound.files import replacing
from pixhound.folder import IndexFolder
from pixhound.indexing.upkeep import waiting_photos
from pixhound.paths import as_path
from pixhound.query.filters import NO_FILTERS
from pixhound.records import REMOVED
from pixhound.results import Checked, Info, Problem, printable
from pixhound.search.selection import select
from pixhound.segments.catalogue import damaged_files, write_segments
from pixhound.segments.schema import read_schema
from pixhound.store import codec
from pixhound.store.layout import FORMAT, Tables


def _size(folder: Path) -> int:
    total = 0
    for entry in folder.iterdir():
        with contextlib.suppress(OSError):  # an indexer may be replacing files
            total += entry.stat().st_size
    return total


def info(folder: IndexFolder) -> Info:
    with folder.store.read() as tables:
        schema = read_schema(tables)
        settings, codebook = schema.descriptors.settings, schema.descriptors.texture.codebook
        return Info(
            folder.path,
            tables.size("files"),
            FORMAT,
            settings._asdict(),
            {os.fsdecode(path): rule for path, rule in tables.notes("rules").items() if rule != REMOVED},
            list(map(Path, tables.get("offline", []))),
            [Problem(as_path(path), cause) for path, (_, cause, _) in tables.notes("failures").items()],
            [as_path(record.file.path) for record in waiting_photos(tables)],
            len(tables.keywords_in_use()),
            np.bincount(codebook.labels, minlength=settings.classes).tolist() if codebook else [],
            schema.neural and {"model": schema.neural.name, "embeddings": tables.size("embeddings")},
            _size(folder.path),
        )


def check(folder: IndexFolder) -> Checked:
    store = folder.store
    writable = not folder.readonly and os.access(folder.path, os.W_OK)
    with folder.changing_photos() if writable else contextlib.nullcontext():
        if writable:  # inside a write, so that no other process changes pages under the walk
            store.write(lambda _: store.verify())
        else:
            store.verify()
        with store.read() as tables:
            _check_records(tables)
            photos, damaged = tables.size("files"), damaged_files(store, tables)
        if damaged:
            write_segments(folder.writable(), verify=True)
    return Checked(photos, damaged)


def _check_records(tables: Tables) -> None:
    """Every record must decode and be listed, every list entry have a record, and every link a photo."""
    descriptors, live, links = read_schema(tables).descriptors, 0, 0
    size = descriptors.dtype.itemsize
    try:
        linked = tables.linked_ids()
        for id, value in tables.raw_records():
            record = codec.decode(id, value, features=False)
            whole = record.retired or codec.is_whole(value, size)
            if not (whole and tables.is_listed(record)):
                raise ValueError(f"the record of {printable(record.file.path)} disagrees with the look-up tables")
            live += not record.retired
            links += len(tables.links_of(id)) if id in linked else 0
        counted = {"files": live, "contents": tables.size("photos"), "links": links, "photo_keywords": links}
        for table, count in counted.items():
            if tables.size(table) != count:
                raise ValueError(f"table {table} has {tables.size(table)} entries where {count} are expected")
    except Exception as error:  # a damaged record can fail to decode in any way
        raise StoreError(f"the index is damaged ({error}): save your tags with `pixhound keywords export`") from None


def export_vectors(folder: IndexFolder, file: Path) -> int:
    if file.suffix.lower() != ".npz":
        raise UsageError("vectors are exported to a .npz file; `pixhound keywords export` writes tags as CSV or JSON")
    with folder.snapshots.current() as (snapshot, tables):
        selections = select(snapshot, tables, NO_FILTERS)
    ids = np.concatenate([np.empty(0, np.int64), *(each.segment.ids[each.rows] for each in selections)])
    order = np.argsort(ids)
    paths = [os.fsdecode(path) for each in selections for path in each.segment.paths.of(each.rows)]
    arrays: dict[str, Any] = {"ids": ids[order], "paths": np.array(paths, str)[order]}
    for name, space in snapshot.spaces.items():
        if name != "outline":
            blocks = [each.segment.vectors[name].stored(each.rows) for each in selections]
            arrays[name] = np.concatenate([np.empty((0, space.dimensions), space.dtype), *blocks])[order]
    if "neural" in arrays:
        arrays["neural"][(arrays["neural"] == 1).all(axis=1)] = np.nan  # not embedded yet
    with replacing(file) as binary:
        np.savez(binary, **arrays)
    return len(ids)
