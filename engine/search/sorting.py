"""Orders a query's likely hits by a field."""

import numpy as np

from pixhound.search.logic import AllOf
from pixhound.search.planner import Ranking, highest, scanned
from pixhound.search.selection import Selection


def sort_by(
    field: str, descending: bool, query: AllOf, selections: list[Selection], count: int, least: float
) -> Ranking:
    """The first `count` photos. Those that lack the field come last either way, and equals are ordered by id."""
    sign, parts, keys, lacking = 1 if descending else -1, [], [], []
    for position, selection in enumerate(selections):
        raw = np.concatenate([scores for _, scores in scanned(query, selection)])
        rows, column = np.flatnonzero((raw >= 0) & (query.scores_from(raw) >= least)), selection.segment.fields[field]
        rows, order = highest(rows, np.nan_to_num(sign * column.order(rows), nan=-np.inf), count)
        parts.append(Ranking.of(selections, position, rows, raw[rows]))
        keys.append(column.sort_keys(rows))
        lacking.append(order == -np.inf)
    found, ranks = Ranking.joined(parts), np.unique(np.concatenate(keys), return_inverse=True)[1]
    return found.pick(np.lexsort((found.ids, -sign * ranks, np.concatenate(lacking)))[:count])
