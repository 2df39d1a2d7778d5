"""A run of photos in id order, column by column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.segments.paths import Paths
from pixhound.store.arrays import Arrays
from pixhound.vectors.index import VectorIndex


class Segment:
    """Immutable. `gone` lists the ids whose rows in older segments it replaces or deletes."""

    def __init__(self, arrays: Arrays, spaces: dict[str, Space]) -> None:
        self.arrays, self.spaces = arrays, spaces
        self.ids, self.paths = arrays["ids"], Paths(arrays)
        self.vectors = {
            name: VectorIndex(arrays[f"{name}.index"], arrays[f"{name}.offsets"], space.dtype, space.dimensions)
            for name, space in spaces.items()
        }
        self.has_cells = "scene.cells" in arrays
        self.word_chances: dict[int, NDArray[np.float32]] = {}  # for the built-in words asked for so far

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of those ids that are here, and which of the ids they are."""
        rows = self.ids.searchsorted(ids.astype(self.ids.dtype, copy=False))
        found = self.ids.take(rows, mode="clip") == ids
        return rows[found], found
