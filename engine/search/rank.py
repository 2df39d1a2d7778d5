"""Finds the best rows for a query's parts: by FAISS where a distance leads the way, else by a scan."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.search.fusion import NO_MATCH, Fusion
from pixhound.search.keywords import BEST_GUESS, LearnedKeyword
from pixhound.search.selection import EXACT, Selection
from pixhound.search.shortlist import shortlist
from pixhound.segments.block import Block, blocks
from pixhound.segments.segment import Segment
from pixhound.vectors.index import Neighbours

# How many hits come from approximate search. Deeper pages go on exactly, with whatever it had not returned.
APPROXIMATE_DEPTH = 500
SPARE = 8  # extra neighbours, to see whether a tie runs past the cut
_FEW_ROWS = 1024


class Ranking(NamedTuple):
    """Photos, best first; equals are ordered by id."""

    raw: NDArray[Any]
    ids: NDArray[np.uint32]
    selections: NDArray[np.intp]  # the position of each one's segment in the list of selections
    rows: NDArray[np.intp]

    def pick(self, which: Any) -> "Ranking":
        return Ranking(self.raw[which], self.ids[which], self.selections[which], self.rows[which])


_NOTHING = Ranking(np.empty(0), np.empty(0, np.uint32), np.empty(0, np.intp), np.empty(0, np.intp))
# A segment's neighbours that were already fetched, in a batch with other queries'.
Fetched = dict[Segment, Neighbours]


def rank(fusion: Fusion, selections: list[Selection], count: int, exact: bool, fetched: Fetched) -> Ranking:
    """The best `count` photos. A shorter ranking is always the start of a longer one."""
    if exact or not any(_is_approximate(fusion, selection) for selection in selections):
        return _merged(fusion, selections, count, True, fetched)
    head = _merged(fusion, selections, min(count, APPROXIMATE_DEPTH), False, fetched)
    if len(head.ids) == count:
        return head
    rest = _merged(fusion, selections, count + len(head.ids), True, {})
    return _joined([head, rest.pick(~np.isin(rest.ids, head.ids))]).pick(slice(count))


def _joined(rankings: list[Ranking]) -> Ranking:
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))


def _is_approximate(fusion: Fusion, selection: Selection) -> bool:
    return selection.segment.has_cells and not selection.is_narrow and bool(fusion.descriptors)


def _merged(fusion: Fusion, selections: list[Selection], count: int, exact: bool, fetched: Fetched) -> Ranking:
    best = _NOTHING
    for position, selection in enumerate(selections):
        to_beat = best.raw[-1] if len(best.raw) == count else NO_MATCH
        rows, raw = _candidates(fusion, selection, count, exact, to_beat, fetched.get(selection.segment))
        found = Ranking(raw, selection.segment.ids[rows], np.array([position]).repeat(len(rows)), rows)
        found = _joined([best, found]) if len(best.ids) else found
        order = np.lexsort((found.ids, -found.raw))[:count]
        best = found.pick(order if len(order) and found.raw[order[-1]] >= 0 else order[found.raw[order] >= 0])
    return best


def _candidates(
    fusion: Fusion, selection: Selection, count: int, exact: bool, to_beat: float, fetched: Neighbours | None
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Rows that include the selection's best `count`, with their raw scores."""
    only = fusion.parts[0] if len(fusion.parts) == 1 else None
    by_distance, approximate = bool(only and only.by_distance), not exact and _is_approximate(fusion, selection)
    if (rows := _plain_candidates(fusion, selection, count, to_beat, by_distance)) is not None:
        return _best(rows, fusion.raw(Block(selection.segment, rows)), count)
    if by_distance and (found := _nearest(fusion, selection, count, approximate, fetched)):
        return found
    return _best(*shortlist(fusion, selection), count) if approximate else _scan(fusion, selection, count)


def _plain_candidates(
    fusion: Fusion, selection: Selection, count: int, to_beat: float, by_distance: bool
) -> NDArray[np.intp] | None:
    """Rows that are sure to include the best, if they can be named without a search."""
    if not fusion.parts:
        return selection.rows[:count]
    only, *others = fusion.parts
    if not others and isinstance(only, LearnedKeyword) and only.links_come_first:
        linked = selection.among(only.favourites(selection.segment))[:count]
        if len(linked) == count or to_beat > BEST_GUESS or only.term.tagged:
            return linked
    return selection.rows if selection.is_narrow and (selection.count <= _FEW_ROWS or not by_distance) else None


def _nearest(
    fusion: Fusion, selection: Selection, count: int, approximate: bool, fetched: Neighbours | None
) -> tuple[NDArray[np.intp], NDArray[Any]] | None:
    """FAISS's neighbours. It orders ties as it likes, so fetch more until none runs past the cut.

    An exact search gives up when a scan would be quicker. An approximate one must not, or pages would disagree.
    """
    part, wanted = fusion.parts[0], count + SPARE
    assert part.descriptor
    while approximate or wanted <= max(selection.count // 8, 64):
        effort = part.effort if approximate else EXACT
        distances, rows = fetched or selection.nearest(part.descriptor, part.anchors[0], wanted, effort)
        if selection.segment.vectors[part.descriptor].exact_distances:
            raw = fusion.of_scores([part.likeness(distances[None])])
        else:
            raw = fusion.raw(Block(selection.segment, rows))
        if len(rows) < wanted or raw[-1] < raw[count - 1] - 1e-6 * raw[0]:
            return rows, raw
        wanted, fetched = 4 * wanted, None
    return None


def _scan(fusion: Fusion, selection: Selection, count: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Score every row, in blocks that stay in the processor's cache."""
    rows, raw = _NOTHING.rows, _NOTHING.raw
    for start, block in blocks(selection.segment, with_vectors=bool(fusion.descriptors)):
        scores = fusion.raw(block)
        if selection.mask is not None:
            scores = np.where(selection.mask[block.rows], scores, NO_MATCH)
        # A later row has a later id, so it must do better than the last one kept, not just as well.
        better = (scores > raw.min() if len(raw) == count else scores >= _cut(scores, count)).nonzero()[0]
        if not start:
            rows, raw = _best(better, scores[better], count)
        elif len(better):
            rows, raw = _best(np.concatenate([rows, better + start]), np.concatenate([raw, scores[better]]), count)
    return rows, raw


def _cut(scores: NDArray[Any], count: int) -> Any:
    """A score that at least `count` rows reach: deal them into piles, and rank only the best of each pile."""
    piles = 16 * count
    if len(scores) < 2 * piles:
        return 0
    return max(np.sort(scores[: len(scores) // piles * piles].reshape(-1, piles).max(axis=0))[-count], 0)


def _best(rows: NDArray[np.intp], raw: NDArray[Any], count: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The `count` highest, in the order given; of equals, the earlier."""
    if len(raw) <= count:
        return rows, raw
    cut = np.sort(raw)[-count]  # np.partition is slow on many equal values
    keep = raw > cut
    keep[(raw == cut).nonzero()[0][: count - np.count_nonzero(keep)]] = True
    return rows[keep], raw[keep]
