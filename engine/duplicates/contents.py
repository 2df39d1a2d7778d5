"""The distinct contents among some photos, and the files on disk that hold each."""

import os
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.outline import SIDE
from pixhound.duplicates.compare import CloseUp, close_up
from pixhound.errors import ImageError
from pixhound.paths import as_path
from pixhound.records import Record
from pixhound.results import Duplicate
from pixhound.search.examples import is_unchanged
from pixhound.segments.schema import Schema
from pixhound.store import codec
from pixhound.store.environment import Store

# The files that share one content, the best first.
Copies = list[Record]

_CHUNK = 4096


def quality(record: Record) -> tuple[int, bool, int, bool, int, int]:
    """Sorts the best copy first: most pixels, then with its date, then largest, then a real file, then oldest."""
    content, file = record.content, record.file
    return (
        -content.width * content.height,
        content.taken is None,
        -file.size,
        os.path.islink(file.path),
        file.modified,
        record.id,
    )


def _on_disk(records: Iterable[Record], seen: set[tuple[int, int]]) -> Copies:
    """Leave out what is offline or has changed, and every further name of a file already `seen`."""
    present = []
    for record in sorted(filter(is_unchanged, records), key=quality):
        if (identity := identity_of(record.file.path)) and identity not in seen:
            seen.add(identity)
            present.append(record)
    return present


def identity_of(path: str | bytes) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def members(copies: Copies, score: float, exact: bool) -> list[Duplicate]:
    return [
        Duplicate(
            copy.id, as_path(copy.file.path), copy.content.width, copy.content.height, copy.file.size, score, exact
        )
        for copy in copies
    ]


def look_at(path: bytes) -> CloseUp | None:
    try:
        return close_up(os.fsdecode(path))
    except ImageError:
        return None


class Contents:
    """The distinct contents among some photos, each with its outline and the ids that share it."""

    def __init__(self, store: Store, schema: Schema, ids: NDArray[np.uint32]) -> None:
        self._store = store
        dtype, self.numbers = schema.descriptors.dtype, dict[bytes, int]()
        self._first_ids: list[int] = []
        self.further_ids: dict[int, list[int]] = defaultdict(list)
        outlines = np.empty((len(ids), SIDE, SIDE), np.uint8)
        for start in range(0, len(ids), _CHUNK):
            with store.read() as tables:
                records, features = codec.decode_many(
                    list(tables.raw_records(ids[start : start + _CHUNK].tolist())), dtype.itemsize
                )
            numbers = [self._number(record) for record in records]
            outlines[numbers] = features.view(dtype).ravel()["outline"]
        self.outlines = outlines[: len(self.numbers)]

    def _number(self, record: Record) -> int:
        number = self.numbers.setdefault(record.content.digest, len(self.numbers))
        (self._first_ids if number == len(self._first_ids) else self.further_ids[number]).append(record.id)
        return number

    def copies(self, number: int, seen: set[tuple[int, int]]) -> Copies:
        with self._store.read() as tables:
            records = list(tables.records([self._first_ids[number], *self.further_ids.get(number, ())]))
        return _on_disk(records, seen)
