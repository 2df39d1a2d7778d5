"""A segment's paths: each row's folder by number, and its file name."""

import bisect
import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.query.filters import glob_pattern
from pixhound.store.arrays import Arrays

# What parts the plain runs of a pattern. Letters outside ASCII do too, since their case is not one bit.
_NOT_PLAIN = re.compile(r"\[.*\]|[*?/\[\]]|[^\0-\x7f]", re.DOTALL)
_ANY_ENDING = re.compile(r"\*((?:(?![*?/\[\]])[\0-\x7f])+)")


class PathPacker:
    """Gathers paths into a segment's arrays."""

    def __init__(self) -> None:
        self._folders: dict[bytes, int] = {}
        self._numbers: list[int] = []
        self._names: list[bytes] = []

    def add(self, paths: Iterable[bytes]) -> None:
        for path in paths:
            cut = path.rindex(b"/") + 1
            self._numbers.append(self._folders.setdefault(path[:cut], len(self._folders)))
            self._names.append(path[cut:])

    def arrays(self) -> Arrays:
        """Folders are numbered in sorted order, so that those at and below one are a range."""
        ordered = sorted(self._folders)
        ranks = np.argsort([self._folders[folder] for folder in ordered]).astype(np.uint32)
        arrays: Arrays = {"folder": ranks[self._numbers]}
        for kind, strings in {"folder": ordered, "name": self._names}.items():
            arrays[f"{kind}.text"] = np.frombuffer(b"".join(strings), np.uint8)
            arrays[f"{kind}.offsets"] = np.cumsum([0, *map(len, strings)]).astype(np.uint32)
        return arrays


class _Strings(dict[int, bytes]):
    """Strings packed end to end. Those that are looked up by number are kept."""

    def __init__(self, arrays: Arrays, kind: str) -> None:
        self.text, self.offsets = arrays[f"{kind}.text"], arrays[f"{kind}.offsets"]
        self.count = len(self.offsets) - 1

    def __missing__(self, number: int) -> bytes:
        return self.setdefault(number, self.text[self.offsets[number] : self.offsets[number + 1]].tobytes())

    def may_hold(self, plain: bytes) -> NDArray[np.bool_]:
        """True for each string that holds some ASCII in any letter case, and for a few that do not."""
        room = max(0, len(self.text) - len(plain) + 1)
        starts = np.ones(room, bool)
        for at, character in enumerate(plain):
            starts &= _is(self.text[at : at + room], character)
        found = np.zeros(self.count, bool)
        for marks in (starts, self.text > 127):  # a few letters outside ASCII fold into it
            found[self.offsets.searchsorted(marks.nonzero()[0].astype(np.uint32), "right") - 1] = True
        return found

    def end_with(self, plain: bytes) -> NDArray[np.bool_]:
        found, at = np.diff(self.offsets) >= len(plain), self.offsets[1:].astype(np.intp)
        for character in reversed(plain):
            at -= 1
            found &= _is(self.text.take(at, mode="wrap"), character)
        return np.asarray(found)


def _is(text: NDArray[np.uint8], character: int) -> NDArray[Any]:
    return np.asarray(text | 32 == character | 32 if chr(character).isalpha() else text == character)


class Paths:
    def __init__(self, arrays: Arrays) -> None:
        self._numbers = arrays["folder"]
        self._folders, self._names = _Strings(arrays, "folder"), _Strings(arrays, "name")

    @cached_property
    def _views(self) -> tuple[memoryview, ...]:
        return self._names.text.data, self._names.offsets.data, self._numbers.data

    def of(self, rows: NDArray[np.intp]) -> list[bytes]:
        (text, offsets, numbers), folders = self._views, self._folders
        return [folders[numbers[row]] + text[offsets[row] : offsets[row + 1]] for row in rows.tolist()]

    def folders_under(self, top: bytes) -> range:
        numbers, top = range(self._folders.count), top.rstrip(b"/")
        return range(*(bisect.bisect_left(numbers, top + last, key=self._folders.__getitem__) for last in (b"/", b"0")))

    def under(self, top: bytes) -> NDArray[np.bool_]:
        numbers = self.folders_under(top)
        return np.asarray(self._numbers - np.uint32(numbers.start) < len(numbers))

    def matching(self, glob: str) -> NDArray[np.bool_]:
        """The commonest patterns are settled by the names' ends or by the folders; others, path by path."""
        if ending := _ANY_ENDING.fullmatch(glob):
            return self._names.end_with(ending[1].encode())
        matches = glob_pattern(glob).match
        if glob.endswith("/*"):
            folders = (os.fsdecode(self._folders[number]) for number in range(self._folders.count))
            return np.array([bool(matches(folder)) for folder in folders], bool)[self._numbers]
        plain = max(_NOT_PLAIN.split(glob.removeprefix("./")), key=len)[:16].encode()
        found = np.ones(len(self._numbers), bool)
        if plain:
            found = self._names.may_hold(plain) | self._folders.may_hold(plain)[self._numbers]
        if len(rows := found.nonzero()[0]):
            found[rows] = list(map(bool, map(matches, os.fsdecode(b"\0".join(self.of(rows))).split("\0"))))
        return found
