"""A picture's light and shade, in blocks."""

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import INT, array, kernel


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
