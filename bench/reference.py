"""Both methods written plainly on NumPy, scikit-image and scikit-learn: the tests' oracle and the speed baseline."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import graycomatrix, graycoprops
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier

# red, green, blue, yellow, magenta, cyan, black, white
CORNERS = 255.0 * np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 0], [1, 1, 1]])


def read(path: Path) -> NDArray[np.uint8]:
    image = Image.open(path).convert("RGB")
    image.thumbnail((720, 720), Image.Resampling.BILINEAR)
    return np.asarray(image)


def regions(height: int, width: int) -> NDArray[np.int64]:
    y, x = np.mgrid[:height, :width] + 0.5
    centre = ((x - width / 2) / (0.3 * width)) ** 2 + ((y - height / 2) / (0.3 * height)) ** 2 <= 1 + 1e-12
    return np.where(centre, 0, 1 + (x >= width / 2) + 2 * (y >= height / 2))


def colour_shares(pixels: NDArray[Any], representatives: NDArray[Any] = CORNERS) -> NDArray[np.float64]:
    nearest = ((pixels[:, :, None] - representatives) ** 2).sum(axis=3).argmin(axis=2)
    region = regions(*nearest.shape)
    counts = np.array([np.bincount(nearest[region == number], minlength=len(representatives)) for number in range(5)])
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def hsi(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    red, green, blue = np.moveaxis(pixels.astype(float), 2, 0)
    intensity = (red + green + blue) / 3
    with np.errstate(all="ignore"):
        saturation = np.where(intensity > 0, 1 - pixels.min(axis=2) / intensity, 0)
        angle = np.arccos((red - green + red - blue) / 2 / np.sqrt((red - green) ** 2 + (red - blue) * (green - blue)))
    hue = np.where(saturation > 0, np.where(blue > green, 2 * np.pi - angle, angle) / (2 * np.pi), 0)
    return np.stack([hue, saturation, intensity / 255])


def window_features(pixels: NDArray[np.uint8], corners: Any) -> NDArray[np.float64]:
    planes, features = hsi(pixels), []
    for y, x in corners:
        for window in planes[:, y : y + 10, x : x + 10]:
            levels = np.minimum(np.floor(32 * window + 1e-9), 31).astype(np.uint8)
            matrix = graycomatrix(levels, [1], [0, np.pi / 2], 32, symmetric=True, normed=True)
            features += [window.mean(), window.std(), graycoprops(matrix, "homogeneity").mean()]
    return np.reshape(features, (-1, 9))


def grid(height: int, width: int) -> list[tuple[int, int]]:
    def starts(side: int) -> list[int]:
        return [min(max(int((cell + 0.5) * side / 10) - 5, 0), side - 10) for cell in range(10)]

    return [(y, x) for y in starts(height) for x in starts(width)]


def _training_windows(path: Path) -> NDArray[np.float64]:
    pixels = read(path)
    return window_features(pixels, np.random.default_rng(0).integers(0, np.subtract(pixels.shape[:2], 9), (300, 2)))


def _features(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    pixels = read(path)
    return colour_shares(pixels), window_features(pixels, grid(*pixels.shape[:2]))


def index(paths: list[Path], workers: int) -> list[tuple[NDArray[np.float64], NDArray[np.int64]]]:
    """Train, then give each photo's 40 shares and six counts."""
    sample = [paths[at] for at in np.random.default_rng(0).permutation(len(paths))[:300]]
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        windows = np.concatenate(list(pool.map(_training_windows, sample, chunksize=4)))
        features = list(pool.map(_features, paths, chunksize=4))
    classifier = KNeighborsClassifier(1, n_jobs=workers).fit(windows, KMeans(6, random_state=0).fit_predict(windows))
    labels = classifier.predict(np.concatenate([grid for _, grid in features])).reshape(len(paths), 100)
    return [(shares, np.bincount(row, minlength=6)) for (shares, _), row in zip(features, labels, strict=True)]
