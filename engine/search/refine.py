"""Learning from photos marked good and bad."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.search.parts import Part
from pixhound.segments.segment import Segment
from pixhound.vectors.index import Vectors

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

    def __init__(self, space: Space, vectors: NDArray[Any], targets: NDArray[Any], sharpness: float) -> None:
        self.vectors = vectors
        self.likes_any = bool((targets > 0).any())
        self._rate = -2 * sharpness / space.reach**2
        kernel = np.exp(self._rate * Vectors.of(vectors.astype(np.float64)).distances(vectors))
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(len(kernel)), targets).astype(np.float32)

    def predict(self, distances: NDArray[Any]) -> NDArray[Any]:
        """From squared distances (vectors, rows), which it overwrites."""
        kernel = distances
        kernel *= self._rate
        np.exp(kernel, out=kernel)
        kernel *= self._weights[:, None]
        total: NDArray[Any] = kernel[0]
        for row in kernel[1:]:  # in one fixed order, however many rows are scored
            total += row
        return total


class KernelFeedback(Part):
    label = "marks"

    def __init__(
        self, descriptor: str, space: Space, good: list[NDArray[Any]], bad: list[NDArray[Any]], good_ids: list[int]
    ) -> None:
        targets = np.array([1.0] * len(good) + [_BAD] * len(bad))
        self.descriptor, self.anchors = descriptor, np.array(good + bad)
        self._regression = Regression(space, self.anchors, targets, _SHARPNESS)
        self._good_ids = np.array(sorted(good_ids), np.uint32)
        # With only bad marks, being unlike them is as good as it gets.
        self._middle, self._steepness = (0.4, 5) if good else (_BAD / 2, 25)

    def likeness(self, distances: NDArray[Any]) -> NDArray[Any]:
        logits = self._steepness * (self._regression.predict(distances) - self._middle)
        return np.asarray(1 / (1 + np.exp(-logits.clip(-60, 60))))

    def favourites(self, segment: Segment) -> NDArray[np.intp]:
        return segment.rows_of(self._good_ids)[0]
