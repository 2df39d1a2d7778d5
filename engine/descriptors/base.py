"""What the descriptors have in common."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Batch(NamedTuple):
    """Photos of one size, (n, h, w, 3), at the index's working size and as 128 x 128 thumbnails."""

    pixels: NDArray[np.uint8]
    thumbnails: NDArray[np.uint8]


def signed_bytes(values: NDArray[Any]) -> NDArray[Any]:
    """The nearest whole numbers that an int8 holds, still as floats. Distances between such points are exact."""
    return np.minimum(np.maximum(np.rint(values), -127), 127)  # type: ignore[no-any-return]


class Space(NamedTuple):
    """Where a descriptor's vectors lie. They are compared by Euclidean distance."""

    dimensions: int
    dtype: np.dtype[Any]
    reach: float  # the greatest distance between two of them
    kind: str  # "histogram" (non-negative, fixed sum), "roots" (non-negative, fixed length) or "sphere"

    def settle(self, moved: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
        """Bring a moved query back among the vectors, at the size of `like`. If nothing is left, `like` itself."""
        if self.kind != "sphere":
            moved = moved.clip(0)
        size = np.sum if self.kind == "histogram" else np.linalg.norm
        if size(moved) < 1e-9:
            return like
        moved = moved * (size(like) / size(moved))
        return signed_bytes(moved) if self.dtype == np.int8 else moved

    def balance(self, anchors: NDArray[Any], pulls: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
        """The point whose nearest vectors have the least sum of pulls times squared distances to the anchors."""
        if self.kind == "histogram":
            return np.asarray(like + pulls @ (anchors - like) / max(pulls.sum(), 0.01 * np.abs(pulls).sum(), 1e-300))
        if not (length := np.linalg.norm(point := pulls @ anchors)):
            return like
        point *= np.linalg.norm(anchors[0]) / length
        return signed_bytes(point) if self.dtype == np.int8 else np.asarray(point)


class Descriptor(Protocol):
    stored: np.dtype[Any]  # one photo's features, as a sub-array type
    space: Space

    def extract(self, batch: Batch) -> NDArray[Any]: ...

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]: ...


def root_space(dimensions: int) -> Space:
    """Square roots of shares, in bytes: their distance is Hellinger's. FAISS is fastest on multiples of 32."""
    return Space(-(-dimensions // 32) * 32, np.dtype(np.int8), 127 * 2**0.5, "roots")


def roots(shares: NDArray[Any], space: Space) -> NDArray[np.int8]:
    vectors = np.zeros((len(shares), space.dimensions), np.int8)
    vectors[:, : shares.shape[1]] = np.rint(np.sqrt(shares) * 127)
    return vectors
