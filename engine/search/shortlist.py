"""In a very large segment, the candidates worth scoring for a query that no single distance orders.

There are two ways to them. Near the best photos, the log of a score that is made of a few distances is close to a
weighted sum of their squares, and FAISS can find the best photos by such a sum. That is quick, but it knows nothing of
colours, and is not always to be trusted. Otherwise every photo gets an estimate, from its colours and its cell, and
photos are scored in that order until the search is settled. If it never is, that ends as a scan.
"""

from collections.abc import Iterator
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
_WORTH_CLIMBING = 0.5  # of the raw score of the other seeds
_SAME_DIRECTION = 0.95  # seeds whose gradients have this cosine share a search
_NEIGHBOURS, _MOST_DIRECTIONS = 600, 8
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
    for guide in (guide for guide in guides if guide.decides and not guide.is_far):
        # An example's copies score far above their cell, which no estimate or slope foresees.
        index, point = segment.vectors[guide.descriptor], guide.anchors[0]
        found.add(index.nearest_in(index.nearest_cells(point, _SEEDS), point, _NEIGHBOURS // 2, selection.bitmap)[1])
    sample = Block(segment, np.arange(0, len(segment), 1 + len(segment) // _SAMPLE))
    fit = _colour_fit(query, sample)
    is_quick = len({guide.descriptor for guide in guides}) == 1 and (fit is None or fit.mean() >= _COMMON * fit.max())
    # A term beside its own negation is best part of the way to a point, where no sum of distances peaks.
    is_quick &= len({guide.anchors.tobytes() for guide in guides}) == len(guides)
    if not (is_quick and _Ascent(query, selection, guides, found).climb(scope)):
        _by_estimates(query, selection, scope, guides, found)
    order = np.argsort(found.rows)
    return found.rows[order], found.raw[order]


class _Ascent:
    """Follows a query's score uphill, in the one descriptor that its guides share."""

    def __init__(self, query: AllOf, selection: Selection, guides: list[Guide], found: _Candidates) -> None:
        self._query, self._selection, self._guides, self._found = query, selection, guides, found
        self._name, self._anchors = guides[0].descriptor, np.concatenate([guide.anchors for guide in guides])
        self._index = selection.segment.vectors[self._name]
        self._splits = np.cumsum([len(guide.anchors) for guide in guides])[:-1]

    def _centres(self, distances: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """From the distances (anchors, seeds): a point for each direction in which the seeds lead uphill."""
        slopes = np.concatenate(list(map(_slopes, self._guides, np.split(distances, self._splits))))
        space = self._selection.segment.spaces[self._name]
        for group in _by_direction(slopes.T @ self._anchors):
            yield space.weighted_centre(self._anchors, slopes[:, group].sum(axis=1), self._anchors[0])

    def _seeds(self) -> RowList:
        """The best photos of the best cells; and of those best for each guide alone, which may be a peak of its own."""
        distances, found, seeds = self._index.cell_distances(self._anchors), self._found, []
        each = [
            guide.likeness(own.copy())
            for guide, own in zip(self._guides, np.split(distances, self._splits), strict=True)
        ]
        for scores in [*each * (len(each) > 1), self._query.join([own.copy() for own in each])]:
            cells, before = np.argsort(-scores)[:_SEEDS], len(found.rows)
            point = next(self._centres(distances[:, cells]))
            found.add(self._index.nearest_in(cells, point, _NEIGHBOURS // 4, self._selection.bitmap)[1])
            seeds += (before + np.argsort(-found.raw[before:])[:1]).tolist()
        least = _WORTH_CLIMBING * np.sort(found.raw)[-_SEEDS:][:1]
        return np.concatenate([found.best(_SEEDS), found.rows[seeds][found.raw[seeds] >= least]])

    def climb(self, scope: Scope) -> bool:
        """Searches in each direction in which the best photos lead, until they lead in no new one.

        Returns whether what it found can be trusted.
        """
        seeds, searched, early, late = self._seeds(), list[NDArray[Any]](), list[RowList](), list[RowList]()
        if len(seeds) < _SEEDS:
            return False
        while True:
            distances = Block(self._selection.segment, seeds).vectors(self._name).distances(self._anchors)
            points = [
                each for each in self._centres(distances) if _cosines(each, searched).max(initial=0) < _SAME_DIRECTION
            ]
            if not points:
                return bool(late) and self._found.has_no_need_of(
                    np.setdiff1d(np.concatenate(late), np.concatenate(early))
                )
            if len(searched := searched + points) > _MOST_DIRECTIONS:
                return False
            for point in points:
                rows = widening.nearest(self._selection, self._name, point, _NEIGHBOURS, scope, is_far=True)[1]
                self._found.add(rows)
                early.append(rows[: len(rows) // 2])
                late.append(rows[len(rows) // 2 :])
            seeds = self._found.best(WITNESSES)


def _cosines(point: NDArray[Any], others: Any) -> NDArray[Any]:
    others = np.reshape(others, (-1, len(point)))
    return np.asarray(others @ point / (np.linalg.norm(others, axis=1) * np.linalg.norm(point) + 1e-300))


def _slopes(guide: Guide, distances: NDArray[Any]) -> NDArray[np.float64]:
    """How fast the log likeness rises as each seed nears each anchor, by finite differences: (anchors, seeds)."""
    anchors, count = distances.shape
    step = 1e-3 * float(np.abs(distances).mean()) + 1e-9
    nudged = distances[:, None] + step * np.eye(anchors, anchors + 1)[..., None]  # the last copy stays as it is
    logs = np.log(guide.likeness(nudged.reshape(anchors, -1)) + 1e-30).reshape(anchors + 1, count)
    return np.asarray((logs[-1] - logs[:-1]) / step)


def _by_direction(gradients: NDArray[Any]) -> list[RowList]:
    """Their positions, in groups that point the same way."""
    ungrouped, groups = np.arange(len(gradients)), []
    while len(ungrouped):
        joins = _cosines(gradients[ungrouped[0]], gradients[ungrouped]) > _SAME_DIRECTION
        joins[0] = True
        groups.append(ungrouped[joins])
        ungrouped = ungrouped[~joins]
    return groups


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
