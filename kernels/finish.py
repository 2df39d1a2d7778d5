"""How much colour a picture has, and how sharp it is."""

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import array, kernel


@kernel(array("uint8", 4), fastmath=True)
def chroma(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """For images (n, h, w, 3): the means of red less green and of yellow less blue, and two root mean squares of those.

    One is taken from grey, and one from their mean at each of 64 levels of lightness.
    Every second row and column is read.
    """
    found = np.zeros((len(pixels), 4))
    for image in range(len(pixels)):
        sums, squares = np.zeros((64, 3), np.int64), np.int64(0)
        for y in range(0, pixels.shape[1], 2):
            for x in range(0, pixels.shape[2], 2):
                pixel = pixels[image, y, x]
                red, green, blue = np.int64(pixel[0]), np.int64(pixel[1]), np.int64(pixel[2])
                level, redness, yellowness = (red + 2 * green + blue) >> 4, red - green, (red + green >> 1) - blue
                sums[level, 0] += 1
                sums[level, 1] += redness
                sums[level, 2] += yellowness
                squares += redness * redness + yellowness * yellowness
        count, unexplained = 0, float(squares)
        for row in sums:
            count += row[0]
            found[image, 0] += row[1]
            found[image, 1] += row[2]
            unexplained -= (row[1] ** 2 + row[2] ** 2) / max(row[0], 1)
        found[image, 0] /= count
        found[image, 1] /= count
        found[image, 2] = (squares / count) ** 0.5
        found[image, 3] = (max(unexplained, 0) / count) ** 0.5
    return found


@kernel(array("uint8", 4), fastmath=True)
def sharpness(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """For square images, the green's second differences over one pixel beside those over four, the blurrier way.

    Fourth powers let the crispest edges decide, so that a sharp subject before a soft background counts as sharp.
    A direction with hardly an edge counts as sharp too.
    """
    side, found = pixels.shape[1], np.ones(len(pixels))
    green = np.empty(side * side, np.int32)
    for image in range(len(pixels)):
        flat = pixels[image].reshape(-1)
        for at in range(side * side):
            green[at] = flat[np.uint64(3 * at + 1)]
        for step in (1, side):
            fine = coarse = np.int64(0)
            for y in range(4, side - 4, 2):
                for at in range(y * side + 4, (y + 1) * side - 4):
                    near = green[np.uint64(at - step)] + green[np.uint64(at + step)] - 2 * green[np.uint64(at)]
                    far = green[np.uint64(at - 4 * step)] + green[np.uint64(at + 4 * step)] - 2 * green[np.uint64(at)]
                    fine += np.int64(near * near) ** 2
                    coarse += np.int64(far * far) ** 2
            if coarse > 16 * side * side:
                found[image] = min(found[image], (fine / coarse) ** 0.25)
    return found
