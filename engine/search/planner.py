"""Finds a query's best rows. For each segment, `_best_in` chooses between named candidates, FAISS and a scan."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.search.logic import NO_MATCH, AllOf
from pixhound.search.scorer import NO_ROWS, Guide, RowList, Scores
from pixhound.search.selection import EXACT, Selection
from pixhound.search.shortlist import shortlist
from pixhound.segments.block import Block, blocks
from pixhound.segments.segment import Segment
from pixhound.vectors.index import Neighbours

# How many hits come from approximate search, which is more pages than people look at. Deeper pages go on exactly,
# with whatever it had not returned.
APPROXIMATE_DEPTH = 500
EXTRA_NEIGHBOURS = 8  # to see whether a tie runs past the cut
_FEW_ROWS = 1024  # so few are scored directly, since setting FAISS up for them has a fixed cost

Scored = tuple[RowList, Scores]  # rows, with their raw scores
Fetched = dict[Segment, Neighbours]  # neighbours that were found already, in a batch with other queries'


class Ranking(NamedTuple):
    """Photos, best first; equals are ordered by id."""

    raw: Scores
    ids: NDArray[np.uint32]
    selections: NDArray[np.intp]  # the position of each one's segment in the list of selections
    rows: RowList

    @classmethod
    def of(cls, selections: list[Selection], position: int, rows: RowList, raw: Scores) -> "Ranking":
        return cls(raw, selections[position].segment.ids[rows], np.array([position]).repeat(len(rows)), rows)

    @classmethod
    def joined(cls, rankings: list["Ranking"]) -> "Ranking":
        return cls(*map(np.concatenate, zip(*rankings, strict=True)))

    def pick(self, which: Any) -> "Ranking":
        return Ranking(self.raw[which], self.ids[which], self.selections[which], self.rows[which])


_NOTHING = Ranking(np.empty(0), np.empty(0, np.uint32), NO_ROWS, NO_ROWS)


def rank(query: AllOf, selections: list[Selection], count: int, exact: bool, fetched: Fetched) -> Ranking:
    """The best `count` photos. A shorter ranking is always the start of a longer one."""
    if exact or not any(_can_approximate(query, selection) for selection in selections):
        return _best_of_all(query, selections, count, True, fetched)
    head = _best_of_all(query, selections, min(count, APPROXIMATE_DEPTH), False, fetched)
    if len(head.ids) == count:
        return head
    rest = _best_of_all(query, selections, count + len(head.ids), True, {})
    return Ranking.joined([head, rest.pick(~np.isin(rest.ids, head.ids))]).pick(slice(count))


def _can_approximate(query: AllOf, selection: Selection) -> bool:
    indexes = [selection.segment.vectors[name] for name in query.descriptors]
    return bool(indexes) and all(index.approximate for index in indexes) and not selection.is_narrow


def _best_of_all(query: AllOf, selections: list[Selection], count: int, exact: bool, fetched: Fetched) -> Ranking:
    best = _NOTHING
    for position, selection in enumerate(selections):
        to_beat = best.raw[-1] if len(best.raw) == count else NO_MATCH
        scored = _best_in(query, selection, count, exact, to_beat, fetched.get(selection.segment))
        found = Ranking.of(selections, position, *scored)
        found = Ranking.joined([best, found]) if len(best.ids) else found
        order = np.lexsort((found.ids, -found.raw))[:count]
        best = found.pick(order if len(order) and found.raw[order[-1]] >= 0 else order[found.raw[order] >= 0])
    return best


def _best_in(
    query: AllOf, selection: Selection, count: int, exact: bool, to_beat: float, fetched: Neighbours | None = None
) -> Scored:
    """Rows that include the selection's best `count`."""
    if query.filters:
        query, selection = query.unfiltered, selection.narrowed(query.filters)
    if (rows := query.sure_candidates(selection, count, to_beat)) is not None:
        return _score(query, selection, rows, count)
    guide = query.guide if query.guide and query.guide.decides else None
    if selection.is_narrow and (selection.count <= _FEW_ROWS or not guide):
        return _score(query, selection, selection.rows, count)
    approximate = not exact and _can_approximate(query, selection)
    if guide and (found := _nearest(query, guide, selection, count, approximate, fetched)):
        return found
    branches = query.branches() if approximate else None
    if branches and branches != [query.terms]:
        # Whatever is best under an `or` is best in one of its branches. The depth is fixed, so that pages agree.
        each = [_best_in(type(query)(leaves), selection, APPROXIMATE_DEPTH, False, NO_MATCH)[0] for leaves in branches]
        return _score(query, selection, np.unique(np.concatenate(each)), count)
    if branches and any(leaf.guide for leaf in query.children):
        return highest(*shortlist(query, selection), count)
    return _scan(query, selection, count)


def _score(query: AllOf, selection: Selection, rows: RowList, count: int) -> Scored:
    return highest(rows, query.raw(Block(selection.segment, rows)), count)


def _nearest(
    query: AllOf, guide: Guide, selection: Selection, count: int, approximate: bool, fetched: Neighbours | None
) -> Scored | None:
    """FAISS's neighbours. It orders ties as it likes, so fetch more until none runs past the cut.

    An exact search gives up when a scan would be quicker. An approximate one must not, or pages would disagree.
    """
    wanted, effort = count + EXTRA_NEIGHBOURS, guide.effort if approximate else EXACT
    most = max(selection.having(guide.descriptor).count // 8, 64)
    while approximate or wanted <= most:
        distances, rows = fetched or selection.nearest(guide.descriptor, guide.anchors[0], wanted, effort)
        if len(rows) < count and not approximate and guide.descriptor in selection.segment.lacking:
            break  # photos with no vector come next, and only a scan finds them
        if selection.segment.vectors[guide.descriptor].exact_distances:
            raw = query.raw_from([guide.likeness(distances[None])])
        else:
            raw = query.raw(Block(selection.segment, rows))
        if len(rows) < wanted or raw[-1] < raw[count - 1] - 1e-6 * raw[0]:
            return rows, raw
        wanted, fetched = 4 * wanted, None
    return None


def scanned(query: AllOf, selection: Selection) -> Iterator[tuple[int, Scores]]:
    """The raw scores of all a segment's rows, a block at a time, each with its first row."""
    for start, block in blocks(selection.segment, with_vectors=bool(query.descriptors)):
        raw = query.raw(block)
        yield start, raw if selection.mask is None else np.where(selection.mask[block.rows], raw, NO_MATCH)


def _scan(query: AllOf, selection: Selection, count: int) -> Scored:
    rows, raw = NO_ROWS, _NOTHING.raw
    for start, scores in scanned(query, selection):
        # A later row has a later id, so it must do better than the last one kept, not just as well.
        better = (scores > raw.min() if len(raw) == count else scores >= _lower_bound(scores, count)).nonzero()[0]
        if not start:
            rows, raw = highest(better, scores[better], count)
        elif len(better):
            rows, raw = highest(np.concatenate([rows, better + start]), np.concatenate([raw, scores[better]]), count)
    return rows, raw


def _lower_bound(scores: Scores, count: int) -> Any:
    """A score that at least `count` rows reach: deal them into piles, and rank only the best of each pile."""
    piles = 16 * count  # enough that two of the best rows seldom share one
    if len(scores) < 2 * piles:
        return 0
    return max(np.sort(scores[: len(scores) // piles * piles].reshape(-1, piles).max(axis=0))[-count], 0)


def highest(rows: RowList, values: NDArray[Any], count: int) -> tuple[RowList, NDArray[Any]]:
    """The `count` rows with the highest values, in the order given; of equals, the earlier."""
    if len(values) <= count:
        return rows, values
    cut = np.sort(values)[-count]  # np.partition is slow on many equal values
    keep = values > cut
    keep[(values == cut).nonzero()[0][: count - np.count_nonzero(keep)]] = True
    return rows[keep], values[keep]
