"""How far an approximate search goes: it doubles what it has read until the later half adds nothing to the best.

How much is enough differs a hundredfold between queries, so no fixed amount would be both quick and right.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.search.selection import Selection
from pixhound.vectors.index import Neighbours

# The best photos so far, by whose places a search judges itself, and how many may lie in the later half. They are the
# same for any limit, so that pages agree. To derive them, see the recall that `bench timing` gives on real photos.
WITNESSES, MOST_LATE = 40, 1
_FIRST_CELLS = 20
_FAR = 6  # times as many for a point that lies far from every photo, as a word's does


class Scope(NamedTuple):
    """One segment's part in a search."""

    share: float = 1  # of all the photos that are searched
    to_beat: float = -1  # the raw score of the last witness in the segments before it


def is_settled(are_late: NDArray[np.bool_], scope: Scope) -> bool:
    """From whether each witness came from the later half."""
    return bool(np.count_nonzero(are_late) <= int(MOST_LATE * scope.share + 0.5))


def nearest(
    selection: Selection,
    descriptor: str,
    point: NDArray[Any],
    count: int,
    scope: Scope,
    is_far: bool = False,
    scores: Callable[[NDArray[Any]], Any] | None = None,
    witnesses: int = WITNESSES,
) -> Neighbours:
    """At least `count` neighbours, if there are so many. `scores` turns distances into raw scores."""
    index, usable = selection.segment.vectors[descriptor], selection.having(descriptor)
    if not index.approximate or usable.is_narrow:
        return selection.nearest(descriptor, point, count)
    count, sparseness = max(count, witnesses), len(usable.segment) / usable.count
    read = 2 + round(_FIRST_CELLS * (_FAR if is_far else 1) * (sparseness * scope.share) ** 0.6)
    order = index.cell_distances(point[None])[0].argsort() if is_far else index.nearest_cells(point, 4 * read)
    distances, rows = index.nearest_in(order[:read], point, count, usable.bitmap)
    while read < index.cell_count:
        is_early = np.zeros(index.cell_count, bool)
        is_early[order[: read // 2]] = True
        best = np.lexsort((rows, distances))[:witnesses] if len(rows) >= witnesses else None
        if best is not None:
            # Those that tie with the last are left out, since which of them were fetched depends on the count.
            best = best[distances[best] < distances[best[-1]]]
            are_late = ~is_early[index.cells[rows[best]]]
            if scores and scope.to_beat >= 0:
                are_late &= scores(distances[best]) > scope.to_beat
            if is_settled(are_late, scope):
                break
        if read == len(order):
            others = index.cell_distances(point[None])[0].argsort()
            order = np.concatenate([order, others[~np.isin(others, order)]])
        more = index.nearest_in(order[read : 2 * read], point, count, usable.bitmap)
        distances, rows = np.concatenate([distances, more[0]]), np.concatenate([rows, more[1]])
        kept = distances.argsort(kind="stable")[:count]
        distances, rows, read = distances[kept], rows[kept], 2 * read
    return distances, rows
