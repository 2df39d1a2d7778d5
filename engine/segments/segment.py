"""A run of photos in id order, column by column."""

import bisect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.store.arrays import Arrays
from pixhound.store.codec import unpack_strings
from pixhound.vectors.index import VectorIndex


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
        self._folders: dict[int, bytes] = {}  # those read so far

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of those ids that are here, and which of the ids they are."""
        rows = self.ids.searchsorted(ids.astype(self.ids.dtype, copy=False))
        found = self.ids.take(rows, mode="clip") == ids
        return rows[found], found

    def _folder(self, number: int) -> bytes:
        start, end = self.arrays["folder.offsets"][number : number + 2]
        return self.arrays["folder.text"][start:end].tobytes()

    def paths(self, rows: NDArray[np.intp]) -> list[bytes]:
        text, offsets, numbers = (self.arrays[name].data for name in ("name.text", "name.offsets", "folder"))
        folders, found = self._folders, []
        for row in rows.tolist():
            folder = folders.get(number := numbers[row]) or folders.setdefault(number, self._folder(number))
            found.append(folder + text[offsets[row] : offsets[row + 1]])
        return found

    def under(self, top: bytes) -> NDArray[np.bool_]:
        """Folders are numbered in sorted order, so those at and below one are a range."""
        numbers, top = range(len(self.arrays["folder.offsets"]) - 1), top.rstrip(b"/")
        first, end = (bisect.bisect_left(numbers, top + last, key=self._folder) for last in (b"/", b"0"))
        return np.asarray(self.arrays["folder"] - np.uint32(first) < end - first)

    def all_paths(self) -> list[bytes]:
        folders = unpack_strings(self.arrays["folder.text"], self.arrays["folder.offsets"])
        names = unpack_strings(self.arrays["name.text"], self.arrays["name.offsets"])
        return [folders[folder] + name for folder, name in zip(self.arrays["folder"].tolist(), names, strict=True)]
