"""Orders a query's likely hits by a field."""

import numpy as np

from pixhound.search.logic import AllOf
from pixhound.search.planner import Ranking, highest, scanned
from pixhound.search.scorer import RowList, Scores
from pixhound.search.selection import Selection
from pixhound.segments.block import Block
from pixhound.segments.columns import NumberColumn, TextColumn

_FIRST_TRY = 200  # times the hits that are wanted
_SAMPLE = 2000  # rows


def sort_by(
    field: str, descending: bool, query: AllOf, selections: list[Selection], count: int, least: float
) -> Ranking:
    """The first `count` photos. Those that lack the field come last either way, and equals are ordered by id."""
    sign, parts, keys, lacking = 1 if descending else -1, [], [], []
    for position, selection in enumerate(selections):
        column = selection.segment.fields[field]
        rows, raw = _first_likely(query, selection, column, sign, count, least)
        kept, order = highest(np.arange(len(rows)), _order(column, sign, rows), count)
        parts.append(Ranking.of(selections, position, rows[kept], raw[kept]))
        keys.append(column.sort_keys(rows[kept]))
        lacking.append(order == -np.inf)
    found, ranks = Ranking.joined(parts), np.unique(np.concatenate(keys), return_inverse=True)[1]
    return found.pick(np.lexsort((found.ids, -sign * ranks, np.concatenate(lacking)))[:count])


def _order(column: NumberColumn | TextColumn, sign: int, rows: RowList) -> Scores:
    return np.fmax(sign * column.order(rows), -np.inf)


def _first_likely(
    query: AllOf, selection: Selection, column: NumberColumn | TextColumn, sign: int, count: int, least: float
) -> tuple[RowList, Scores]:
    """Likely rows that include the first `count`. If the thing is common, the start of the order has enough."""

    def likely(rows: RowList, raw: Scores) -> tuple[RowList, Scores]:
        is_likely = (raw >= 0) & (query.scores_from(raw) >= least)
        return rows[is_likely], raw[is_likely]

    rows, tried = selection.rows, _FIRST_TRY * count
    order = _order(column, sign, rows) if tried < len(rows) // 4 else None
    while order is not None and tried < len(rows) // 4:
        sample = np.sort(order[:: 1 + len(rows) // _SAMPLE])
        first = rows[order >= sample[-1 - tried * len(sample) // len(rows)]]
        if len(first) > len(rows) // 2:  # most of them tie
            break
        if len((found := likely(first, query.raw(Block(selection.segment, first))))[0]) >= count:
            return found
        tried *= 6
    if selection.is_narrow:
        return likely(rows, query.raw(Block(selection.segment, rows)))
    raw = np.concatenate([scores for _, scores in scanned(query, selection)])
    return likely(np.arange(len(raw)), raw)
