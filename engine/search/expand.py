"""Query expansion: one photo's scene vector is noisy, and its nearest neighbours agree on what it shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import signed_bytes
from pixhound.descriptors.scene import LENGTH
from pixhound.search.selection import EXACT, Selection

_NEIGHBOURS = 10
_WEIGHT = 2 / _NEIGHBOURS
_COPY = 0.98  # a cosine that only a copy reaches


def expanded(point: NDArray[Any], own_id: int | None, everything: list[Selection], exact: bool) -> NDArray[Any]:
    """The point plus 0.2 cos times each of its ten neighbours. If one is a copy, it must come first: no change."""
    found = []
    for selection in everything:
        # Any few good neighbours serve, so an approximate index reads few cells.
        rows = selection.nearest("scene", point, _NEIGHBOURS + 1, EXACT if exact else 0.5)[1]
        found.append(selection.segment.vectors["scene"].take(rows[selection.segment.ids[rows] != (own_id or 0)]))
    if not found or not len(vectors := found[0] if len(found) == 1 else np.concatenate(found)):
        return point
    cosines = vectors @ point / LENGTH**2
    nearest = (-cosines).argsort(kind="stable")[:_NEIGHBOURS]
    if cosines[nearest[0]] > _COPY:
        return point
    moved = point + (_WEIGHT * np.maximum(cosines[nearest], 0)) @ vectors[nearest]
    return signed_bytes(moved * (LENGTH / np.sqrt(moved @ moved)))
