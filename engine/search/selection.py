"""Which rows of each segment a query may return."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.segments.segment import Segment
from pixhound.vectors.index import Neighbours, unpadded

# Rows are read one by one while that is quicker than passing over all of them, or than an approximate search under a
# filter. To derive these, time "filtered" in `bench scale`.
_MOST_READ_SINGLY, _COST_OF_READING_SINGLY = 1 << 16, 8


class Selection:
    """Some of a segment's rows, in whichever form is needed. No mask means all."""

    def __init__(self, segment: Segment, mask: NDArray[np.bool_] | None) -> None:
        self.segment, self.mask = segment, mask
        self.count = len(segment) if mask is None else int(np.count_nonzero(mask))

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        return np.arange(self.count) if self.mask is None else np.flatnonzero(self.mask)

    @cached_property
    def bitmap(self) -> NDArray[np.uint8] | None:
        return None if self.mask is None else np.packbits(self.mask, bitorder="little")

    def having(self, name: str) -> "Selection":
        """Those of its rows that have been given a descriptor or field."""
        if (lacking := self.segment.lacking.get(name)) is None:
            return self
        return Selection(self.segment, ~lacking if self.mask is None else self.mask & ~lacking)

    def narrowed(self, filters: Sequence[Any]) -> "Selection":
        """Those of its rows that are `passing` some filters."""
        masks = [each.passing(self.segment, slice(None)) for each in filters]
        masks += [] if self.mask is None else [self.mask]
        return Selection(self.segment, reduce(np.logical_and, masks)) if filters else self

    @property
    def is_narrow(self) -> bool:
        """Few enough rows to read one by one, and so exactly."""
        return self.count <= min(_MOST_READ_SINGLY, len(self.segment) // _COST_OF_READING_SINGLY)

    def nearest(self, descriptor: str, point: NDArray[Any], count: int) -> Neighbours:
        """Exactly."""
        index, usable = self.segment.vectors[descriptor], self.having(descriptor)
        if usable.is_narrow:
            return index.nearest_among(point, count, usable.rows)
        distances, rows = index.nearest(point[None], count, usable.bitmap)
        return unpadded(distances[0], rows[0])

    def among(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return rows if self.mask is None else rows[self.mask[rows]]
