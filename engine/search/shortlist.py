"""In a very large segment, the few thousand candidates worth scoring for a query that no single distance orders.

The first candidates come from the centroids of the index's cells. Near the best of those, the log of the score is close
to a weighted sum of squared distances to the query's anchors, and FAISS can find the best photos by such a sum.

The constants trade recall for time. To derive one, vary it and run `bench scale`: take the cheapest value that keeps
the recall of the compound queries there.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.search.logic import AllOf
from pixhound.search.scorer import Guide, RowList, Scores
from pixhound.search.selection import Selection
from pixhound.segments.block import Block, blocks
from pixhound.vectors.index import Vectors

_MOST_LIKELY = 6000  # candidates that each leaf may name itself
_MOST_ESTIMATED = 4500  # candidates chosen by their estimated scores
_SEEDS = 12  # the best centroids, and then the best photos, from which a search starts
_NEIGHBOURS = 900  # fetched in each round
_FIRST_EFFORT, _SECOND_EFFORT = 1.7, 3
_TOWARDS_A_WORD = 1.8  # times the effort, since a word lies far from all photos
_SAME_DIRECTION, _MOST_DIRECTIONS = 0.9, 6  # seeds whose gradients have this cosine share a search
# Of how common the query's colours are. Above the one, enough of the nearest photos have them; below the other, few.
_COMMON, _SCARCE = 0.7, 0.4
_SAMPLE = 4096  # rows, from which that is judged


def shortlist(query: AllOf, selection: Selection) -> tuple[RowList, Scores]:
    """For a query that joins only leaves: ascending rows with their raw scores, the same for any limit."""
    segment, guides = selection.segment, [guide for leaf in query.children if (guide := leaf.guide)]
    descriptors = dict.fromkeys(guide.descriptor for guide in guides)
    ascents = [_Ascent(query, selection, [each for each in guides if each.descriptor == name]) for name in descriptors]
    candidates = [selection.among(leaf.likely_candidates(segment))[:_MOST_LIKELY] for leaf in query.children]
    sample = Block(segment, np.arange(0, len(segment), 1 + len(segment) // _SAMPLE))
    fit = _colour_fit(query, sample)
    # A second descriptor is like a scarce colour: the neighbours in one space need not be near in the other.
    commonness = (1 if fit is None else fit.mean() / (fit.max() + 1e-9)) / len(ascents)
    if commonness >= _COMMON:
        candidates += ascents[0].from_centroids()
    else:
        candidates.append(_best_estimates(query, selection, ascents, sample, fit))
    rows = _distinct(np.concatenate(candidates))
    rows = rows if len(rows) else selection.rows[:_SEEDS]
    raw = query.raw(Block(segment, rows))
    if commonness < _SCARCE:
        return rows, raw
    seeds = Block(segment, rows[_best_positions(raw)])
    effort = _SECOND_EFFORT * commonness**2  # the scarcer the colours, the fewer neighbours will be of any use
    neighbours = [each for ascent in ascents for each in ascent.search(seeds.vectors(ascent.descriptor), effort)]
    more = _distinct(np.concatenate(neighbours))
    more = more[rows.take(rows.searchsorted(more), mode="clip") != more]
    rows, raw = np.concatenate([rows, more]), np.concatenate([raw, query.raw(Block(segment, more))])
    order = np.argsort(rows, kind="stable")
    return rows[order], raw[order]


def _distinct(rows: RowList) -> RowList:
    rows.sort()
    return np.asarray(rows[np.diff(rows, prepend=-1) > 0])


def _best_positions(values: NDArray[Any]) -> RowList:
    """Those of the seeds, best first."""
    some = np.flatnonzero(values >= np.sort(values)[-_SEEDS:][0])
    return np.asarray(some[np.argsort(-values[some], kind="stable")[:_SEEDS]])


class _Ascent:
    """Follows uphill the part of a query's score that depends on one descriptor."""

    def __init__(self, query: AllOf, selection: Selection, guides: list[Guide]) -> None:
        self.descriptor, self._selection, self._guides = guides[0].descriptor, selection, guides
        self._centroids = selection.segment.vectors[self.descriptor].centroids
        self.cell_scores = query.join([guide.likeness(self._centroids.distances(guide.anchors)) for guide in guides])

    def from_centroids(self) -> Iterator[RowList]:
        return self.search(Vectors.of(self._centroids.values[_best_positions(self.cell_scores)]), _FIRST_EFFORT)

    def search(self, seeds: Vectors, effort: float) -> Iterator[RowList]:
        """One FAISS search for each direction in which the seeds' gradients lead. They share the effort."""
        space, guides, count = self._selection.segment.spaces[self.descriptor], self._guides, len(seeds.values)
        effort *= _TOWARDS_A_WORD if any(guide.effort > 1 for guide in guides) else 1
        slopes = [_slopes(guide, seeds) for guide in guides]
        weights, anchors = np.concatenate(slopes), np.concatenate([guide.anchors for guide in guides])
        # Only a guide with several anchors can have several peaks.
        gradients = [own.T @ guide.anchors for guide, own in zip(guides, slopes, strict=True) if len(own) > 1]
        for group in _by_direction(np.sum(gradients, axis=0))[:_MOST_DIRECTIONS] if gradients else [np.arange(count)]:
            point = space.weighted_centre(anchors, weights[:, group].sum(axis=1), seeds.values[group[0]])
            share = len(group) / count
            yield self._selection.nearest(self.descriptor, point, round(_NEIGHBOURS * share**0.5), effort * share)[1]


def _slopes(guide: Guide, seeds: Vectors) -> NDArray[np.float64]:
    """How fast the log likeness rises as each seed nears each anchor, by finite differences: (anchors, seeds)."""
    distances = seeds.distances(guide.anchors).astype(np.float64)
    anchors, count = distances.shape
    step = 1e-3 * distances.mean() + 1e-9
    nudged = distances[:, None] + step * np.eye(anchors, anchors + 1)[..., None]  # the last copy stays as it is
    logs = np.log(guide.likeness(nudged.reshape(anchors, -1)) + 1e-30).reshape(anchors + 1, count)
    return np.asarray((logs[-1] - logs[:-1]) / step)


def _by_direction(gradients: NDArray[Any]) -> list[RowList]:
    """Their positions, in groups that point the same way."""
    directions = gradients / (np.linalg.norm(gradients, axis=1, keepdims=True) + 1e-300)
    alike, ungrouped, groups = directions @ directions.T > _SAME_DIRECTION, np.arange(len(directions)), []
    np.fill_diagonal(alike, True)
    while len(ungrouped):
        joins = alike[ungrouped[0], ungrouped]
        groups.append(ungrouped[joins])
        ungrouped = ungrouped[~joins]
    return groups


def _colour_fit(query: AllOf, block: Block) -> Scores | None:
    fits = [fit for leaf in query.children if (fit := leaf.colour_fit(block)) is not None]
    return query.join(fits) if fits else None


def _best_estimates(
    query: AllOf, selection: Selection, ascents: list[_Ascent], sample: Block, fit: Scores | None
) -> RowList:
    """With scarce colours, winners can lie anywhere. Estimate each photo by its own colours and its cell's centroid."""
    segment = selection.segment

    def estimates(block: Block, total: Any) -> Scores:
        for ascent in ascents:
            of_cell = ascent.cell_scores.take(segment.vectors[ascent.descriptor].cells[block.rows], mode="wrap")
            total = of_cell if total is None else query.combine(total, of_cell, out=total)
        return np.asarray(total if selection.mask is None else total * selection.mask[block.rows])

    sampled = np.sort(estimates(sample, fit))
    # Equal estimates at the top must not shut each other out.
    cut = min(sampled[-1 - _MOST_ESTIMATED * len(sample) // len(segment) :][0], np.nextafter(sampled[-1], 0))
    whole = blocks(segment, with_vectors=False)
    return np.concatenate([(estimates(each, _colour_fit(query, each)) > cut).nonzero()[0] + at for at, each in whole])
