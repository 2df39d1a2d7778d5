"""How two pictures of one size differ, in blocks of 8 x 8 pixels, which are also JPEG's."""

import numpy as np
from numpy.typing import NDArray

from pixhound.kernels.compile import array, kernel

BLOCK = 8


@kernel(array("uint8", 3), array("uint8", 3))
def block_differences(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.float32]:
    """For pictures (height, width, channels), three planes with a value for each block, per pixel and channel.

    They are the mean squared difference, the part of it that a change of the block's mean colour explains, and the
    mean squared gradient of `first`.
    """
    height, width, channels = first.shape
    result = np.zeros((3, -(-height // BLOCK), -(-width // BLOCK)), np.float32)
    ours, theirs = first.reshape(height, width * channels), second.reshape(height, width * channels)
    length = width * channels
    squares, sums, gradients = np.empty(length, np.int32), np.empty(length, np.int32), np.empty(length, np.int32)
    for row in range(result.shape[1]):
        squares[:], sums[:], gradients[:] = 0, 0, 0
        top, bottom = row * BLOCK, min(height, (row + 1) * BLOCK)
        for y in range(top, bottom):
            line, other, below, right = ours[y], theirs[y], ours[min(y + 1, height - 1)], ours[y, channels:]
            for i in range(length):
                difference, down = np.int32(line[i]) - np.int32(other[i]), np.int32(line[i]) - np.int32(below[i])
                squares[i] += difference * difference
                sums[i] += difference
                gradients[i] += down * down
            for i in range(length - channels):
                across = np.int32(line[i]) - np.int32(right[i])
                gradients[i] += across * across
        for column in range(result.shape[2]):
            left, end = column * BLOCK, min(width, (column + 1) * BLOCK)
            pixels = (bottom - top) * (end - left)
            for channel in range(channels):
                square = total = gradient = 0
                for x in range(left, end):
                    square += squares[x * channels + channel]
                    total += sums[x * channels + channel]
                    gradient += gradients[x * channels + channel]
                result[0, row, column] += square / (pixels * channels)
                result[1, row, column] += (total / pixels) ** 2 / channels
                result[2, row, column] += gradient / (pixels * channels)
    return result
