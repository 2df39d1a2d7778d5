"""Learning from photos marked good and bad."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Descriptor
from pixhound.descriptors.space import Space
from pixhound.search.scorer import Guide, Guided, Scorer, Scores
from pixhound.vectors.index import Vectors

# A change to any of these shows in the rounds of marks that `bench accuracy` measures.
_RIDGE = 0.05  # small, so that marked photos get nearly their targets, but enough to solve for two identical marks
_SHARPNESS = 1.5  # an unrelated photo, at a right angle, still gets a fifth of a mark's weight
_BAD = -0.4  # the target for a bad mark. These are often near misses, so they push less than good ones pull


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
    return space.project(moved, query)


class Regression:
    """Kernel ridge regression on a few vectors. On a sphere the kernel is exp(sharpness (cos - 1))."""

    def __init__(self, space: Space, vectors: NDArray[Any], targets: NDArray[Any], sharpness: float) -> None:
        self.vectors = vectors
        self.likes_any = bool((targets > 0).any())
        self._rate = -2 * sharpness / space.diameter**2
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


def sigmoid(log_odds: NDArray[Any]) -> Scores:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-60, 60))))  # beyond that, float32 would overflow


def like_marks(descriptor: Descriptor, good: list[NDArray[Any]], bad: list[NDArray[Any]], ids: list[int]) -> Scorer:
    """Scores by a regression on the marks. `ids` are those of the good ones that are indexed."""
    targets = np.array([1.0] * len(good) + [_BAD] * len(bad))
    regression = Regression(descriptor.space, np.array(good + bad), targets, _SHARPNESS)
    # These spread the predictions over 0..1. With only bad marks, being unlike them is as good as it gets.
    middle, steepness = (0.4, 5) if good else (_BAD / 2, 25)

    def likeness(distances: NDArray[Any]) -> Scores:
        return sigmoid(steepness * (regression.predict(distances) - middle))

    return Guided(Guide(descriptor.name, regression.vectors, likeness), sorted(ids))
