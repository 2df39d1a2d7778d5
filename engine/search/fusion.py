"""How a query's parts make one score."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.search.parts import Part
from pixhound.segments.block import Block

NO_MATCH = -1
# Added to each factor, so that photos which fail one term are still ordered by the others.
_FLOOR = 1e-3
_LONG_PRODUCT = 8  # more factors would underflow in float32


class Fusion(NamedTuple):
    """The geometric mean of the parts, so that all must fit; or, as in the paper, their plain mean."""

    parts: list[Part]
    geometric: bool

    @property
    def descriptors(self) -> list[str]:
        """Those in which the parts have anchors."""
        return list(dict.fromkeys(part.descriptor for part in self.parts if part.descriptor))

    def join(self, values: list[NDArray[Any]]) -> NDArray[Any]:
        """The product or sum of some parts' scores, which it may overwrite."""
        if self.geometric and len(self.parts) > 1:
            for each in values:
                each += _FLOOR
        total = values[0].astype(np.float64) if len(self.parts) > _LONG_PRODUCT else values[0]
        for each in values[1:]:
            total = total * each if self.geometric else total + each
        return total

    def raw(self, block: Block) -> NDArray[Any]:
        """Values that order as the scores do, and are negative for a photo that is no match."""
        if not self.parts:
            return np.ones(len(block), np.float32)
        return self.of_scores([part.score(block) for part in self.parts])

    def of_scores(self, scores: list[NDArray[Any]]) -> NDArray[Any]:
        """The same, from each part's scores."""
        failures = [each == 0 for part, each in zip(self.parts, scores, strict=True) if part.required]
        unmatched = reduce(np.logical_or if self.geometric else np.logical_and, failures) if failures else None
        total = self.join(scores)
        if unmatched is not None and np.count_nonzero(unmatched):
            total += unmatched * total.dtype.type(NO_MATCH - len(self.parts))
        return total

    def scores(self, raw: NDArray[Any]) -> NDArray[np.float64]:
        count, raw = len(self.parts), raw.astype(np.float64)
        if count > 1:
            raw = raw ** (1 / count) - _FLOOR if self.geometric else raw / count
        return np.minimum(np.maximum(raw, 0), 1)  # type: ignore[no-any-return]
