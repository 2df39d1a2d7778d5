"""Finds a query's best rows. For each segment, `_best_in` chooses between named candidates, FAISS and a scan."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.search import widening
from pixhound.search.logic import NO_MATCH, AllOf
from pixhound.search.scorer import NO_ROWS, Guide, RowList, Scores
from pixhound.search.selection import Selection
from pixhound.search.shortlist import shortlist
from pixhound.search.widening import WITNESSES, Scope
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
    """What the earlier segments have found spares the later ones most of their work."""
    best, total = _NOTHING, sum(selection.count for selection in selections)
    kept = count if exact or len(selections) == 1 else max(count, WITNESSES)
    for position, selection in enumerate(selections):
        to_beat = best.raw[-1] if len(best.raw) == kept else NO_MATCH
        scope = Scope(selection.count / total, best.raw[WITNESSES - 1] if len(best.raw) >= WITNESSES else NO_MATCH)
        scored = _best_in(query, selection, kept, None if exact else scope, to_beat, fetched.get(selection.segment))
        found = Ranking.of(selections, position, *scored)
        found = Ranking.joined([best, found]) if len(best.ids) else found
        order = np.lexsort((found.ids, -found.raw))[:kept]
        best = found.pick(order if len(order) and found.raw[order[-1]] >= 0 else order[found.raw[order] >= 0])
    return best if kept == count else best.pick(slice(count))


def _best_in(
    query: AllOf,
    selection: Selection,
    count: int,
    scope: Scope | None,
    to_beat: float = NO_MATCH,
    fetched: Neighbours | None = None,
) -> Scored:
    """Rows that include the selection's best `count`: surely, or with a `scope` probably."""
    if query.filters:
        query, selection = query.unfiltered, selection.narrowed(query.filters)
    if (rows := query.sure_candidates(selection, count, to_beat)) is not None:
        return _score(query, selection, rows, count)
    guide = query.guide if query.guide and query.guide.decides else None
    if selection.is_narrow and (selection.count <= _FEW_ROWS or not guide):
        return _score(query, selection, selection.rows, count)
    scope = scope if _can_approximate(query, selection) else None
    if guide and (found := _nearest(query, guide, selection, count, scope, fetched)):
        return found
    if scope is None or (branches := query.branches()) is None:
        return _scan(query, selection, count)
    if branches != [query.terms]:
        # Whatever is best under an `or` is best in one of its branches. Pages agree if the depth is fixed, or if each
        # branch has one leaf, since it then orders its photos as the whole does.
        is_plain = len(query.children) == 1 and all(len(type(query)(each).children) <= 1 for each in branches)
        depth, scope = count if is_plain else APPROXIMATE_DEPTH, Scope(scope.share)
        each = [_best_in(type(query)(leaves), selection, depth, scope)[0] for leaves in branches]
        return _score(query, selection, np.unique(np.concatenate(each)), count)
    if any(leaf.guide for leaf in query.children):
        return highest(*shortlist(query, selection, scope), count)
    return _scan(query, selection, count)


def _score(query: AllOf, selection: Selection, rows: RowList, count: int) -> Scored:
    return highest(rows, query.raw(Block(selection.segment, rows)), count)


def _nearest(
    query: AllOf, guide: Guide, selection: Selection, count: int, scope: Scope | None, fetched: Neighbours | None
) -> Scored | None:
    """FAISS's neighbours. It orders ties as it likes, so fetch more until none runs past the cut.

    An exact search gives up when a scan would be quicker. An approximate one must not, or pages would disagree.
    """
    wanted, name, point = count + EXTRA_NEIGHBOURS, guide.descriptor, guide.anchors[0]
    most = max(selection.having(guide.descriptor).count // 8, 64)

    def scores(distances: NDArray[Any]) -> Scores:
        return query.raw_from([guide.likeness(distances[None].copy())])

    while scope or wanted <= most:
        if scope:
            distances, rows = widening.nearest(selection, name, point, wanted, scope, guide.is_far, scores)
        else:
            distances, rows = fetched or selection.nearest(name, point, wanted)
        if len(rows) < count and not scope and guide.descriptor in selection.segment.lacking:
            break  # photos with no vector come next, and only a scan finds them
        if selection.segment.vectors[guide.descriptor].exact_distances:
            raw = scores(distances)
        else:
            raw = query.raw(Block(selection.segment, rows))
        if len(rows) < wanted or raw[-1] < raw[count - 1] - 1e-6 * raw[0]:
            return rows, raw
        wanted, fetched = 8 * len(rows), None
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
