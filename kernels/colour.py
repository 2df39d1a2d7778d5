"""Representative colours: each pixel's nearest one, counted in five regions."""

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, kernel


@kernel(array("float32", 2), array("float32", 2))
def nearest(points: NDArray[np.float32], representatives: NDArray[np.float32]) -> NDArray[np.uint8]:
    """For points (3, n), the index of the nearest of up to 256 representatives (k, 3). The first wins a tie."""
    count = points.shape[1]
    winners = np.zeros(count, np.uint8)
    least = np.full(count, np.inf, np.float32)
    for index in range(len(representatives)):
        a, b, c = representatives[index]
        for i in range(count):
            distance = (points[0, i] - a) ** 2 + (points[1, i] - b) ** 2 + (points[2, i] - c) ** 2
            closer = distance < least[i]
            winners[i] = np.uint8(index) if closer else winners[i]
            least[i] = distance if closer else least[i]
    return winners


@kernel(array("uint8", 4), array("uint8", 1), INT, INT)
def region_shares(pixels: NDArray[np.uint8], table: NDArray[np.uint8], colours: int, step: int) -> NDArray[np.float32]:
    """The share of each colour in each region: images (n, h, w, 3) give (n, 5, colours).

    `table` holds the colour of every cell of the RGB cube, 2**bits cells to a side, red slowest.
    The regions are the centre (an ellipse with half-axes 0.3 w and 0.3 h, tested at pixel centres), then the
    top-left, top-right, bottom-left and bottom-right quadrants less that ellipse. Every `step`-th pixel of every
    `step`-th row is counted.
    """
    images, height, width, _ = pixels.shape
    bits = np.uint64(round(np.log2(len(table)) / 3))
    drop = np.uint64(8) - bits
    counts = np.zeros((images, 5, colours), np.int32)
    for y in range(0, height, step):
        # The ellipse test, multiplied out so that it is exact in integers.
        room = 9 * (width * height) ** 2 - 25 * ((2 * y + 1 - height) * width) ** 2
        edge = width // 2 + width % 2
        while edge > 0 and 25 * ((2 * edge - 1 - width) * height) ** 2 <= room:
            edge -= 1
        left = 1 if 2 * y + 1 < height else 3
        spans = (
            (left, 0, min(edge, width // 2)),
            (0, edge, width - edge),
            (left + 1, max(width - edge, min(edge, width // 2)), width),
        )
        for image in range(images):
            row = pixels[image, y]
            for region, start, stop in spans:
                tally = counts[image, region]
                for column in range(-(-start // step) * step, stop, step):
                    x = np.uint64(column)  # unsigned, so that Numba skips its test for a negative index
                    red, green, blue = row[x, 0] >> drop, row[x, 1] >> drop, row[x, 2] >> drop
                    tally[table[(((red << bits) | green) << bits) | blue]] += 1
    shares = np.zeros((images, 5, colours), np.float32)
    for image in range(images):
        for region in range(5):
            total = 0
            for colour in range(colours):
                total += counts[image, region, colour]
            for colour in range(colours):
                shares[image, region, colour] = counts[image, region, colour] / max(total, 1)
    return shares
