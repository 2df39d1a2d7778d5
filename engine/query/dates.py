"""Dates as people type them: "June 2021", "before 2015", "the 90s", "last summer"."""

import calendar
import datetime
import math
import re
from functools import cache
from typing import NamedTuple

from pixhound.query.tree import Period

MONTHS = "january february march april may june july august september october november december".split()
_SEASONS = {"winter": (12, 1, 2), "spring": (3, 4, 5), "summer": (6, 7, 8), "autumn": (9, 10, 11), "fall": (9, 10, 11)}
_NUMBERS = {word: at for at, word in enumerate("a one two three four five six seven eight nine ten".split())} | {"a": 1}
_DAY = 86400

_YEAR, _ORDINAL = r"(?:18[3-9]\d|19\d\d|20\d\d)", r"\d\d?(?:st|nd|rd|th)?"
_MONTH = "(?:" + "|".join(f"{name}|{name[:3]}\\.?" for name in MONTHS) + r"|sept\.?)"
_SEASON, _UNIT = f"(?:{'|'.join(_SEASONS)})", "(?:day|week|month|year)"
_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_NUMBERS)})"
_FORMS = rf"""
    {_YEAR}[-/.:]\d\d?(?:[-/.:]\d\d?)? | \d\d?[-/.](?:\d\d?[-/.])?{_YEAR}
  | (?:(?:{_ORDINAL}[ ]?-[ ]?)?{_ORDINAL}[ ](?:of[ ])?{_MONTH} | {_MONTH}(?:[ ]{_ORDINAL})? | {_SEASON})
    ,?[ ](?:of[ ])?{_YEAR}
  | {_ORDINAL}[ ](?:of[ ])?{_MONTH} | {_MONTH}[ ]{_ORDINAL}
  | {_YEAR}[ ]{_MONTH} | (?:19|20|')?\d0'?s | {_YEAR} | today | yesterday
  | (?:this|last|past)[ ](?:{_COUNT}[ ]{_UNIT}s?|week|month|year|{_SEASON}|{_MONTH}) | {_COUNT}[ ]{_UNIT}s?[ ]ago
  | {"|".join(MONTHS)}"""
# Each with the edge of the period that it names, and whether the time after that edge is meant.
_BOUNDS = (
    dict.fromkeys(("before", "pre", "older than"), ("start", False))
    | dict.fromkeys(("after", "post", "newer than"), ("end", True))
    | dict.fromkeys(("since", "onwards", "onward", "or later", "and later", ".."), ("start", True))
    | dict.fromkeys(("until", "till", "up to", "or earlier", "and earlier"), ("end", False))
)
_CUES = "from|in|during|on|of|between|before|pre|after|post|since|until|till|up[ ]to|older[ ]than|newer[ ]than"
_HINT = re.compile(rf"\d|day|last|this|past|ago|{'|'.join(MONTHS)}")


class DatePhrase(NamedTuple):
    text: str
    periods: list[Period]  # more than one if it can be read either way, as 3/4/2021 can
    core: str  # without a word such as "from" before it
    end: int  # its position in the query


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(
        rf"""(?:(?P<cue>{_CUES})[ -])? (?P<core> (?:the[ ])? (?P<first>{_FORMS})
        (?: (?:[ ]?(?:[-/]|\u2013|\.\.)[ ]? | [ ](?P<joint>to|and|or|until|through)[ ]) (?:the[ ])? (?P<last>{_FORMS})
          | [ ]?(?P<open>\.\.|onwards?|(?:or|and)[ ](?:later|earlier)) )? )
        (?=[.!?]?(?:[\s,;()]|$))""",
        re.VERBOSE,
    )


def may_hold_date(folded: str) -> bool:
    """This spares most queries the compiling of the patterns."""
    return _HINT.search(folded) is not None


def date_at(folded: str, position: int, today: datetime.date) -> DatePhrase | None:
    match, shared_year = _pattern().match(folded, position), ""
    if match and match["joint"] in ("and", "or") and match["cue"] != "between":  # these are two dates
        if match["first"] in MONTHS and (year := re.fullmatch(r"[a-z.]+( \d{4})", match["last"])):
            shared_year = year[1]  # as in "June and July 2019"
        match = _pattern().match(folded, position, match.end("first"))
    if not match or not (periods := _periods(match["first"] + shared_year, today)):
        return None
    cue, is_last = match["cue"] or "", folded[match.end() :][:1] in ",;)"
    if not (cue or is_last or shared_year) and match["core"] in ("may", "march"):  # these are everyday words too
        return None
    if match["last"]:
        if not (ends := _periods(match["last"], today)):
            return None
        periods = [_from_to(periods[0], ends[0])]
    elif bound := _BOUNDS.get(match["open"] or cue):
        period = periods[0]
        if period.start == -math.inf:  # "since June" is since the latest
            period = period._replace(start=_midnight(today) - 365 * _DAY, end=_midnight(today) + _DAY)
            period = period._replace(start=_month_start(_date_of(period.start).year, _date_of(period.start).month + 1))
        edge = getattr(_trimmed(period), bound[0])
        periods = [Period(start=edge) if bound[1] else Period(end=edge)]
    return DatePhrase(match[0], periods, match["core"], match.end())


def _midnight(day: datetime.date) -> int:
    return calendar.timegm(day.timetuple())


def _trimmed(period: Period) -> Period:
    """From the first day of its months to the last, without them."""
    if not period.months:
        return period
    days = ((at, _date_of(at)) for at in range(int(period.start), int(period.end), _DAY))
    inside = [at for at, day in days if day.month in period.months and period.day in (0, day.day)]
    return Period(inside[0], inside[-1] + _DAY) if inside else Period(period.start, period.end)


def _date_of(seconds: float) -> datetime.date:
    return datetime.date(1970, 1, 1) + datetime.timedelta(seconds=seconds)


def _from_to(first: Period, last: Period) -> Period:
    if first.start == -math.inf:  # "June to August", perhaps with a year
        final = last.months[-1] if last.months else _date_of(last.end - 1).month
        months = tuple((first.months[0] - 1 + step) % 12 + 1 for step in range((final - first.months[0]) % 12 + 1))
        if last.end == math.inf:
            return Period(months=months)
        return Period(_month_start(_date_of(last.end - 1).year, final + 1 - len(months)), last.end)
    first = _trimmed(first)
    if last.end == math.inf:  # "November 2019 to February"
        start = _date_of(first.start)
        last = last._replace(start=first.start, end=_month_start(start.year + 1, start.month))
    last = _trimmed(last)
    return Period(min(first.start, last.start), max(first.end, last.end))


def _month_start(year: int, month: int) -> int:
    """The month may lie outside 1 to 12."""
    return calendar.timegm((year + (month - 1) // 12, (month - 1) % 12 + 1, 1, 0, 0, 0))


def _calendar(year: int, month: int | None = None, day: int | None = None) -> list[Period]:
    """That year, month or day, if there is one."""
    if month is None:
        return [Period(_month_start(year, 1), _month_start(year + 1, 1))]
    start, end = _month_start(year, month), _month_start(year, month + 1)
    if day is not None:
        start, end = (start + (day - 1) * _DAY, start + day * _DAY) if 0 < day <= (end - start) // _DAY else (0, 0)
    return [Period(start, end)] if 1 <= month <= 12 and start < end else []


def _periods(text: str, today: datetime.date) -> list[Period]:
    names, numbers = re.findall(r"(?<!\d)[a-z]{3,}", text), list(map(int, re.findall(r"\d+", text)))
    month = next((at for at, name in enumerate(MONTHS, 1) if any(map(name.startswith, names))), None)
    season = next((_SEASONS[name] for name in names if name in _SEASONS), ())
    if {"today", "yesterday", "this", "last", "past", "ago"}.intersection(names):
        return _relative(text.split(), month, season, today)
    if month and max(numbers, default=0) < 100:
        return [Period(months=(month,), day=sum(numbers))] if _calendar(2000, month, *numbers) else []
    if text.endswith("s") and not names:  # a decade
        first = numbers[0] if numbers[0] > 100 else numbers[0] + (2000 if 2000 + numbers[0] <= today.year else 1900)
        return [Period(_month_start(first, 1), _month_start(first + 10, 1))]
    year = max(numbers)
    rest = [number for number in numbers if number != year]
    if season:  # a winter may be named by either of its years
        return [Period(_month_start(year, 1), _month_start(year, 15 if 12 in season else 13), season, True)]
    if month and len(rest) == 2:  # "10-12 July 2019"
        return (
            [_from_to(*days)]
            if len(days := [each for day in rest for each in _calendar(year, month, day)]) == 2
            else []
        )
    if month or numbers[0] == year:
        return _calendar(year, *[month] * bool(month), *rest)
    return list(dict.fromkeys(_calendar(year, *rest[::-1]) + _calendar(year, *rest)))


def _relative(parts: list[str], month: int | None, season: tuple[int, ...], today: datetime.date) -> list[Period]:
    midnight, back = _midnight(today), int(parts[0] in ("last", "yesterday"))
    if month:
        return _calendar(today.year - (back and month >= today.month), month)
    if season:  # the latest that has ended, or the one nearest to today
        end = _month_start(today.year, today.month // 3 * 3 + (0 if back else 3))
        return [Period(end - 365 * _DAY, end, season, True)]
    unit = next((unit for unit in ("week", "month", "year") if unit in " ".join(parts)), "day")
    count = next(
        (int(part) if part.isdigit() else _NUMBERS[part] for part in parts if part.isdigit() or part in _NUMBERS), None
    )
    if parts[-1] == "ago":
        back = count or 0
    elif count is not None or parts[0] == "past":  # a stretch that ends today
        days = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}[unit] * (count or 1)
        return [Period(midnight - round(days) * _DAY, midnight + _DAY)]
    if unit == "year":
        return _calendar(today.year - back)
    if unit == "month":
        return [Period(_month_start(today.year, today.month - back), _month_start(today.year, today.month - back + 1))]
    days = 7 if unit == "week" else 1
    start = midnight - (today.weekday() % days + back * days) * _DAY
    return [Period(start, start + days * _DAY)]
