"""Learning from photos marked good and bad."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.search.parts import FAR, Lead, Part
from pixhound.segments.segment import Segment
from pixhound.vectors.index import Rows, squared_distances

_RIDGE = 0.05
_SHARPNESS = 1.5
_BAD = -0.4


def rocchio(
    query: NDArray[Any], good: list[NDArray[Any]], bad: list[NDArray[Any]], weights: tuple[float, ...], space: Space
) -> NDArray[Any]:
    """alpha Q + beta mean(good) - gamma mean(bad)"""
    alpha, beta, gamma = weights
    moved = alpha * query.astype(np.float64)
    if good:
        moved += beta * np.mean(good, axis=0)
    if bad:
        moved -= gamma * np.mean(bad, axis=0)
    return space.settle(moved, query)


class Regression:
    """Kernel ridge regression on a few vectors. On a sphere the kernel is exp(sharpness (cos - 1))."""

    def __init__(
        self, descriptor: str, space: Space, vectors: NDArray[Any], targets: NDArray[Any], sharpness: float
    ) -> None:
        self._descriptor, self._space = descriptor, space
        self._vectors = vectors
        self._rate = -2 * sharpness / space.reach**2
        wide = vectors.astype(np.float64)
        kernel = np.exp(self._rate * squared_distances(wide, wide))
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(len(kernel)), targets).astype(np.float32)
        self._liked = vectors[targets > 0]

    def predict(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        kernel = segment.vectors[self._descriptor].distances(self._vectors, rows)
        kernel *= self._rate
        np.exp(kernel, out=kernel)
        kernel *= self._weights[:, None]
        total: NDArray[Any] = kernel[0]
        for row in kernel[1:]:  # in one fixed order, however many rows are scored
            total += row
        return total

    def leads(self) -> tuple[Lead, ...]:
        """The prediction's peak, climbed to from the liked vectors, and the middle of those."""
        if not len(self._liked):
            return ()
        middle = peak = self._space.settle(self._liked.mean(axis=0), self._liked[0])
        for _ in range(3):
            pulls = self._weights * np.exp(self._rate * ((self._vectors - peak) ** 2).sum(axis=1))
            uphill = pulls @ self._vectors
            peak = self._space.settle(
                uphill if self._space.kind == "sphere" else uphill + (1 - pulls.sum()) * peak, middle
            )
        return Lead(self._descriptor, peak, FAR / 2), Lead(self._descriptor, middle)


class KernelFeedback(Part):
    label = "marks"

    def __init__(
        self, descriptor: str, space: Space, good: list[NDArray[Any]], bad: list[NDArray[Any]], good_ids: list[int]
    ) -> None:
        targets = np.array([1.0] * len(good) + [_BAD] * len(bad))
        self._regression = Regression(descriptor, space, np.array(good + bad), targets, _SHARPNESS)
        self._good_ids = np.array(sorted(good_ids), np.uint32)
        # With only bad marks, being unlike them is as good as it gets.
        self._middle, self._steepness = (0.4, 5) if good else (_BAD / 2, 25)

    @cached_property
    def leads(self) -> tuple[Lead, ...]:  # type: ignore[override]
        return self._regression.leads()

    def score(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        logits = self._steepness * (self._regression.predict(segment, rows) - self._middle)
        return np.asarray(1 / (1 + np.exp(-logits.clip(-60, 60))))

    def favourites(self, segment: Segment) -> NDArray[np.intp]:
        return segment.rows_of(self._good_ids)[0]
