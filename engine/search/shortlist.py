"""In a very large segment, the few thousand photos worth scoring for a query that no single distance orders.

A first guess comes from the centres of the index's cells. Near the best photos of that guess, the score is close to a
weighted sum of the distances to the query's anchors, and FAISS can find the best photos by such a sum.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.search.fusion import Fusion
from pixhound.search.parts import Part
from pixhound.search.selection import Selection
from pixhound.segments.block import Block, blocks
from pixhound.vectors.index import Vectors

_MOST_FAVOURITES = 6000
_PROMISING = 4500
_SEEDS = 12  # the best cells, and then the best photos, from which a search starts
_NEIGHBOURS = 900  # fetched in each round
_FIRST_EFFORT, _SECOND_EFFORT = 1.7, 3
_TOWARDS_A_WORD = 1.8  # times the effort, since a word lies far from all photos
_SAME_WAY = 0.9  # a cosine
_MOST_WAYS = 6
# The colours' mean fit over their best. Above the one, enough of the nearest photos have them; below the other, few.
_PLENTY, _SCARCE = 0.7, 0.4
_SAMPLE = 4096


def shortlist(fusion: Fusion, selection: Selection) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Ascending rows with their raw scores, the same for any limit."""
    segment = selection.segment
    guides = [_Guide(fusion, selection, descriptor) for descriptor in fusion.descriptors]
    found = [selection.among(part.favourites(segment))[:_MOST_FAVOURITES] for part in fusion.parts]
    sample = Block(segment, np.arange(0, len(segment), 1 + len(segment) // _SAMPLE))
    fit = _colour_fit(fusion, sample)
    plenty = (1 if fit is None else fit.mean() / (fit.max() + 1e-9)) / len(guides)
    if plenty >= _PLENTY:
        found += guides[0].from_centres()
    else:
        found.append(_promising(fusion, selection, guides, sample, fit))
    rows = _distinct(np.concatenate(found))
    rows = rows if len(rows) else selection.rows[:_SEEDS]
    raw = fusion.raw(Block(segment, rows))
    if plenty < _SCARCE:
        return rows, raw
    best = Block(segment, rows[_highest(raw)])
    effort = _SECOND_EFFORT * plenty**2
    ways = [each for guide in guides for each in guide.search(best.vectors(guide.descriptor), effort)]
    more = _distinct(np.concatenate(ways))
    more = more[rows.take(rows.searchsorted(more), mode="clip") != more]
    rows, raw = np.concatenate([rows, more]), np.concatenate([raw, fusion.raw(Block(segment, more))])
    order = np.argsort(rows, kind="stable")
    return rows[order], raw[order]


def _distinct(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    rows.sort()
    return np.asarray(rows[np.diff(rows, prepend=-1) > 0])


def _highest(values: NDArray[Any]) -> NDArray[np.intp]:
    """The positions of the seeds, best first."""
    some = np.flatnonzero(values >= np.sort(values)[-_SEEDS:][0])
    return np.asarray(some[np.argsort(-values[some], kind="stable")[:_SEEDS]])


class _Guide:
    """The parts of a query that compare one descriptor's vectors."""

    def __init__(self, fusion: Fusion, selection: Selection, descriptor: str) -> None:
        self.descriptor, self._selection = descriptor, selection
        self._parts = [part for part in fusion.parts if part.descriptor == descriptor]
        self._centres = selection.segment.vectors[descriptor].centres
        self.of_cells = fusion.join([part.likeness(self._centres.distances(part.anchors)) for part in self._parts])

    def from_centres(self) -> Iterator[NDArray[np.intp]]:
        return self.search(Vectors.of(self._centres.values[_highest(self.of_cells)]), _FIRST_EFFORT)

    def search(self, seeds: Vectors, effort: float) -> Iterator[NDArray[np.intp]]:
        """Follow the score uphill from the seeds, sharing the effort among the ways that they lead."""
        space = self._selection.segment.spaces[self.descriptor]
        effort *= _TOWARDS_A_WORD if any(part.effort > 1 for part in self._parts) else 1
        each = [_pulls(part, seeds) for part in self._parts]
        pulls, anchors = np.concatenate(each), np.concatenate([part.anchors for part in self._parts])
        # Only a part with several anchors can have several summits.
        ways = [own.T @ part.anchors for part, own in zip(self._parts, each, strict=True) if len(own) > 1]
        for group in _alike(np.sum(ways, axis=0))[:_MOST_WAYS] if ways else [np.arange(len(seeds.values))]:
            lead = space.balance(anchors, pulls[:, group].sum(axis=1), seeds.values[group[0]])
            share = len(group) / len(seeds.values)
            yield self._selection.nearest(self.descriptor, lead, round(_NEIGHBOURS * share**0.5), effort * share)[1]


def _pulls(part: Part, seeds: Vectors) -> NDArray[np.float64]:
    """How fast the log of a part's likeness rises as each seed nears each anchor: (anchors, seeds)."""
    distances = seeds.distances(part.anchors).astype(np.float64)
    anchors, count = distances.shape
    step = 1e-3 * distances.mean() + 1e-9
    nudged = distances[:, None] + step * np.eye(anchors, anchors + 1)[..., None]
    logs = np.log(part.likeness(nudged.reshape(anchors, -1)) + 1e-30).reshape(anchors + 1, count)
    return np.asarray((logs[-1] - logs[:-1]) / step)


def _alike(directions: NDArray[Any]) -> list[NDArray[np.intp]]:
    """The positions, in groups that point the same way."""
    directions = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300)
    near, left, groups = directions @ directions.T > _SAME_WAY, np.arange(len(directions)), []
    np.fill_diagonal(near, True)
    while len(left):
        groups.append(left[joins := near[left[0], left]])
        left = left[~joins]
    return groups


def _colour_fit(fusion: Fusion, block: Block) -> NDArray[Any] | None:
    fits = [part.colour_fit(block) for part in fusion.parts if part.has_colour]
    return fusion.join(fits) if fits else None


def _promising(
    fusion: Fusion, selection: Selection, guides: list[_Guide], sample: Block, fit: NDArray[Any] | None
) -> NDArray[np.intp]:
    """With scarce colours, winners can lie anywhere. Estimate every photo by its own colours and its cell's centre."""
    segment, combine = selection.segment, np.multiply if fusion.geometric else np.add

    def estimates(block: Block, total: Any) -> NDArray[Any]:
        for guide in guides:
            own = guide.of_cells.take(segment.arrays[f"{guide.descriptor}.cells"][block.rows], mode="wrap")
            total = own if total is None else combine(total, own, out=total)
        return np.asarray(total if selection.mask is None else total * selection.mask[block.rows])

    sampled = np.sort(estimates(sample, fit))
    # Equal estimates at the top must not shut each other out.
    cut = min(sampled[-1 - _PROMISING * len(sample) // len(segment) :][0], np.nextafter(sampled[-1], 0))
    whole = blocks(segment, with_vectors=False)
    return np.concatenate([(estimates(each, _colour_fit(fusion, each)) > cut).nonzero()[0] + at for at, each in whole])
