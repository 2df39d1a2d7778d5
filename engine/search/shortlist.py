"""In a very large segment, the candidates worth scoring for a query that no single distance orders.

There are two ways to them. Near the best photos, the log of a score that is made of a few distances is close to a
weighted sum of their squares, and FAISS can find the best photos by such a sum. That is quick, but it knows nothing of
colours, and is not always to be trusted. Otherwise every photo gets an estimate, from its colours and its cell, and
photos are scored in that order until the search is settled. If it never is, that ends as a scan.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.search import widening
from pixhound.search.logic import AllOf
from pixhound.search.scorer import NO_ROWS, Guide, RowList, Scores
from pixhound.search.selection import Selection
from pixhound.search.widening import WITNESSES, Scope, is_settled
from pixhound.segments.block import Block, blocks

_MOST_LIKELY = 6000  # candidates that each leaf may name itself
_SEEDS = 12  # the best cells, and then the best photos, at which the sum is fitted
_NEIGHBOURS = 600
_FIRST_ESTIMATED = 3000  # photos
_COMMON = 0.7  # colours that fit the average photo this well, beside the best, hardly change the order
_SAMPLE = 4096  # rows, from which that is judged
_PIECE = 4096  # rows, whose vectors stay in the processor's cache


class _Candidates:
    """Distinct rows with their raw scores, in the order in which they were added."""

    def __init__(self, query: AllOf, selection: Selection, scope: Scope) -> None:
        self._query, self._segment, self._scope = query, selection.segment, scope
        self.rows, self.raw = NO_ROWS, np.empty(0, np.float32)
        self.is_taken = np.zeros(len(self._segment), bool)

    def add(self, rows: RowList) -> None:
        rows = rows[~self.is_taken[rows]]
        self.is_taken[rows] = True
        pieces = (Block(self._segment, rows[start : start + _PIECE]) for start in range(0, len(rows), _PIECE))
        self.rows, self.raw = (
            np.concatenate([self.rows, rows]),
            np.concatenate([self.raw, *map(self._query.raw, pieces)]),
        )

    def best(self, count: int) -> RowList:
        return np.asarray(self.rows[np.argsort(-self.raw, kind="stable")[:count]])

    def has_no_need_of(self, late: RowList) -> bool:
        """Whether the witnesses would be about the same without some rows. One that ties with the last is needed."""
        if len(self.raw) < 2 * WITNESSES:
            return False
        least = max(np.sort(self.raw)[-WITNESSES], self._scope.to_beat)
        return is_settled(np.isin(self.rows[self.raw >= least], late), self._scope)


def shortlist(query: AllOf, selection: Selection, scope: Scope) -> tuple[RowList, Scores]:
    """For a query that joins only leaves: ascending rows with their raw scores, the same for any limit."""
    segment, guides = selection.segment, [guide for leaf in query.children if (guide := leaf.guide)]
    found = _Candidates(query, selection, scope)
    for leaf in query.children:
        found.add(selection.among(leaf.likely_candidates(segment))[:_MOST_LIKELY])
    sample = Block(segment, np.arange(0, len(segment), 1 + len(segment) // _SAMPLE))
    fit = _colour_fit(query, sample)
    has_one_peak = all(len(guide.anchors) == 1 and guide.descriptor == guides[0].descriptor for guide in guides)
    is_quick = has_one_peak and (fit is None or fit.mean() >= _COMMON * fit.max())
    if not (is_quick and _by_weighted_sum(query, selection, scope, guides, found)):
        _by_estimates(query, selection, scope, guides, found)
    order = np.argsort(found.rows)
    return found.rows[order], found.raw[order]


def _by_weighted_sum(query: AllOf, selection: Selection, scope: Scope, guides: list[Guide], found: _Candidates) -> bool:
    """Returns whether what it found can be trusted."""
    segment, name = selection.segment, guides[0].descriptor
    index, anchors = segment.vectors[name], np.concatenate([guide.anchors for guide in guides])

    def centre(distances: NDArray[Any]) -> NDArray[Any]:
        weights = np.array([_slope(guide, own) for guide, own in zip(guides, distances, strict=True)])
        return segment.spaces[name].weighted_centre(anchors, weights, anchors[0])

    distances = index.cell_distances(anchors)
    scores = query.join([guide.likeness(own[None].copy()) for guide, own in zip(guides, distances, strict=True)])
    cells = np.argsort(-scores)[:_SEEDS]
    found.add(index.nearest_in(cells, centre(distances[:, cells]), _NEIGHBOURS // 2, selection.bitmap)[1])
    if len(found.rows):
        distances = Block(segment, found.best(_SEEDS)).vectors(name).distances(anchors)
    found.add(rows := widening.nearest(selection, name, centre(distances), _NEIGHBOURS, scope, is_far=True)[1])
    return found.has_no_need_of(rows[len(rows) // 2 :])


def _slope(guide: Guide, distances: NDArray[Any]) -> float:
    """How fast the log of its likeness rises as some squared distances shrink, on average."""
    step = 1e-3 * float(distances.mean()) + 1e-9
    here, further = (np.log(guide.likeness(distances[None].astype(float) + each) + 1e-30) for each in (0, step))
    return float((here - further).mean() / step)


def _colour_fit(query: AllOf, block: Block) -> Scores | None:
    fits = [fit for leaf in query.children if (fit := leaf.colour_fit(block)) is not None]
    return query.join(fits) if fits else None


def _by_estimates(query: AllOf, selection: Selection, scope: Scope, guides: list[Guide], found: _Candidates) -> None:
    segment, of_cells = selection.segment, {}
    for name in dict.fromkeys(guide.descriptor for guide in guides):
        index, own = segment.vectors[name], (guide for guide in guides if guide.descriptor == name)
        of_cells[name] = query.join([guide.likeness(index.cell_distances(guide.anchors)) for guide in own])
    estimates = np.empty(len(segment), np.float32)
    for _, block in blocks(segment, with_vectors=False):
        total: Any = _colour_fit(query, block)
        for name, scores in of_cells.items():
            of_cell = scores.astype(np.float32).take(segment.vectors[name].cells[block.rows], mode="wrap")
            total = of_cell if total is None else query.combine(total, of_cell, out=of_cell)
        estimates[block.rows] = total if selection.mask is None else np.where(selection.mask[block.rows], total, -1)
    step = 1 + len(segment) // (4 * _SAMPLE)
    sample, wanted = np.sort(estimates[::step]), round(_FIRST_ESTIMATED * scope.share**0.6)
    read = 0
    while read < selection.count:
        cut = max(sample[-1 - wanted // step], 0) if wanted // step < len(sample) else 0
        rows = np.flatnonzero(estimates >= cut)
        estimates[rows] = -1
        found.add(rows)
        if len(rows) and read and found.has_no_need_of(rows):
            return
        read += len(rows)
        wanted = 2 * max(wanted, read)
