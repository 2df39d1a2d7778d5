"""Colour spaces in which palettes measure distance."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Björn Ottosson's published Oklab constants: linear sRGB to cone responses, and their cube roots to L, a, b.
_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ],
    np.float32,
)
_OPPONENTS = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ],
    np.float32,
)


def oklab(rgb: ArrayLike) -> NDArray[np.float32]:
    """sRGB in 0..255, shape (3, n), as Oklab: lightness in 0..1 and two opponent axes within about 0.3 of zero."""
    scaled = np.asarray(rgb, np.float32) / 255
    linear = np.where(scaled <= 0.04045, scaled / 12.92, ((scaled + 0.055) / 1.055) ** 2.4)
    return np.asarray(_OPPONENTS @ np.cbrt(_CONES @ linear), np.float32)


def cube_cells(bits: int) -> NDArray[np.float32]:
    """The centres (3, 8**bits) of the cells of the RGB cube, red slowest."""
    size = 256 >> bits
    return np.indices((1 << bits,) * 3, np.float32).reshape(3, -1) * size + np.float32((size - 1) / 2)
