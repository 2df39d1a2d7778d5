"""A run of photos in id order, column by column."""

import bisect
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.store.arrays import Arrays
from pixhound.store.codec import unpack_strings
from pixhound.vectors.index import VectorIndex


class _Strings(dict[int, bytes]):
    """Packed strings by number, each unpacked when first asked for."""

    def __init__(self, text: NDArray[np.uint8], offsets: NDArray[np.uint32]) -> None:
        self._text, self._offsets = text, offsets

    def __missing__(self, number: int) -> bytes:
        return self.setdefault(number, self._text[self._offsets[number] : self._offsets[number + 1]].tobytes())


class Segment:
    """Immutable. `gone` lists the ids whose rows in older segments it replaces or deletes."""

    def __init__(self, arrays: Arrays, spaces: dict[str, Space]) -> None:
        self.arrays, self.spaces = arrays, spaces
        self.ids = arrays["ids"]
        self.vectors = {
            name: VectorIndex(arrays[f"{name}.index"], arrays[f"{name}.offsets"], space.dtype, space.dimensions)
            for name, space in spaces.items()
        }
        self.has_cells = "scene.cells" in arrays
        self.word_chances: dict[int, NDArray[np.float32]] = {}  # for the built-in words asked for so far
        self._folders = _Strings(arrays["folder.text"], arrays["folder.offsets"])

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of those ids that are here, and which of the ids they are."""
        rows = self.ids.searchsorted(ids.astype(self.ids.dtype, copy=False))
        found = self.ids.take(rows, mode="clip") == ids
        return rows[found], found

    @cached_property
    def _names(self) -> list[memoryview]:
        return [self.arrays[name].data for name in ("name.text", "name.offsets", "folder")]

    def paths(self, rows: NDArray[np.intp]) -> list[bytes]:
        (text, offsets, numbers), folders = self._names, self._folders
        return [folders[numbers[row]] + text[offsets[row] : offsets[row + 1]] for row in rows.tolist()]

    def under(self, top: bytes) -> NDArray[np.bool_]:
        """Folders are numbered in sorted order, so those at and below one are a range."""
        numbers, top = range(len(self.arrays["folder.offsets"]) - 1), top.rstrip(b"/")
        first, end = (bisect.bisect_left(numbers, top + last, key=self._folders.__getitem__) for last in (b"/", b"0"))
        return np.asarray(self.arrays["folder"] - np.uint32(first) < end - first)

    def all_paths(self) -> list[bytes]:
        folders = unpack_strings(self.arrays["folder.text"], self.arrays["folder.offsets"])
        names = unpack_strings(self.arrays["name.text"], self.arrays["name.offsets"])
        return [folders[folder] + name for folder, name in zip(self.arrays["folder"].tolist(), names, strict=True)]
