"""Method 2: a grid of small windows, each given the class of its nearest training window."""

import io
import warnings
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from pixhound.common.settings import WINDOW, Settings
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.space import Space, root_space, roots
from pixhound.descriptors.vocabulary import MODELS
from pixhound.store.codec import FeatureSpec
from pixhound.vectors.library import faiss_on

GRID = 10
SHIPPED = MODELS / "codebook.npz"


class Codebook:
    """Training windows (n, 9), the class that k-means gave each, and how many photos they came from."""

    def __init__(self, windows: NDArray[np.float32], labels: NDArray[np.uint8], photos: int) -> None:
        self.windows, self.labels, self.photos = windows, labels, photos

    @classmethod
    def fit(cls, samples: list[NDArray[np.float32]], settings: Settings) -> "Codebook":
        """Cluster the windows sampled from each photo."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        windows = np.concatenate(samples)
        # One thread, because sums in another order would give other classes on another machine.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            kmeans = KMeans(min(settings.classes, len(windows)), n_init=3, random_state=settings.seed)
            return cls(windows, kmeans.fit_predict(windows).astype(np.uint8), len(samples))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Codebook":
        arrays = np.load(io.BytesIO(data))
        return cls(arrays["windows"], arrays["labels"], int(arrays["photos"]))

    def to_bytes(self) -> bytes:
        np.savez(buffer := io.BytesIO(), windows=self.windows, labels=self.labels, photos=self.photos)
        return buffer.getvalue()

    @cached_property
    def _index(self) -> Any:
        index = faiss_on().IndexFlatL2(9)
        index.add(self.windows - np.float32(0.5))  # centred, so that FAISS's expanded distance loses fewer digits
        return index

    def classify(self, windows: NDArray[np.float32]) -> NDArray[np.uint8]:
        """Exact 1-NN."""
        faiss_on()
        return np.asarray(self.labels[self._index.search(windows - np.float32(0.5), 1)[1].ravel()], np.uint8)


def sample_windows(pixels: NDArray[np.uint8], count: int, seed: list[int]) -> NDArray[np.float32]:
    """The features of uniformly random windows in one image."""
    from pixhound.kernels.texture import window_features

    corners = np.random.default_rng(seed).integers(0, np.subtract(pixels.shape[:2], WINDOW - 1), (count, 2))
    return window_features(pixels[None], corners)[0]  # type: ignore[no-any-return]


@lru_cache(maxsize=64)
def grid_corners(height: int, width: int) -> NDArray[np.int64]:
    """A window at the centre of each cell of the grid, kept inside the image."""
    rows, columns = (
        ((2 * np.arange(GRID) + 1) * side // (2 * GRID) - WINDOW // 2).clip(0, side - WINDOW)
        for side in (height, width)
    )
    return np.stack([rows.repeat(GRID), np.tile(columns, GRID)], axis=1)


class TextureClasses(Descriptor):
    """How many of a photo's hundred windows fall in each class. Its model is the codebook."""

    name = "texture"

    def __init__(self, settings: Settings, model: bytes | None) -> None:
        super().__init__(settings, model)
        self.spec = FeatureSpec(xxh3_64_hexdigest(model or b""), "uint8", [settings.classes])

    @cached_property
    def space(self) -> Space:
        counts = Space(self.settings.classes, np.dtype(np.float32), GRID**2 * 2**0.5, "histogram")
        return counts if self.settings.largest_classes else root_space(self.settings.classes)

    @cached_property
    def codebook(self) -> Codebook | None:
        return Codebook.from_bytes(self.model) if self.model else None

    def extract(self, batch: Batch) -> NDArray[Any]:
        from pixhound.kernels.texture import window_features

        photos, classes = len(batch.images), self.settings.classes
        if self.codebook is None:
            return np.zeros((photos, classes), np.uint8)
        runs = batch.at_working_size(self.settings)
        windows = np.concatenate([window_features(run, grid_corners(*run.shape[1:3])) for run in runs])
        labels = self.codebook.classify(windows.reshape(-1, 9)).reshape(photos, -1)
        bins = labels + classes * np.arange(photos)[:, None]
        return np.bincount(bins.ravel(), minlength=photos * classes).reshape(photos, -1).astype(np.uint8)

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]:
        counts = features.astype(np.float32)
        return counts if self.settings.largest_classes else roots(counts / GRID**2, self.space)
