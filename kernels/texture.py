"""The nine numbers of a 10 x 10 window: mean, deviation and homogeneity of hue, saturation and intensity."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import array, kernel

WINDOW = 10
LEVELS = 32
_PIXELS = WINDOW * WINDOW
_PAIRS = WINDOW * (WINDOW - 1)
# A value exactly on the boundary of two levels belongs to the upper one, whichever way rounding fell.
_NUDGE = 1e-9


def window_features(pixels: NDArray[np.uint8], corners: NDArray[np.int64]) -> NDArray[np.float32]:
    """Features (n, windows, 9) of images (n, h, w, 3), for windows whose top-left corners (windows, 2) are y, x.

    Hue, saturation and intensity lie in 0..1. Homogeneity is the sum of P(i, j) / (1 + (i - j)**2) over the
    co-occurrence matrix of 32 levels, one pixel right and one down, averaged.
    """
    if corners.min() < 0 or (corners.max(axis=0) + WINDOW > pixels.shape[1:3]).any():
        raise ValueError("a window lies outside the image")
    return _window_features(pixels, corners, _hues())


@cache
def _hues() -> NDArray[np.float32]:
    """Hue for each R - G and R - B, the two differences on which it depends, kept within its true level."""
    green, blue = np.ogrid[-255:256, -255:256]
    root = np.sqrt(green * green + blue * (blue - green))
    turn = np.arccos(np.divide((green + blue) / 2, root, out=np.ones_like(root), where=root > 0)) / (2 * np.pi)
    hue = np.where(blue < green, 1 - turn, turn)
    level = np.floor(hue * LEVELS + _NUDGE)
    return np.asarray(np.clip(hue, level / LEVELS, (level + 1) / LEVELS - 1e-7), np.float32).ravel()


@kernel(array("uint8", 4), array("int64", 2), array("float32", 1), fastmath=True)
def _window_features(
    pixels: NDArray[np.uint8], corners: NDArray[np.int64], hues: NDArray[np.float32]
) -> NDArray[np.float32]:
    # Windows lie along the last axis of every scratch array, so the arithmetic runs across them in SIMD lanes.
    windows = len(corners)
    lanes = -(-windows // 64) * 64
    features = np.empty((len(pixels), windows, 9), np.float32)
    values = np.ones((3, _PIXELS, lanes), np.float32)
    levels = np.empty((_PIXELS, lanes), np.float32)
    sums = np.empty((3, lanes), np.float32)
    one = np.float32(1)
    for image in range(len(pixels)):
        flat = pixels[image].ravel()
        for y in range(WINDOW):
            for window in range(windows):
                start = np.uint64(((corners[window, 0] + y) * pixels.shape[2] + corners[window, 1]) * 3)
                for x in range(WINDOW):
                    red = np.int32(flat[start + np.uint64(3 * x)])
                    green = np.int32(flat[start + np.uint64(3 * x + 1)])
                    blue = np.int32(flat[start + np.uint64(3 * x + 2)])
                    values[0, y * WINDOW + x, window] = hues[np.uint64((red - green + 255) * 511 + red - blue + 255)]
                    values[1, y * WINDOW + x, window] = min(red, green, blue)
                    values[2, y * WINDOW + x, window] = red + green + blue
        for pixel in range(_PIXELS):
            for lane in range(lanes):
                total, least = values[2, pixel, lane], values[1, pixel, lane]
                values[1, pixel, lane] = (total - np.float32(3) * least) / max(total, one)
                values[2, pixel, lane] = total / np.float32(765)
        for channel in range(3):
            plane = values[channel]
            # Saturation and intensity are fractions over at most 765, so none lies this close below a boundary.
            nudge = np.float32(0 if channel == 0 else 1e-4)
            sums[:] = 0
            for pixel in range(_PIXELS):
                for lane in range(lanes):
                    sums[0, lane] += plane[pixel, lane] * np.float32(1 / _PIXELS)
                    level = np.floor(plane[pixel, lane] * np.float32(LEVELS) + nudge)
                    levels[pixel, lane] = min(level, np.float32(LEVELS - 1))
            for pixel in range(_PIXELS):
                for lane in range(lanes):
                    sums[1, lane] += (plane[pixel, lane] - sums[0, lane]) ** 2
            for line in range(WINDOW):
                for step in range(WINDOW - 1):
                    across, down = line * WINDOW + step, step * WINDOW + line
                    for lane in range(lanes):
                        right = one + (levels[across, lane] - levels[across + 1, lane]) ** 2
                        below = one + (levels[down, lane] - levels[down + WINDOW, lane]) ** 2
                        sums[2, lane] += (right + below) / (right * below)
            for window in range(windows):
                features[image, window, 3 * channel] = sums[0, window]
                features[image, window, 3 * channel + 1] = np.sqrt(sums[1, window] / _PIXELS)
                features[image, window, 3 * channel + 2] = sums[2, window] / (2 * _PAIRS)
    return features
