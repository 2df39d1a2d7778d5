"""The nodes that join others: all of them must fit, or any one."""

from functools import cached_property, reduce
from itertools import chain, product
from math import prod

import numpy as np

from pixhound.search.scorer import Guide, RowList, Scorer, Scores
from pixhound.search.selection import Selection
from pixhound.segments.block import Block
from pixhound.segments.segment import Segment

NO_MATCH = -1
_FLOOR = 1e-3  # added to each factor, so that photos which fail one term are still ordered by the others
_LONG_PRODUCT = 8  # more factors of that size would underflow in float32
_MOST_BRANCHES = 16  # each is searched apart, so beyond some number one scan is quicker
_DOUBT = {"guess": 4, "colour": 3, "feedback": 2, "": 0}  # any other kind of match has 1


class _Joint(Scorer):
    def __init__(self, children: list[Scorer]) -> None:
        self.children = children

    @cached_property
    def descriptors(self) -> set[str]:
        return {name for child in self.children for name in child.descriptors}


class AllOf(_Joint):
    """The geometric mean of its children, so that each must fit. The root of every query is one of these.

    Terms that are `filters` have no part in the mean, and only keep photos out.
    """

    combine: np.ufunc = np.multiply
    _unmatched: np.ufunc = np.logical_or  # joins the failures of the required children

    def __init__(self, terms: list[Scorer]) -> None:
        super().__init__([term for term in terms if not term.is_filter])
        self.terms, self.filters = terms, [term for term in terms if term.is_filter]
        self.is_required = any(term.is_required for term in terms)
        self._only = terms[0] if len(terms) == 1 and not self.filters else None

    @cached_property
    def unfiltered(self) -> "AllOf":
        """It gives the same raw scores to the rows that pass the filters."""
        return type(self)(self.children) if self.filters else self

    @property
    def guide(self) -> Guide | None:
        return self._only.guide if self._only else None

    def join(self, scores: list[Scores]) -> Scores:
        """The product of some children's scores, which it may overwrite."""
        for each in scores if len(self.children) > 1 else ():
            each += _FLOOR
        return reduce(np.multiply, scores[1:], scores[0].astype(np.float64) if self._is_long else scores[0])

    @property
    def _is_long(self) -> bool:
        return len(self.children) > _LONG_PRODUCT

    def mean(self, joined: Scores) -> Scores:
        return joined ** (1 / len(self.children)) - _FLOOR

    def raw(self, block: Block) -> Scores:
        """Values that order as the scores do and are cheaper. They are negative for a photo that is no match."""
        scores = [child.score(block) for child in self.children]
        raw = self.raw_from(scores) if scores else np.ones(len(block), np.float32)
        for each in self.filters:
            raw = np.where(each.score(block), raw, NO_MATCH)
        return raw

    def raw_from(self, scores: list[Scores]) -> Scores:
        failures = [each == 0 for child, each in zip(self.children, scores, strict=True) if child.is_required]
        joined = self.join(scores)
        if failures and np.count_nonzero(unmatched := reduce(self._unmatched, failures)):
            joined += unmatched * joined.dtype.type(NO_MATCH - len(self.children))
        return joined

    def scores_from(self, raw: Scores) -> Scores:
        raw = np.maximum(raw, 0, dtype=np.float64)
        return np.minimum(np.maximum(self.mean(raw), 0) if len(self.children) > 1 else raw, 1)

    def score(self, block: Block) -> Scores:
        return self.scores_from(self.raw(block))

    def negated(self) -> Scorer:
        return AnyOf([term.negated() for term in self.terms], type(self))

    def matches(self, segment: Segment, rows: RowList) -> list[str] | None:
        """A hit is only as sure as its least sure term."""
        found = [matches for term in self.terms if (matches := term.matches(segment, rows))]
        if len(found) < 2:
            return found[0] if found else None
        return [max(each, key=lambda match: _DOUBT.get(match, 1)) for each in zip(*found, strict=True)]

    def sure_candidates(self, selection: Selection, count: int, to_beat: float) -> RowList | None:
        if not self.terms:
            return selection.rows[:count]
        return self._only.sure_candidates(selection, count, to_beat) if self._only else None

    def branches(self) -> list[list[Scorer]] | None:
        each = [term.branches() or [] for term in self.terms]
        if not 0 < prod(map(len, each)) <= _MOST_BRANCHES:
            return None
        return [list(chain(*choice)) for choice in product(*each)]


class MeanOf(AllOf):
    """As in the paper: the plain mean, where a photo needs to match only one of the keywords."""

    combine, _unmatched = np.add, np.logical_and

    def join(self, scores: list[Scores]) -> Scores:
        return reduce(np.add, scores[1:], scores[0].astype(np.float64) if self._is_long else scores[0])

    def mean(self, joined: Scores) -> Scores:
        return joined / len(self.children)


class AnyOf(_Joint):
    """The best of its children. Each may have a weight."""

    def __init__(self, children: list[Scorer], all_of: type[AllOf], weights: list[float] | None = None) -> None:
        super().__init__(children)
        self.is_required = all(child.is_required for child in children)
        self._all_of, self._weights = all_of, weights or [1] * len(children)

    def _each(self, block: Block) -> list[Scores]:
        return [weight * child.score(block) for weight, child in zip(self._weights, self.children, strict=True)]

    def score(self, block: Block) -> Scores:
        return reduce(np.maximum, self._each(block))

    def negated(self) -> Scorer:
        return self._all_of([child.negated() for child in self.children])

    def matches(self, segment: Segment, rows: RowList) -> list[str] | None:
        found = [child.matches(segment, rows) or [""] * len(rows) for child in self.children]
        scores = np.array(self._each(Block(segment, rows)))
        return [found[child][at] if scores[child, at] else "" for at, child in enumerate(scores.argmax(0).tolist())]

    def branches(self) -> list[list[Scorer]] | None:
        each = [child.branches() or [] for child in self.children]
        return list(chain(*each)) if all(each) else None
