"""A keyword's links to photos, as rows of each segment."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.segments.segment import Segment
from pixhound.segments.snapshot import Snapshot
from pixhound.store.records import Mark, Origin
from pixhound.store.tables import LINK_ROWS, Tables
from pixhound.vectors.index import Rows


class SegmentLinks(NamedTuple):
    rows: NDArray[np.intp]  # ascending
    weights: NDArray[np.float64]  # 0 for a deleted link
    origins: NDArray[np.uint8]
    best_first: NDArray[np.intp]  # the rows of the links that are not deleted

    def among(self, rows: Rows) -> tuple[NDArray[np.intp], Any]:
        """The positions in `rows` that have links, and which links they are."""
        if isinstance(rows, slice):
            which = slice(*self.rows.searchsorted([rows.start, rows.stop]))
            return self.rows[which] - rows.start, which
        found = self.rows.searchsorted(rows)
        positions = np.flatnonzero(self.rows.take(found, mode="clip") == rows)
        return positions, found[positions]


def _as_ranked(links: NDArray[Any]) -> NDArray[Any]:
    """A bad mark overrules a tag, and a file's keyword that was taken off says nothing."""
    links = links[(links["weight"] > 0) | (links["flags"] != Origin.FILE)]
    links["weight"][links["flags"] >> 2 & 3 == Mark.BAD] = 0
    return np.asarray(links)


def find_links(
    snapshot: Snapshot, tables: Tables, keywords: tuple[str, ...], marks_count: bool = False
) -> dict[Segment, SegmentLinks]:
    """The links of live photos to any of the keywords, for each segment that has some. The heaviest counts."""

    def read() -> dict[Segment, SegmentLinks]:
        lists = [links for keyword in keywords if len(links := tables.links(keyword))]
        lists = list(map(_as_ranked, lists)) if marks_count else lists
        links = lists[0] if len(lists) == 1 else np.concatenate([np.empty(0, LINK_ROWS), *lists])
        if len(lists) > 1:
            links = links[np.lexsort((-links["weight"], links["id"]))]
            links = links[np.unique(links["id"], return_index=True)[1]]
        found = {}
        for segment, alive in snapshot.catalogue.alive.items() if lists else ():
            rows, here = segment.rows_of(links["id"].astype(np.uint32))
            live = slice(None) if alive is None else alive[rows]
            rows, weights = rows[live], links["weight"].astype(np.float64)[here][live]
            if len(rows):
                order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
                found[segment] = SegmentLinks(rows, weights, links["flags"][here][live] & 3, rows[order])
        return found

    return snapshot.keep("links", (keywords, marks_count), read)
