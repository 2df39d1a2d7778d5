"""A run of photos in id order, column by column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.schema.schema import Schema
from pixhound.segments.columns import NumberColumn, TextColumn
from pixhound.segments.words import WordIndex
from pixhound.store.arrays import Arrays
from pixhound.vectors.index import VectorIndex


class Segment:
    """Immutable. Its array `gone` lists the ids whose rows in older segments it replaces or deletes."""

    def __init__(self, arrays: Arrays, schema: Schema) -> None:
        self.arrays, self.ids = arrays, arrays["ids"]
        self.spaces = {name: descriptor.space for name, descriptor in schema.descriptors.items()}
        self.vectors = {
            name: VectorIndex(arrays, name, space.dtype, space.dimensions) for name, space in self.spaces.items()
        }
        self.fields: dict[str, NumberColumn | TextColumn] = {
            name: TextColumn(arrays, name) if field.type == "text" else NumberColumn(arrays, name, field.type == "time")
            for name, field in schema.fields.items()
        }
        self.folders, self.names = TextColumn(arrays, "folder"), TextColumn(arrays, "name")
        self.words = WordIndex(arrays, [name for name, field in schema.fields.items() if field.words])
        # For each descriptor or field that some rows have not been given yet, a mask of those rows.
        self.lacking = {name: mask for name in (*self.vectors, *self.fields) if len(mask := arrays[f"{name}.lacking"])}

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of those ids that are here, and which of the ids they are."""
        rows = self.ids.searchsorted(ids.astype(self.ids.dtype, copy=False))
        found = self.ids.take(rows, mode="clip") == ids
        return rows[found], found

    def keys(self, rows: NDArray[np.intp]) -> list[bytes]:
        folders, names = (column.exact.take(column.codes.take(rows)) for column in (self.folders, self.names))
        return list(map(b"/".join, zip(folders, names, strict=True)))

    def metadata(self, row: int) -> dict[str, Any]:
        return {name: column.show(row) for name, column in self.fields.items()}
