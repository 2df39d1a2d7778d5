"""Some rows of a segment, as a query's scorers see them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour.regions import Place
from pixhound.segments import shares
from pixhound.segments.segment import Segment
from pixhound.vectors.index import Rows, Vectors


class Block:
    """Its vectors are read once, however many scorers compare them."""

    def __init__(self, segment: Segment, rows: Rows) -> None:
        self.segment, self.rows = segment, rows
        self._vectors: dict[str, Vectors] = {}

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start) if isinstance(self.rows, slice) else len(self.rows)

    def vectors(self, descriptor: str) -> Vectors:
        if descriptor not in self._vectors:
            self._vectors[descriptor] = self.segment.vectors[descriptor].read(self.rows)
        return self._vectors[descriptor]

    def zero_where_lacking(self, descriptor: str, scores: NDArray[Any]) -> NDArray[Any]:
        lacking = self.segment.lacking.get(descriptor)
        return scores if lacking is None else np.where(lacking[self.rows], 0, scores)

    def share(self, of: shares.Blend) -> NDArray[np.float32]:
        return shares.share(self.segment.arrays["shares"], of, self.rows)

    def dominated(self, names: list[int], place: Place) -> NDArray[np.bool_]:
        """Whether one of the colour names is the commonest in some region of a place."""
        dominant = self.segment.arrays["dominant"][:, self.rows]
        dominant = dominant[list(place)] if place else dominant
        found: NDArray[np.bool_] = (dominant == names[0]).any(axis=0)
        for name in names[1:]:
            found |= (dominant == name).any(axis=0)
        return found


def blocks(segment: Segment, with_vectors: bool) -> Iterator[tuple[int, Block]]:
    """All the rows, in pieces that stay in the processor's cache, each with its first row."""
    size = 1 << 14 if with_vectors else 1 << 17
    return ((at, Block(segment, slice(at, min(at + size, len(segment))))) for at in range(0, len(segment), size))
