"""The copies of one image."""

import io
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.outline import turned_vectors
from pixhound.duplicates.candidates import FURTHEST, agreeing, has_detail
from pixhound.duplicates.compare import close_up, likeness
from pixhound.duplicates.contents import Contents, identity_of, look_at, members, quality
from pixhound.images.content import digest_at, digest_of
from pixhound.results import Duplicate
from pixhound.search.examples import Example
from pixhound.search.selection import Selection
from pixhound.segments.schema import Schema
from pixhound.store.environment import Store

_MOST_NEIGHBOURS = 256


def copies_of(
    store: Store, schema: Schema, selections: list[Selection], example: Example, threshold: float
) -> list[Duplicate]:
    """Best first, without the image's own file."""
    ours, source = close_up(example.source), example.source
    digest, outline = _digest(source), example.features(schema.descriptors, ["outline"])["outline"]
    contents = Contents(store, schema, _suspects(store, selections, digest, outline))
    scores = {contents.numbers[digest]: 1.0} if digest in contents.numbers else {}
    if threshold < 1 and has_detail(outline)[0]:
        for number in _agreeing_with(outline, contents.outlines) - scores.keys():
            for copy in contents.copies(number, set())[:1]:
                scores[number] = likeness(ours, theirs) if (theirs := look_at(copy.file.path)) else 0.0
    seen = {identity} if isinstance(source, str) and (identity := identity_of(source)) else set()
    matches = [
        (copies, score)
        for number, score in scores.items()
        if score >= threshold and (copies := contents.copies(number, seen))
    ]
    matches.sort(key=lambda match: quality(match[0][0]))
    return [each for copies, score in matches for each in members(copies, score, copies[0].content.digest == digest)]


def _suspects(store: Store, selections: list[Selection], digest: bytes, outline: NDArray[Any]) -> NDArray[np.uint32]:
    """The ids of the photos with the same bytes, or with a near outline under any turn."""
    with store.read() as tables:
        same = np.sort(np.array(tables.copies(digest, False, most=1 << 30) if digest else [], np.uint32))
    vectors, found = turned_vectors(outline)[0][0], [np.empty(0, np.uint32)]
    for selection in selections:
        segment = selection.segment
        distances, rows = segment.vectors["outline"].nearest(vectors, _MOST_NEIGHBOURS, selection.bitmap)
        found.append(segment.ids[rows[(rows >= 0) & (distances <= FURTHEST)]])
        found.append(segment.ids[selection.among(segment.rows_of(same)[0])])
    return np.unique(np.concatenate(found))


def _agreeing_with(outline: NDArray[np.uint8], others: NDArray[np.uint8]) -> set[int]:
    pairs = np.array([(len(others), turned, other, 0) for other in range(len(others)) for turned in range(8)], np.int64)
    return set(agreeing(np.concatenate([others, outline]), pairs.reshape(-1, 4))[:, 2].tolist())


def _digest(source: object) -> bytes:
    if isinstance(source, str):
        return digest_at(os.fsencode(source))
    return digest_of(io.BytesIO(source)) if isinstance(source, bytes) else b""
