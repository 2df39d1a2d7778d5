"""Finds words in photos' names, folders, titles, captions, cameras and places."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from pixhound.search.facts import Meets
from pixhound.segments.columns import Mask, fold
from pixhound.segments.segment import Segment
from pixhound.segments.snapshot import Snapshot
from pixhound.segments.words import Numbers, hashed, phrase, tokens, without_extension
from pixhound.sources.keys import lineage
from pixhound.store.records import REMOVED
from pixhound.store.tables import Tables
from pixhound.vectors.index import Rows

_ALL = slice(None)
# Everyday names for those that GeoNames has.
_ALIASES = {
    "usa": "united states", "america": "united states", "uk": "united kingdom", "britain": "united kingdom",
    "great britain": "united kingdom", "holland": "netherlands", "turkiye": "turkey", "czechia": "czech republic",
    "uae": "united arab emirates", "nyc": "new york city", "nz": "new zealand",
}  # fmt: skip


def _having(field: str, values: dict[Segment, Numbers], segment: Segment, rows: Rows) -> Mask:
    column: Any = segment.fields[field]
    return column.rows_among(values.get(segment, np.empty(0, np.uint32)), rows)  # type: ignore[no-any-return]


class WrittenWords:
    """For one query, within its transaction."""

    def __init__(self, snapshot: Snapshot, tables: Tables) -> None:
        self._alive, self._fields, self._tables = snapshot.catalogue.alive, snapshot.schema.fields, tables
        self._found: dict[tuple[Any, ...], Meets] = {}

    def _find(self, wanted: tuple[str, ...], *kinds: str) -> Meets:
        if (wanted, kinds) not in self._found:
            self._found[wanted, kinds] = self._look_up(wanted, kinds)
        return self._found[wanted, kinds]

    def _look_up(self, wanted: tuple[str, ...], kinds: tuple[str, ...]) -> Meets:
        """The live photos that have all these tokens in one field of these kinds."""
        found: dict[str, dict[Segment, Numbers]] = {}
        for segment, alive in self._alive.items() if wanted else ():
            for name, values in segment.words.holding_all(wanted).items():
                if self._fields[name].words in kinds:
                    values = self._within_roots(segment, values) if name == "folder" else values
                    if len(values) and (
                        alive is None or (_having(name, {segment: values}, segment, _ALL) & alive).any()
                    ):
                        found.setdefault(name, {})[segment] = values
        return Meets((name, partial(_having, name, found[name])) for name in self._fields if name in found)

    def _within_roots(self, segment: Segment, parts: Numbers) -> Numbers:
        """The folders that have one of these parts below their root. A root's own name counts if there are others."""
        folders = segment.folders
        depths, codes = np.divmod(parts, len(folders.exact))
        first_depth = np.zeros(len(folders.exact), np.int16)
        unsettled = codes
        while len(unsettled):
            folder = folders.exact[code := int(unsettled[0])]
            roots = [path for path in lineage(folder) if self._tables.note("rules", path) not in (None, REMOVED)]
            if roots:
                below = folders.starting(fold(os.fsdecode(roots[-1].rstrip(b"/"))) + b"/")
                first_depth[below] = first_depth[code] = roots[-1].rstrip(b"/").count(b"/") + self._is_only(roots[-1])
            else:  # its photos were named one by one, so only its own name counts
                first_depth[code] = max(1, folder.count(b"/"))
            first_depth[code] = max(1, first_depth[code])
            unsettled = unsettled[first_depth[unsettled] == 0]
        return np.unique(codes[depths >= first_depth[codes]])

    def _is_only(self, root: bytes) -> bool:
        """Whether every folder lies in this root."""
        top = fold(os.fsdecode(root))
        for folders in (segment.folders for segment in self._alive):
            below = folders.starting(top.rstrip(b"/") + b"/")
            if below.stop - below.start + (folders.folded[0] == top) < len(folders.folded):
                return False
        return True

    def in_texts(self, text: str) -> Meets:
        return self._find(tuple(tokens(without_extension(text).replace("\0", " "))), "file", "text")

    def as_place(self, text: str, whole: bool = False) -> Meets:
        parts = tokens(text)
        alias = _ALIASES.get(" ".join(parts))
        return self._find((phrase(alias.split(), True) if alias else phrase(parts, whole),), "place")

    def as_camera(self, text: str) -> Meets:
        """Its words in order, or in any order if it has a number: "Canon R6" is a "Canon EOS R6"."""
        parts = tokens(text)
        has_number = any(map(str.isdigit, parts))
        if all(map(str.isdigit, parts)):
            return Meets([])
        return self._find(tuple(phrase([part]) for part in parts) if has_number else (phrase(parts),), "camera")

    def anywhere(self, text: str, whole_place: bool = False, camera: bool = True) -> Meets:
        found = [self.in_texts(text), self.as_place(text, whole_place), *[self.as_camera(text)] * camera]
        return Meets(test for each in found for test in each.tests)

    def has_words(self, text: str) -> bool:
        return bool(self.anywhere(text).tests)

    def names_place(self, text: str) -> bool:
        """One word must be a whole name, or "beach" would mean Long Beach."""
        return bool(self.as_place(text, whole=" " not in text).tests)

    def names_camera(self, text: str) -> bool:
        return bool(self.as_camera(text).tests)

    def exclude_each_other(self, first: str, second: str) -> bool:
        """Whether they are of one kind, such as two places or two folders, and no photo has both."""
        one, other = self.anywhere(first), self.anywhere(second)
        kinds = [{self._fields[name].words for name, _ in each.tests} for each in (one, other)]
        both = (one.passing(segment, _ALL) & other.passing(segment, _ALL) for segment in self._alive)
        return not kinds[0].isdisjoint(kinds[1]) and not any(mask.any() for mask in both)

    def lacking(self, descriptor: str) -> Meets | None:
        """The photos that have not been given a descriptor yet, if there are any."""

        def test(segment: Segment, rows: Rows) -> Mask:
            return segment.lacking.get(descriptor, np.zeros(len(segment), bool))[rows]

        return Meets([("", test)]) if any(descriptor in segment.lacking for segment in self._alive) else None

    def words_among(self, words: Sequence[str]) -> list[str]:
        hashes = np.array([hashed(token) for word in words for token in (word, phrase([word]))], np.uint64)
        indexed = sum((segment.words.has_each(hashes) for segment in self._alive), np.zeros(len(hashes), int))
        return [word for word in compress(words, indexed[::2] + indexed[1::2]) if self.has_words(word)]
