"""Groups of copies, best first, made only of files that are really there."""

import io
import os
from collections import defaultdict, deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.outline import SIDE, turned_vectors
from pixhound.duplicates.candidates import FURTHEST, agreeing, has_detail, similar_pairs
from pixhound.duplicates.compare import CloseUp, close_up, likeness
from pixhound.errors import ImageError
from pixhound.images.decode import open_file
from pixhound.indexing.extract import digest_of
from pixhound.paths import as_path
from pixhound.records import Record
from pixhound.results import Duplicate
from pixhound.search.examples import Example, is_unchanged
from pixhound.search.selection import Selection
from pixhound.segments.catalogue import usable_cores
from pixhound.segments.schema import Schema
from pixhound.store import codec
from pixhound.store.environment import Store

# The files that share one content, the best first.
Copies = list[Record]

_MOST_NEIGHBOURS = 256
_CHUNK = 4096


def _quality(record: Record) -> tuple[int, bool, int, bool, int, int]:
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
    for record in sorted(filter(is_unchanged, records), key=_quality):
        if (identity := _identity(record.file.path)) and identity not in seen:
            seen.add(identity)
            present.append(record)
    return present


def _identity(path: str | bytes) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _members(copies: Copies, score: float, exact: bool) -> list[Duplicate]:
    return [
        Duplicate(
            copy.id, as_path(copy.file.path), copy.content.width, copy.content.height, copy.file.size, score, exact
        )
        for copy in copies
    ]


def _look_at(path: bytes) -> CloseUp | None:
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


def all_groups(store: Store, schema: Schema, selections: list[Selection], threshold: float) -> list[list[Duplicate]]:
    ids = np.concatenate([np.empty(0, np.uint32), *(selection.segment.ids[selection.rows] for selection in selections)])
    contents = Contents(store, schema, ids)
    neighbours: dict[int, list[int]] = {number: [] for number in contents.further_ids}
    if threshold < 1:
        detailed = np.flatnonzero(has_detail(contents.outlines))
        for first, second in detailed[similar_pairs(contents.outlines[detailed])].tolist():
            neighbours.setdefault(first, []).append(second)
            neighbours.setdefault(second, []).append(first)
    with ThreadPoolExecutor(usable_cores()) as pool:
        found = pool.map(lambda numbers: _split(contents, numbers, neighbours, threshold), _connected(neighbours))
        return sorted((group for groups in found for group in groups), key=lambda group: group[0].id)


def _connected(neighbours: dict[int, list[int]]) -> list[list[int]]:
    unvisited, components = set(neighbours), []
    while unvisited:
        component = [unvisited.pop()]
        for number in component:
            reached = unvisited.intersection(neighbours[number])
            unvisited -= reached
            component += reached
        components.append(component)
    return components


def _split(
    contents: Contents, numbers: list[int], neighbours: dict[int, list[int]], threshold: float
) -> list[list[Duplicate]]:
    """Every member is compared with its group's best copy itself, so groups cannot chain."""
    seen: set[tuple[int, int]] = set()
    free = {number: copies for number in sorted(numbers) if (copies := contents.copies(number, seen))}
    look, groups = lru_cache(maxsize=4096)(_look_at), []
    for best in sorted(free, key=lambda number: _quality(free[number][0])):
        if best not in free:
            continue
        path, group = free[best][0].file.path, _members(free.pop(best), 1.0, exact=True)
        queue, tried, near = deque(neighbours[best]), {best}, []
        while queue:
            if (other := queue.popleft()) in tried or other not in free:
                continue
            tried.add(other)
            ours, theirs = look(path), look(free[other][0].file.path)
            if ours and theirs and (score := likeness(ours, theirs)) >= threshold:
                near.append((free.pop(other), score))
                queue += neighbours[other]
        for copies, score in sorted(near, key=lambda item: _quality(item[0][0])):
            group += _members(copies, score, exact=False)
        if len(group) > 1:
            groups.append(group)
    return groups


def copies_of(
    store: Store, schema: Schema, selections: list[Selection], example: Example, threshold: float
) -> list[Duplicate]:
    """The indexed copies of one image, without the image's own file."""
    ours, source = close_up(example.source), example.source
    seen = {identity} if isinstance(source, str) and (identity := _identity(source)) else set()
    digest = _digest(source)
    outline = example.features(schema.descriptors, ["outline"])["outline"]
    vectors = turned_vectors(outline)[0][0]
    found = [np.empty(0, np.uint32)]
    for selection in selections:
        distances, rows = selection.segment.vectors["outline"].nearest(vectors, _MOST_NEIGHBOURS, selection.bitmap)
        found.append(selection.segment.ids[rows[(rows >= 0) & (distances <= FURTHEST)]])
        with store.read() as tables:
            same = np.array(tables.copies(digest, False, most=1 << 30) if digest else [], np.uint32)
        found.append(selection.segment.ids[selection.among(selection.segment.rows_of(np.sort(same))[0])])
    contents = Contents(store, schema, np.unique(np.concatenate(found)))
    scores = {contents.numbers[digest]: 1.0} if digest in contents.numbers else {}
    if threshold < 1 and has_detail(outline)[0]:
        count = len(contents.outlines)
        pairs = np.array([(count, turned, number, 0) for number in range(count) for turned in range(8)], np.int64)
        for number in (
            set(agreeing(np.concatenate([contents.outlines, outline]), pairs.reshape(-1, 4))[:, 2].tolist())
            - scores.keys()
        ):
            for copy in islice(contents.copies(number, set()), 1):
                scores[number] = likeness(ours, theirs) if (theirs := _look_at(copy.file.path)) else 0.0
    matches = [
        (copies, score)
        for number, score in scores.items()
        if score >= threshold and (copies := contents.copies(number, seen))
    ]
    matches.sort(key=lambda match: _quality(match[0][0]))
    return [
        member for copies, score in matches for member in _members(copies, score, copies[0].content.digest == digest)
    ]


def _digest(source: object) -> bytes:
    if isinstance(source, str):
        with open_file(os.fsencode(source))[0] as file:
            return digest_of(file)
    return digest_of(io.BytesIO(source)) if isinstance(source, bytes) else b""
