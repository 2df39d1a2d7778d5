"""Which rows of each segment a query may return."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.query.filters import Filters
from pixhound.results import printable
from pixhound.search.links import find_links
from pixhound.search.snapshot import Snapshot
from pixhound.segments.build import DAY
from pixhound.segments.segment import Segment
from pixhound.store.layout import Tables
from pixhound.vectors.index import Neighbours, unpadded

EXACT = float("inf")  # the effort that reads every cell
_MOST_READ_SINGLY = 1 << 16


class Selection:
    """Some of a segment's rows, in whichever form is needed. No mask means all."""

    def __init__(self, segment: Segment, mask: NDArray[np.bool_] | None) -> None:
        self.segment, self.mask = segment, mask
        self.count = len(segment) if mask is None else int(np.count_nonzero(mask))

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        return np.arange(self.count) if self.mask is None else np.flatnonzero(self.mask)

    @cached_property
    def bitmap(self) -> NDArray[np.uint8] | None:
        return None if self.mask is None else np.packbits(self.mask, bitorder="little")

    @cached_property
    def unembedded(self) -> int:
        waiting = self.segment.arrays["unembedded"]
        return int(np.count_nonzero(waiting if self.mask is None else waiting & self.mask))

    @property
    def is_narrow(self) -> bool:
        """Few enough rows to read one by one, and so exactly."""
        return self.count <= min(_MOST_READ_SINGLY, len(self.segment) // 8)

    def effort(self, wanted: float) -> float:
        """Under a filter, read more cells, to meet as many allowed photos."""
        return wanted if self.mask is None else wanted * round(len(self.segment) / self.count, 1)

    def nearest(self, descriptor: str, point: NDArray[Any], count: int, effort: float) -> Neighbours:
        index = self.segment.vectors[descriptor]
        if self.is_narrow:
            return index.nearest_among(point, count, self.rows)
        distances, rows = index.nearest(point[None], count, self.bitmap, self.effort(effort))
        return unpadded(distances[0], rows[0])

    def among(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return rows if self.mask is None else rows[self.mask[rows]]


def select(snapshot: Snapshot, tables: Tables, filters: Filters) -> list[Selection]:
    def apply() -> list[Selection]:
        lexicon = snapshot.lexicon(tables) if filters.tags else None
        tags = [find_links(snapshot, tables, lexicon.require(tag, True).keywords) for tag in filters.tags if lexicon]
        selections = []
        for segment, alive in snapshot.catalogue.alive.items():
            masks = _conditions(segment, filters) + ([] if alive is None else [alive])
            for links in tags:
                masks.append(np.zeros(len(segment), bool))
                if segment in links:
                    masks[-1][links[segment].best_first] = True
            selections.append(Selection(segment, np.logical_and.reduce(masks) if masks else None))
        return [selection for selection in selections if selection.count]

    return snapshot.keep("selection", filters, apply)


def unknown_folders(snapshot: Snapshot, folders: tuple[bytes, ...]) -> list[str]:
    """Notes on the folders of a filter that may have been mistyped."""
    return [
        f"no photo is indexed under {printable(folder)}"
        for folder in folders
        if not any(segment.paths.folders_under(folder) for segment in snapshot.catalogue.alive)
    ]


def _conditions(segment: Segment, filters: Filters) -> list[NDArray[np.bool_]]:
    masks = []
    width, height, day = segment.arrays["width"], segment.arrays["height"], segment.arrays["day"]
    if filters.under:
        masks.append(np.logical_or.reduce([segment.paths.under(folder) for folder in filters.under]))
    if filters.date:
        masks.append((day >= filters.date[0] // DAY) & (day < filters.date[1] // DAY))
    if filters.min_size:
        longer, shorter = filters.min_size
        masks.append(((width >= longer) & (height >= shorter)) | ((height >= longer) & (width >= shorter)))
    if filters.orientation:
        compare = {"landscape": np.greater, "portrait": np.less, "square": np.equal}[filters.orientation]
        masks.append(compare(width, height))
    if filters.globs:
        masks.append(np.logical_or.reduce([segment.paths.matching(glob) for glob in filters.globs]))
    return masks
