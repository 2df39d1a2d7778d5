"""A photo's light and shade at 16 x 16, by which its copies are found however they were turned."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.space import Space
from pixhound.store.codec import FeatureSpec

SIDE = 16
_LENGTH = 127
# The lowest cosine frequencies but the constant one, as (down, across). Transposing an image maps the set to itself.
_WAVES = [(down, across) for down in range(7) for across in range(7) if 0 < down + across <= 6]
_DIMENSIONS = 32
# A copy may be filed under another turn than its original when two turns are this near to equally good.
_DOUBT = 0.18 * _LENGTH


def turn(image: NDArray[Any], number: int) -> NDArray[Any]:
    """One of the eight ways to mirror and rotate a square image."""
    image = image.swapaxes(0, 1) if number & 4 else image
    return image[:: -1 if number & 2 else 1, :: -1 if number & 1 else 1]


# For each turn, the order in which it puts an outline's pixels.
TURNS = np.array([turn(np.arange(SIDE * SIDE).reshape(SIDE, SIDE), number).ravel() for number in range(8)], np.uint16)


@cache
def _basis() -> NDArray[np.float32]:
    """(turns, dimensions, pixels) in whole numbers, so that products are exact. Edges count less: crops change them."""
    position = (np.arange(SIDE) + 0.5) / SIDE
    taper = np.sin(np.pi * position) ** 0.5
    basis = np.zeros((8, _DIMENSIONS, SIDE * SIDE), np.float32)
    for row, (down, across) in enumerate(_WAVES):
        wave = np.outer(np.cos(np.pi * down * position) * taper, np.cos(np.pi * across * position) * taper)
        wave = (wave - wave.mean() * np.outer(taper, taper) / taper.mean() ** 2) * (down + across) ** 0.5
        np.put_along_axis(basis[:, row], TURNS, np.rint(64 * wave).reshape(1, -1), axis=1)
    return basis


def turned_vectors(outlines: NDArray[np.uint8]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each outline's vector under all eight turns (n, 8, d), and how far each turn falls short of the standard one.

    The standard turn is the one that puts most light at the top, and next at the left.
    """
    pixels = outlines.reshape(len(outlines), SIDE * SIDE).astype(np.float32)
    pixels -= pixels.mean(axis=1, keepdims=True).round()
    vectors = (pixels @ _basis().reshape(-1, SIDE * SIDE).T).reshape(len(outlines), 8, _DIMENSIONS)
    vectors *= _LENGTH / (np.linalg.norm(vectors[:, 0], axis=1)[:, None, None] + 1)
    fit = vectors[..., _WAVES.index((1, 0))] + 0.5 * vectors[..., _WAVES.index((0, 1))]
    return vectors.round().astype(np.int8), fit.max(axis=1, keepdims=True) - fit


def under_standard_turn(vectors: NDArray[np.int8], shortfall: NDArray[np.float32]) -> NDArray[np.int8]:
    """From `turned_vectors`, the one by which each outline is filed."""
    return np.asarray(vectors[np.arange(len(vectors)), shortfall.argmin(axis=1)])


def likely_turns(shortfall: NDArray[np.float32]) -> NDArray[np.bool_]:
    return shortfall <= _DOUBT


class Outline(Descriptor):
    name = "outline"
    spec = FeatureSpec("1", "uint8", [SIDE, SIDE])
    is_searchable = False
    space = Space(_DIMENSIONS, np.dtype(np.int8), 2 * _LENGTH, "sphere")

    def extract(self, batch: Batch) -> NDArray[Any]:
        from pixhound.kernels.outline import block_greys

        return block_greys(batch.thumbnails, SIDE)

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]:
        return under_standard_turn(*turned_vectors(features))
