"""Telling a copy from a look-alike: lay one small grey image over another, and see whether their detail agrees."""

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, kernel

# How far a crop may stretch or shift a picture, as parts of its side.
_MOST_ZOOM = 0.35
_MOST_SHIFT = 0.16
_BLOCKS = 6


@kernel(array("uint8", 4), INT)
def block_greys(pixels: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """Square images (n, s, s, 3) as (n, side, side): the mean of (R + 2 G + B) / 4 in each block."""
    images, size = pixels.shape[:2]
    block = size // side
    greys = np.empty((images, side, side), np.uint8)
    columns = np.empty(size * 3, np.uint16)
    for image in range(images):
        rows = pixels[image].reshape(size, size * 3)
        for y in range(side):
            columns[:] = 0
            for row in range(y * block, (y + 1) * block):
                for i in range(size * 3):
                    columns[i] += rows[row, i]
            for x in range(side):
                total = 2 * block * block
                for i in range(x * block, (x + 1) * block):
                    total += columns[3 * i] + 2 * columns[3 * i + 1] + columns[3 * i + 2]
                greys[image, y, x] = total // (4 * block * block)
    return greys


@kernel(array("float32", 2), array("float64", 1), fastmath=True)
def warp(image: NDArray[np.float32], fit: NDArray[np.float64]) -> tuple[NDArray[np.float32], tuple[int, int, int, int]]:
    """A square image sampled at centre + (1 + zoom) (p - centre) + side * shift, and the box that fell inside it.

    `fit` is zoom and shift down, then across.
    """
    side = len(image)
    centre = (side - 1) / 2
    cells, parts = np.empty((2, side), np.int64), np.empty((2, side), np.float32)
    low, high = np.full(2, side), np.zeros(2, np.int64)
    for axis in range(2):
        for i in range(side):
            source = centre + (1 + fit[2 * axis]) * (i - centre) + side * fit[2 * axis + 1]
            if -0.3 <= source <= side - 0.7:
                low[axis], high[axis] = min(low[axis], i), i + 1
            source = min(max(source, 0.0), side - 1.001)
            cells[axis, i], parts[axis, i] = int(source), source - int(source)
    warped, line = np.empty((side, side), np.float32), np.empty(side, np.float32)
    for y in range(side):
        for x in range(side):
            line[x] = image[cells[0, y], x] + parts[0, y] * (image[cells[0, y] + 1, x] - image[cells[0, y], x])
        for x in range(side):
            warped[y, x] = line[cells[1, x]] + parts[1, x] * (line[cells[1, x] + 1] - line[cells[1, x]])
    return warped, (low[0], high[0], low[1], high[1])


@kernel(array("float32", 2), array("float32", 2), array("float64", 1), INT, fastmath=True)
def align(
    fixed: NDArray[np.float32], moving: NDArray[np.float32], start: NDArray[np.float64], steps: int
) -> NDArray[np.float64]:
    """Gauss-Newton steps towards the `warp` of `moving` that best matches `fixed`, whatever their gain and offset."""
    side = len(fixed)
    fit = start.copy()
    system, row = np.empty((6, 7)), np.empty(7)
    for _ in range(steps):
        warped, (top, bottom, left, right) = warp(moving, fit)
        system[:] = 0
        for y in range(top + 1, bottom - 1):
            for x in range(left + 1, right - 1):
                down, across = (warped[y + 1, x] - warped[y - 1, x]) / 2, (warped[y, x + 1] - warped[y, x - 1]) / 2
                row[0], row[1] = down * (y - (side - 1) / 2), down * side
                row[2], row[3] = across * (x - (side - 1) / 2), across * side
                row[4], row[5], row[6] = fixed[y, x], 1.0, -warped[y, x]
                for i in range(6):
                    for j in range(7):
                        system[i, j] += row[i] * row[j]
        for i in range(6):  # Gauss-Jordan, damped so that a plain horizon does not slide sideways
            system[i, i] += 1e-3 + (4.0 * side**3 if i < 4 else 0.0)
        for i in range(6):
            for other in range(6):
                if other != i:
                    factor = system[other, i] / system[i, i]
                    for j in range(7):
                        system[other, j] -= factor * system[i, j]
        largest = 0.0
        for i in range(4):
            step, most = system[i, 6] / system[i, i], _MOST_SHIFT if i % 2 else _MOST_ZOOM
            fit[i] = min(max(fit[i] + step, -most), most)
            largest = max(largest, abs(step))
        if largest * side < 0.03:
            break
    return fit


@kernel(array("float32", 2), array("float32", 2), array("float64", 1), fastmath=True)
def agreement(fixed: NDArray[np.float32], moving: NDArray[np.float32], fit: NDArray[np.float64]) -> tuple[float, float]:
    """How well two images' gradients agree under a `warp`: their correlation, and the worst block's mismatch.

    A block's mismatch is the gradient energy that no change of contrast explains, over its own and a typical block's.
    """
    warped, (top, bottom, left, right) = warp(moving, fit)
    sums = np.zeros((_BLOCKS * _BLOCKS, 3))
    for y in range(top + 1, bottom - 1):
        for x in range(left + 1, right - 1):
            a_down, a_across = fixed[y + 1, x] - fixed[y - 1, x], fixed[y, x + 1] - fixed[y, x - 1]
            b_down, b_across = warped[y + 1, x] - warped[y - 1, x], warped[y, x + 1] - warped[y, x - 1]
            block = (y - top) * _BLOCKS // (bottom - top) * _BLOCKS + (x - left) * _BLOCKS // (right - left)
            sums[block, 0] += a_down * a_down + a_across * a_across
            sums[block, 1] += b_down * b_down + b_across * b_across
            sums[block, 2] += a_down * b_down + a_across * b_across
    first, second, both = sums[:, 0].sum() + 1, sums[:, 1].sum() + 1, sums[:, 2].sum()
    worst = 0.0
    for block in range(len(sums)):
        a, b, shared = sums[block, 0] / first, sums[block, 1] / second, sums[block, 2] / np.sqrt(first * second)
        unexplained = max(a, b) * (1 - max(shared, 0.0) ** 2 / (a * b + 1e-12))
        worst = max(worst, unexplained / (max(a, b) + 1 / len(sums)))
    return both / np.sqrt(first * second), worst


@kernel(array("uint8", 3), array("int64", 2), array("int64", 2))
def screen(outlines: NDArray[np.uint8], pairs: NDArray[np.int64], turns: NDArray[np.int64]) -> NDArray[np.float64]:
    """The correlation, once aligned, for each pair: (first, its turn, second, its turn). `turns` are pixel orders."""
    side = outlines.shape[1]
    correlations, start = np.empty(len(pairs)), np.zeros(4)
    images = np.empty((2, side * side), np.float32)
    for pair in range(len(pairs)):
        for which in range(2):
            pixels, order = outlines[pairs[pair, 2 * which]].ravel(), turns[pairs[pair, 2 * which + 1]]
            for i in range(side * side):
                images[which, i] = pixels[order[i]]
        fixed, moving = images[0].reshape(side, side), images[1].reshape(side, side)
        correlations[pair] = agreement(fixed, moving, align(fixed, moving, start, 4))[0]
    return correlations
