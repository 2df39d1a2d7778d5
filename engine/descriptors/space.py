"""The spaces in which descriptors' vectors lie."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


def signed_bytes(values: NDArray[Any]) -> NDArray[Any]:
    """The nearest whole numbers that an int8 holds, still as floats. Distances between such points are exact."""
    return np.minimum(np.maximum(np.rint(values), -127), 127)  # type: ignore[no-any-return]


class Space(NamedTuple):
    """Vectors are compared by Euclidean distance."""

    dimensions: int
    dtype: np.dtype[Any]  # int8, float16 or float32
    diameter: float  # the greatest distance between two vectors
    kind: str  # "histogram" (non-negative, fixed sum), "roots" (non-negative, fixed length) or "sphere"

    def project(self, point: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
        """Bring a moved query back among the vectors, at the size of `like`. If nothing is left, `like` itself."""
        if self.kind != "sphere":
            point = point.clip(0)
        size = np.sum if self.kind == "histogram" else np.linalg.norm
        if size(point) < 1e-9:
            return like
        point = point * (size(like) / size(point))
        return signed_bytes(point) if self.dtype == np.int8 else point

    def weighted_centre(self, anchors: NDArray[Any], weights: NDArray[Any], near: NDArray[Any]) -> NDArray[Any]:
        """The point whose nearest vectors have the least weighted sum of squared distances to the anchors.

        Weights may be negative. If they cancel out, the point is `near`, or a long step from it.
        """
        if self.kind == "histogram":
            total = max(weights.sum(), 0.01 * np.abs(weights).sum(), 1e-300)
            return np.asarray(near + weights @ (anchors - near) / total)
        point = weights @ anchors
        if not (length := np.linalg.norm(point)):
            return near
        point *= np.linalg.norm(anchors[0]) / length
        return signed_bytes(point) if self.dtype == np.int8 else np.asarray(point)


def root_space(dimensions: int) -> Space:
    """Square roots of shares, in bytes: their distance is Hellinger's. FAISS is fastest on multiples of 32."""
    return Space(-(-dimensions // 32) * 32, np.dtype(np.int8), 127 * 2**0.5, "roots")


def roots(shares: NDArray[Any], space: Space) -> NDArray[np.int8]:
    vectors = np.zeros((len(shares), space.dimensions), np.int8)
    vectors[:, : shares.shape[1]] = np.rint(np.sqrt(shares) * 127)
    return vectors
