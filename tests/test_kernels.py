"""Each kernel against an independent reference."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data as skimage_data
from sklearn.neighbors import KNeighborsClassifier

from pixhound.bench import reference
from pixhound.colour.palette import PALETTES, Palette, Shade
from pixhound.common.settings import PRESETS
from pixhound.descriptors.texture import Codebook, grid_corners, sample_windows
from pixhound.duplicates.alignment import worst_mismatch
from pixhound.kernels.colour import region_shares
from pixhound.kernels.copies import align, correlation, warp
from pixhound.kernels.differences import block_differences
from pixhound.kernels.outline import block_greys
from pixhound.kernels.texture import window_features

REAL = np.ascontiguousarray(skimage_data.astronaut()[:300])


def random_pixels(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


@settings(max_examples=60)
@given(st.integers(10, 70), st.integers(10, 70))
def test_corner_shares_agree_with_numpy_at_any_size(height, width):
    pixels = random_pixels(height * width, height, width)
    shares = region_shares(pixels[None], PALETTES["corners"].table, 8, 1)[0]
    np.testing.assert_allclose(shares, reference.colour_shares(pixels), atol=1e-6)


def test_any_palette_is_exact_at_eight_bits():
    colours = random_pixels(1, 5)
    palette = Palette([Shade(str(i), "", bytes(colour).hex()) for i, colour in enumerate(colours)], False, bits=8)
    shares = region_shares(REAL[None], palette.table, 5, 1)[0]
    np.testing.assert_allclose(shares, reference.colour_shares(REAL, colours.astype(float)), atol=1e-6)


@pytest.mark.parametrize(
    "pixels",
    [
        REAL,
        random_pixels(2, 64, 80),
        random_pixels(3, 40, 40) // 85 * 85,  # many values on the boundary of two levels
        random_pixels(4, 40, 40) // 64,
        np.zeros((10, 10, 3), np.uint8),
        np.full((10, 13, 3), 255, np.uint8),
    ],
)
def test_window_features_agree_with_scikit_image(pixels):
    corners = grid_corners(*pixels.shape[:2])
    assert list(map(tuple, corners.tolist())) == reference.grid(*pixels.shape[:2])
    np.testing.assert_allclose(
        window_features(pixels[None], corners)[0], reference.window_features(pixels, corners), atol=1e-5
    )


def test_a_window_outside_the_image_is_refused():
    with pytest.raises(ValueError, match="outside"):
        window_features(random_pixels(0, 1, 12, 12), np.array([[3, 0]]))


def test_nearest_window_labels_agree_with_scikit_learn(scenes):
    samples = [sample_windows(np.asarray(Image.open(path)), 300, [0]) for path in sorted(scenes.rglob("*.jpg"))]
    codebook = Codebook.fit(samples, PRESETS["paper"])
    queries = sample_windows(REAL, 3000, [1])
    exact = KNeighborsClassifier(1).fit(codebook.windows, codebook.labels).predict(queries)
    assert len(set(exact)) > 3
    assert (codebook.classify(queries) == exact).all()


def test_block_greys_agree_with_numpy():
    pixels = random_pixels(5, 2, 128, 128)
    expected = (pixels @ [0.25, 0.5, 0.25]).reshape(2, 16, 8, 16, 8).mean(axis=(2, 4))
    assert np.abs(block_greys(pixels, 16) - expected).max() <= 0.5


def test_warp_agrees_with_scipy_and_align_undoes_it():
    image = ndimage.gaussian_filter(REAL[:256:4, :256:4, 1].astype(np.float32), 2)
    fit = np.array([-0.08, 0.02, -0.05, -0.015])
    axes = [31.5 + (1 + zoom) * (np.arange(64) - 31.5) + 64 * shift for zoom, shift in fit.reshape(2, 2)]
    expected = ndimage.map_coordinates(image, np.meshgrid(*axes, indexing="ij"), order=1, mode="nearest")
    np.testing.assert_allclose(warp(image, fit)[0], expected, atol=0.01)
    brighter = expected * np.float32(1.2) + 9
    np.testing.assert_allclose(align(brighter, image, np.zeros(4), 20), fit, atol=0.003)
    assert correlation(brighter, image, fit) == pytest.approx(1, abs=0.001)
    assert worst_mismatch(brighter, image, fit) == pytest.approx(0, abs=0.001)
    brighter[20:30, 20:30] = np.random.default_rng(0).integers(0, 256, (10, 10))
    assert worst_mismatch(brighter, image, fit) > 0.5


def test_correlation_agrees_with_numpy_gradients():
    first, second = (REAL[at : at + 32, 100:132, 0].astype(np.float32) for at in (100, 102))
    a, b = (np.array(np.gradient(image))[:, 1:-1, 1:-1].ravel() for image in (first, second))
    assert correlation(first, second, np.zeros(4)) == pytest.approx(
        a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-3
    )


@pytest.mark.parametrize("shape", [(16, 24, 3), (13, 9, 1), (1, 1, 3)])
def test_block_differences_agree_with_numpy(shape):
    first, second = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    difference = first.astype(float) - second
    gradient = sum(np.diff(first.astype(float), axis=axis, append=first.take([-1], axis)) ** 2 for axis in (0, 1))
    for (row, column), found in zip(
        np.ndindex(-(-shape[0] // 8), -(-shape[1] // 8)), block_differences(first, second).reshape(3, -1).T, strict=True
    ):
        block = np.s_[8 * row : 8 * row + 8, 8 * column : 8 * column + 8]
        expected = (
            (difference[block] ** 2).mean(),
            (difference[block].mean(axis=(0, 1)) ** 2).mean(),
            gradient[block].mean(),
        )
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_cached_kernels_load_without_the_compiler():
    code = "import sys, pixhound.kernels.colour; print('numba.np.linalg' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, check=True).stdout == b"False\n"
