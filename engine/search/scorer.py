"""What every node of a query does, once it is bound to one state of an index: score rows, and propose candidates."""

from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.search.selection import Selection
from pixhound.segments.block import Block
from pixhound.segments.segment import Segment

Scores = Any  # an array with one for each row of a block, from 0 to 1
RowList = NDArray[np.intp]

NO_ROWS = np.empty(0, np.intp)
LIKELY = 0.5  # a photo with this score for some words is likely to be right
BEST_GUESS = 0.8  # guesses score below this, and photos that the user has linked to a keyword above it
SURE = 0.85  # for a photo that is known to have a word, in its name for one. A tag scores 0.9 or more


class Guide(NamedTuple):
    """How a node's score depends on one descriptor's vectors. The planner steers FAISS by it."""

    descriptor: str
    anchors: NDArray[Any]  # the points from which distances are measured
    likeness: Callable[[NDArray[Any]], Scores]  # from squared distances (anchors, rows), which it may overwrite
    is_far: bool = False  # the anchors lie far from every photo, as words do
    decides: bool = False  # there is one anchor, and nearer is better whatever else is true of a photo

    def score(self, block: Block) -> Scores:
        distances = block.vectors(self.descriptor).distances(self.anchors)
        return block.zero_where_lacking(self.descriptor, self.likeness(distances))


class Scorer:
    """A row's score depends on that row alone, never on which others are scored with it.

    A leaf needs only `score`. The other methods let the planner avoid scoring every row.
    """

    label = ""
    is_required = False  # a photo that scores 0 is no match
    is_filter = False  # it has `passing`, and beside other terms it only keeps photos out
    read_as: tuple[str, ...] = ()  # the kinds of thing that its text was taken for
    reads: AbstractSet[str] = frozenset()  # the fields and descriptors that it looks at, without comparing vectors

    @property
    def guide(self) -> Guide | None:
        return None

    @property
    def descriptors(self) -> set[str]:
        """Those whose vectors it compares."""
        return {self.guide.descriptor} if self.guide else set()

    def score(self, block: Block) -> Scores:
        raise NotImplementedError

    def absence(self, scores: Scores) -> Scores:
        """From its scores, those of its negation."""
        return 1 - scores

    def negated(self) -> "Scorer":
        return Absent(self)

    def matches(self, segment: Segment, rows: RowList) -> list[str] | None:
        """For a keyword, what each row's score rests on."""
        return None

    def sure_candidates(self, selection: Selection, count: int, to_beat: float) -> RowList | None:
        """Rows that include the best `count` of those that score above `to_beat`, if they need no search."""
        return None

    def likely_candidates(self, segment: Segment) -> RowList:
        """Rows that may score well whatever their vectors."""
        return NO_ROWS

    def colour_fit(self, block: Block) -> Scores | None:
        """The factor of its score that needs no vector, and so is cheap to know for every row, if it has one."""
        return None if self.guide else self.score(block)

    def branches(self) -> list[list["Scorer"]] | None:
        """The ways to satisfy it, each a list of leaves that must all fit. None if there are too many to search."""
        return [[self]]


class Guided(Scorer):
    """A leaf whose guide gives its whole score. The photos with `likely_ids`, ascending, should score well."""

    def __init__(self, guide: Guide, likely_ids: Sequence[int] = ()) -> None:
        self._guide, self._likely_ids = guide, likely_ids

    @property
    def guide(self) -> Guide:
        return self._guide

    def score(self, block: Block) -> Scores:
        return self._guide.score(block)

    def likely_candidates(self, segment: Segment) -> RowList:
        return segment.rows_of(np.array(self._likely_ids, np.uint32))[0] if self._likely_ids else NO_ROWS


class Absent(Scorer):
    """The negation of a leaf."""

    def __init__(self, leaf: Scorer) -> None:
        self._leaf = leaf

    @property
    def guide(self) -> Guide | None:
        if (guide := self._leaf.guide) is None:
            return None
        return guide._replace(likeness=lambda distances: self._leaf.absence(guide.likeness(distances)), decides=False)

    @property
    def descriptors(self) -> set[str]:
        return self._leaf.descriptors

    def score(self, block: Block) -> Scores:
        return self._leaf.absence(self._leaf.score(block))

    def negated(self) -> Scorer:
        return self._leaf
