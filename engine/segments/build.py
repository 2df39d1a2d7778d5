"""Turns records into a segment's arrays."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.records import Record
from pixhound.regions import REGIONS
from pixhound.segments.paths import PathPacker
from pixhound.segments.schema import Schema
from pixhound.segments.shares import accumulate
from pixhound.store import codec
from pixhound.store.arrays import Arrays
from pixhound.store.layout import Tables
from pixhound.vectors import index

DAY = 86400
# From this many photos, vector indexes are split into cells and a search reads only the nearest ones.
APPROXIMATE_FROM = 100_000
_CHUNK = 4096


def seconds_taken(record: Record) -> int:
    """EXIF's time, else the file's, both as read off a wall clock."""
    if record.content.taken is not None:
        return record.content.taken
    seconds = record.file.modified // 1_000_000_000
    return seconds + time.localtime(seconds).tm_gmtoff


def gather(tables: Tables, schema: Schema, ids: NDArray[np.uint32] | None) -> tuple[Arrays, Arrays]:
    """The columns, and each descriptor's vectors, of the live photos among `ids`, or of all."""
    descriptors = schema.descriptors
    room = tables.size("files") if ids is None else len(ids)
    shares = descriptors.colour.stored
    columns: Arrays = {name: np.empty(room, np.uint32) for name in ("ids", "width", "height")}
    columns["day"] = np.empty(room, np.int32)
    columns["shares"] = np.empty((*shares.shape, room), shares.base)
    columns["dominant"] = np.empty((len(REGIONS), room), np.uint8)
    vectors = {name: np.empty((room, space.dimensions), space.dtype) for name, space in schema.spaces.items()}
    paths, count = PathPacker(), 0
    items = tables.raw_records(None if ids is None else ids.tolist())
    while chunk := list(islice(items, _CHUNK)):
        records, packed = codec.decode_many(chunk, descriptors.dtype.itemsize)
        features = packed.view(descriptors.dtype).ravel()
        rows = slice(count, count := count + len(records))
        paths.add(record.file.path for record in records)
        columns["ids"][rows] = [record.id for record in records]
        columns["width"][rows] = [record.content.width for record in records]
        columns["height"][rows] = [record.content.height for record in records]
        columns["day"][rows] = [seconds_taken(record) // DAY for record in records]
        columns["shares"][..., rows] = features["colour"].transpose(1, 2, 0)
        columns["dominant"][:, rows] = descriptors.colour.dominant(features["colour"]).T
        for name, descriptor in descriptors.by_name.items():
            vectors[name][rows] = descriptor.vectors(features[name])
    columns = {name: column[..., :count] for name, column in columns.items()}
    vectors = {name: matrix[:count] for name, matrix in vectors.items()}
    if schema.neural:
        columns["unembedded"] = _fill_embeddings(tables, columns["ids"], vectors["neural"])
    accumulate(columns["shares"], descriptors.colour.palette)
    return columns | paths.arrays(), vectors


def _fill_embeddings(tables: Tables, ids: NDArray[np.uint32], vectors: NDArray[Any]) -> NDArray[np.bool_]:
    """A photo with no embedding yet gets a vector far from all real ones, and so ranks last."""
    missing = np.zeros(len(ids), bool)
    for row, id in enumerate(ids.tolist()):
        embedding = tables.embedding(id)
        missing[row] = embedding is None
        vectors[row] = 1 if embedding is None else np.frombuffer(embedding, "<f2")
    return missing


def finish(columns: Arrays, vectors: Arrays, threads: int) -> Iterator[tuple[str, NDArray[Any]]]:
    """All the arrays of a segment, each let go once it is used, to keep memory low."""
    cells = len(columns["ids"]) >= APPROXIMATE_FROM
    while columns:
        yield columns.popitem()
    while vectors:
        name, matrix = vectors.popitem()
        for part, array in index.build(matrix, threads, cells and name != "outline").items():
            yield f"{name}.{part}", array
