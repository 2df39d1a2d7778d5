"""The leaves for what is known about a photo. A photo meets one or fails it, and no model has to guess."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np

from pixhound.descriptors.finish import Finish, Tone
from pixhound.query.tree import Period
from pixhound.search.scorer import SURE, RowList, Scorer, Scores
from pixhound.search.selection import Selection
from pixhound.segments.block import Block
from pixhound.segments.columns import Mask
from pixhound.segments.segment import Segment
from pixhound.vectors.index import Rows

Test = Callable[[Segment, Rows], Mask]

_DAY = 86400
_TONES = {"black and white": [Tone.BLACK_AND_WHITE], "sepia": [Tone.SEPIA], "monochrome": list(Tone)[1:]}
_PANORAMA = 2  # times as wide as it is high. A tall one must be half as much again, or phones' screens would count
_BLURRY, _BLURRY_SPREAD = 21, 2.5  # the sharpness that scores a half, and the change in it that alters the odds e-fold


class Meets(Scorer):
    """A photo meets it if it passes any of the tests, each of which is named for what it looks at."""

    is_required = is_filter = True

    def __init__(self, tests: Iterable[tuple[str, Test]], reads: Iterable[str] = ()) -> None:
        self.tests, self.reads = list(tests), set(reads)

    def passing(self, segment: Segment, rows: Rows) -> Mask:
        masks = [test(segment, rows) for _, test in self.tests]
        return reduce(np.logical_or, masks) if masks else np.zeros(len(segment.ids[rows]), bool)

    def score(self, block: Block) -> Scores:
        return self.passing(block.segment, block.rows) * np.float32(SURE)

    def negated(self) -> "Meets":
        return Meets([("", lambda segment, rows: ~self.passing(segment, rows))], self.reads)

    def matches(self, segment: Segment, rows: RowList) -> list[str] | None:
        passed = [(name, test(segment, rows).tolist()) for name, test in self.tests]
        return [next((name for name, mask in passed if mask[at]), "") for at in range(len(rows))]

    def sure_candidates(self, selection: Selection, count: int, to_beat: float) -> RowList | None:
        return selection.narrowed([self]).rows[:count]


def any_met(facts: list[Meets]) -> Meets:
    return Meets((test for fact in facts for test in fact.tests), (name for fact in facts for name in fact.reads))


def all_met(facts: list[Meets]) -> Meets:
    """It is named as the first is."""

    def with_the_others(test: Test) -> Test:
        return lambda segment, rows: reduce(
            np.logical_and, (other.passing(segment, rows) for other in facts[1:]), test(segment, rows)
        )

    return Meets(((name, with_the_others(test)) for name, test in facts[0].tests), any_met(facts).reads)


def _numbers(segment: Segment, field: str, rows: Rows) -> Any:
    column: Any = segment.fields[field]
    return column.values[rows]


def taken_in(period: Period) -> Meets:
    # Whole numbers compare with the column's own without widening it.
    start, end = (int(min(max(edge, -(1 << 62)), 1 << 62)) for edge in period[:2])

    def test(segment: Segment, rows: Rows) -> Mask:
        taken = _numbers(segment, "taken", rows)
        taken = taken.astype(np.int64) if taken.dtype.kind == "f" else taken
        passing: Mask = (taken >= start) & (taken < end)
        if period.months and len(taken):
            days = taken // np.int32(_DAY)
            dates = np.arange(first := days.min(), days.max() + 1).astype("M8[D]")
            months = dates.astype("M8[M]")
            north, south = (np.isin((months.astype(int) + shift) % 12 + 1, period.months) for shift in (0, 6))
            if period.day:
                north &= (dates - months).astype(int) + 1 == period.day
            inside = north.take(days := days - first)
            if period.is_season and len(southern := np.flatnonzero(_numbers(segment, "latitude", rows) < 0)):
                inside[southern] = south[days[southern]]
            passing &= inside
        return passing

    return Meets([("date", test)])


def rated(least: int, most: int) -> Meets:
    def test(segment: Segment, rows: Rows) -> Mask:
        return np.asarray(((ratings := _numbers(segment, "rating", rows)) >= least) & (ratings <= most))

    return Meets([("rating", test)], ["rating"])


def _finish(segment: Segment, rows: Rows) -> Any:
    return segment.vectors[Finish.name].stored(rows)


def toned(look: str) -> Meets:
    def test(segment: Segment, rows: Rows) -> Mask:
        tones = np.ascontiguousarray(_finish(segment, rows)[:, 0])
        return np.asarray(reduce(np.logical_or, (tones == tone.value for tone in _TONES[look])))

    return Meets([("tone", test)], [Finish.name])


def _is_panorama(segment: Segment, rows: Rows) -> Mask:
    width, height = (_numbers(segment, side, rows).astype(np.int32) for side in ("width", "height"))
    return np.asarray((width >= _PANORAMA * height) | (2 * height >= 3 * _PANORAMA * width))


def looking(look: str) -> Scorer:
    return toned(look) if look in _TONES else _Blurry() if look == "blurry" else Meets([("shape", _is_panorama)])


class _Blurry(Scorer):
    """A matter of degree, so the blurriest come first."""

    reads = frozenset([Finish.name])
    _SCORES = (1 / (1 + np.exp((np.arange(128) - _BLURRY) / _BLURRY_SPREAD))).astype(np.float32)

    def score(self, block: Block) -> Scores:
        return block.zero_where_lacking(Finish.name, self._SCORES.take(_finish(block.segment, block.rows)[:, 1]))
