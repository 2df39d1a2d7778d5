"""Telling a copy from a look-alike: lay one small grey image over another, and see whether their detail agrees."""

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, kernel

# How far a crop may stretch or shift a picture, as parts of its side.
_MOST_ZOOM = 0.35
_MOST_SHIFT = 0.16
_ONE = np.uint32(1)  # keeps an index unsigned, so that Numba skips its test for a negative one


@kernel(array("float32", 2), array("float64", 1), fastmath=True)
def warp(image: NDArray[np.float32], fit: NDArray[np.float64]) -> NDArray[np.float32]:
    """A square image sampled at centre + (1 + zoom) (p - centre) + side * shift, as (2, side, side).

    `fit` is zoom and shift down, then across. The second plane is 1 where a pixel and its neighbours fell inside.
    """
    side = len(image)
    centre = (side - 1) / 2
    result = np.empty((2, side, side), np.float32)
    lines = np.empty((5, side), np.float32)  # each axis's sources, whether they are inside, and one blended row
    for axis in range(2):
        for i in range(side):
            zoom = 1 + fit[2 * axis]
            source = centre + zoom * (i - centre) + side * fit[2 * axis + 1]
            lines[axis, i] = min(max(source, 0.0), side - 1.001)
            lines[2 + axis, i] = (i > 0) & (i < side - 1) & (source - zoom >= -0.3) & (source + zoom <= side - 0.7)
    for y in range(side):
        above = np.uint32(lines[0, y])
        part, inside = lines[0, y] - np.float32(above), lines[2, y]
        for x in range(side):
            lines[4, x] = image[above, x] + part * (image[above + _ONE, x] - image[above, x])
            result[1, y, x] = inside * lines[3, x]
        for x in range(side):
            left = np.uint32(lines[1, x])
            part = lines[1, x] - np.float32(left)
            result[0, y, x] = lines[4, left] + part * (lines[4, left + _ONE] - lines[4, left])
    return result


@kernel(array("float32", 1), array("float32", 1), fastmath=True)
def _dot(first: NDArray[np.float32], second: NDArray[np.float32]) -> np.float32:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel(array("float32", 2), array("float32", 2), array("float64", 1), INT, fastmath=True)
def align(
    fixed: NDArray[np.float32], moving: NDArray[np.float32], start: NDArray[np.float64], steps: int
) -> NDArray[np.float64]:
    """Gauss-Newton steps towards the `warp` of `moving` that best matches `fixed`, whatever their gain and offset."""
    side, fit = len(fixed), start.copy()
    # Planes are flat and leave out the first and last row, so that every loop is one long run of SIMD lanes.
    inner = side * (side - 2)
    columns, system = np.empty((9, inner), np.float32), np.empty((6, 7))
    for y in range(side - 2):
        for x in range(side):
            columns[7, y * side + x], columns[8, y * side + x] = y + 1 - (side - 1) / 2, x - (side - 1) / 2
    target, half, middle = fixed.ravel()[side:], np.float32(0.5), np.float32(128)
    for _ in range(steps):
        planes = warp(moving, fit).reshape(2, side * side)
        above, left, here, right = planes[0], planes[0, side - 1 :], planes[0, side:], planes[0, side + 1 :]
        below, inside = planes[0, 2 * side :], planes[1, side:]
        for i in range(inner):
            down = (below[i] - above[i]) * half * inside[i]
            columns[0, i], columns[1, i] = down * columns[7, i], down * np.float32(side)
        for i in range(inner):
            across = (right[i] - left[i]) * half * inside[i]
            columns[2, i], columns[3, i] = across * columns[8, i], across * np.float32(side)
        for i in range(inner):
            columns[4, i], columns[5, i] = (target[i] - middle) * inside[i], inside[i]
            columns[6, i] = (middle - here[i]) * inside[i]
        for i in range(6):
            for j in range(i, 7):
                system[i, j] = _dot(columns[i], columns[j])
            for j in range(i):
                system[i, j] = system[j, i]
            system[i, i] += 1e-3 + (4.0 * side**3 if i < 4 else 0.0)  # so that a plain horizon does not slide sideways
        for i in range(6):  # Gauss-Jordan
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
def gradients(fixed: NDArray[np.float32], moving: NDArray[np.float32], fit: NDArray[np.float64]) -> NDArray[np.float32]:
    """Under a `warp`, where the two overlap and 0 elsewhere: (image, down or across, side - 2, side)."""
    side = len(fixed)
    planes = warp(moving, fit).reshape(2, side * side)
    result, inside = np.empty((4, side * (side - 2)), np.float32), planes[1, side:]
    for number in range(4):
        pixels, step = fixed.ravel() if number < 2 else planes[0], 1 if number % 2 else side
        after, before = pixels[side + step :], pixels[side - step :]
        for i in range(side * (side - 2)):
            result[number, i] = (after[i] - before[i]) * inside[i]
    return result.reshape(2, 2, side - 2, side)


@kernel(array("float32", 2), array("float32", 2), array("float64", 1), fastmath=True)
def correlation(fixed: NDArray[np.float32], moving: NDArray[np.float32], fit: NDArray[np.float64]) -> float:
    """Of the two images' `gradients`."""
    both = gradients(fixed, moving, fit).reshape(2, -1)
    return float(_dot(both[0], both[1]) / np.sqrt((_dot(both[0], both[0]) + 1.0) * (_dot(both[1], both[1]) + 1.0)))


@kernel(array("uint8", 3), array("int64", 2), array("uint16", 2))
def screen(outlines: NDArray[np.uint8], pairs: NDArray[np.int64], turns: NDArray[np.uint16]) -> NDArray[np.float64]:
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
        correlations[pair] = correlation(fixed, moving, align(fixed, moving, start, 4))
    return correlations
