"""Query expansion: one photo's scene vector is noisy, and its nearest neighbours agree on what it shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Descriptor
from pixhound.descriptors.space import signed_bytes
from pixhound.search import widening
from pixhound.search.selection import Selection

_NEIGHBOURS = 10
_WEIGHT = 2 / _NEIGHBOURS  # together, they count at most twice as much as the example
# A photo is taken for a copy of the example at some cosine, or at some lead over the next. An example from outside the
# collection is the likelier to be a crop or a poor copy of one in it.
_COPY_OF_INDEXED, _COPY_OF_OTHER = (0.98, 0.1), (0.9, 0.03)


def expanded(
    descriptor: Descriptor, point: NDArray[Any], own_id: int | None, everything: list[Selection], exact: bool
) -> NDArray[Any]:
    """The point plus 0.2 cos times each of its ten neighbours. If one is a copy, it must come first: no change."""
    found, length = [], descriptor.spec.length or 1
    total = sum(selection.count for selection in everything)
    for selection in everything:
        segment = selection.segment
        if exact:
            rows = selection.nearest(descriptor.name, point, _NEIGHBOURS + 1)[1]
        else:
            scope = widening.Scope(selection.count / total)
            witnesses = max(3, round(2 * _NEIGHBOURS * scope.share))
            rows = widening.nearest(selection, descriptor.name, point, _NEIGHBOURS + 1, scope, witnesses=witnesses)[1]
            rows = rows[: _NEIGHBOURS + 1]
        found.append(segment.vectors[descriptor.name].take(rows[segment.ids[rows] != (own_id or 0)]))
    if not found or not len(vectors := np.concatenate(found)):
        return point
    cosines = vectors @ point / length**2
    nearest = (-cosines).argsort(kind="stable")[:_NEIGHBOURS]
    cosine, lead = _COPY_OF_INDEXED if own_id else _COPY_OF_OTHER
    if cosines[nearest[0]] > min(cosine, cosines[nearest[:2]].min() + lead):
        return point
    moved = point + (_WEIGHT * np.maximum(cosines[nearest], 0)) @ vectors[nearest]
    moved *= length / np.sqrt(moved @ moved)
    return signed_bytes(moved) if descriptor.spec.type == "int8" else moved
