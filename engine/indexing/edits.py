"""Whether the new contents of a file are an edit of its picture, or another picture under the same name.

The old bytes are gone by then, so the stored features must decide. In doubt it is another picture: the tags then wait
for the old one, which loses nothing.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.outline import SIDE, turn

_CELLS = 10  # to a side of the grid on which crops are compared
_BLUR = 1.0  # pixels of the uncropped outline
# The two edges of each crop that is tried along an axis, the whole side first, and the ways to move them.
_CROPS = np.array([(start, start + size) for size in range(SIDE, 7, -1) for start in range(SIDE - size + 1)], float)
_NUDGES = np.array(list(product((-1, 0, 1), repeat=2)))
_PAGE = 0.7  # a picture with this share of one shade is a page, and pages on one template look alike at any crop
# The least correlation for an edit: whatever its tones, if they are unchanged, and if the time taken is the same.
# Photos of one kind of place reach 0.63 at the median, and 0.92 once in a thousand, but then with other tones.
_ANY_TONES, _SAME_TONES, _SAME_TIME = 0.965, 0.8, 0.7
_TONES_DIFFER = 4  # grey levels


class Appearance(NamedTuple):
    taken: int | None
    outline: NDArray[np.uint8]
    commonest_shade: float  # its share of the picture


class _Match(NamedTuple):
    correlation: float  # of their detail
    difference: float  # of their grey levels, on average


def is_edit(old: Appearance, new: Appearance) -> bool:
    if any(np.abs(turn(new.outline, number).astype(int) - old.outline).max() <= 1 for number in range(8)):
        return True  # only its metadata, its size or its compression has changed
    dated = old.taken is not None and new.taken is not None
    if dated and old.taken != new.taken:
        return False
    if not dated and min(old.commonest_shade, new.commonest_shade) >= _PAGE:
        return False
    untouched = np.abs(new.outline.astype(int) - old.outline) <= 1
    if untouched.mean() >= 0.6 and old.outline[untouched].std() > 8:
        return True  # retouched, captioned or partly covered
    match = max(_best_crop(old.outline, new.outline), _best_crop(new.outline, old.outline))
    # The time alone is not enough, since a camera whose clock is not set gives every photo the same one.
    least = _SAME_TIME if dated else _SAME_TONES if match.difference <= _TONES_DIFFER else _ANY_TONES
    return match.correlation >= least


def _averaging(edges: NDArray[Any]) -> NDArray[np.float32]:
    """For crops along one axis, given by their two edges, the matrices that resample an outline's pixels to cells.

    Each is a Gaussian around the cell's middle, wide enough that the coarse pixels do not show through.
    """
    start, size = edges[:, :1], edges[:, 1:] - edges[:, :1]
    middles = start + size * (np.arange(_CELLS) + 0.5) / _CELLS
    weights = np.exp(-0.5 * ((np.arange(SIDE) + 0.5 - middles[..., None]) / (_BLUR * size[..., None] / SIDE)) ** 2)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True), np.float32)


def _details(cells: NDArray[Any]) -> NDArray[Any]:
    """Grids (n, cells, cells) as unit vectors of what is left without their broad bands of light and shade."""
    middle = cells[:, 1:-1, 1:-1]
    across, down = cells[:, 1:-1, 2:] + cells[:, 1:-1, :-2], cells[:, 2:, 1:-1] + cells[:, :-2, 1:-1]
    details = np.stack([2 * middle - across, 2 * middle - down], axis=1).reshape(len(cells), -1)
    return np.asarray(details / (np.linalg.norm(details, axis=1, keepdims=True) + 1))


def _best_crop(whole: NDArray[np.uint8], part: NDArray[np.uint8]) -> _Match:
    """The crop of one outline that best matches the other, turned any way: sought on a grid, then more finely."""
    uncropped = _averaging(_CROPS[:1])[0]
    turned = np.array([turn(uncropped @ part @ uncropped.T, number) for number in range(8)])
    rows = columns = _CROPS
    for step in (0.4, 0.15, 0):
        crops = np.einsum("ayi,ij,bxj->abyx", _averaging(rows), whole, _averaging(columns), optimize=True)
        correlations = _details(crops.reshape(-1, _CELLS, _CELLS)) @ _details(turned).T
        row, column, way = np.unravel_index(correlations.argmax(), (len(rows), len(columns), 8))
        rows, columns = rows[row] + step * _NUDGES, columns[column] + step * _NUDGES
    return _Match(float(correlations.max()), float(np.abs(crops[row, column] - turned[way]).mean()))
