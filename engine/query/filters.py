"""The filters that are shorthands for conditions, each read from what a user typed."""

import calendar
import datetime
import fnmatch
import os
import re
from functools import lru_cache
from typing import Any

from pixhound.common.text import composed
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.parameters import several
from pixhound.query.tree import And, Compare, Condition, FieldName, Filter, Or
from pixhound.sources.keys import canonical

MAX_GLOBS, MAX_GLOB_LENGTH = 256, 1000
_ORIENTATIONS = {"landscape": ">", "portrait": "<", "square": "=="}  # how the width compares with the height
_DATE = re.compile(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)?)?)?")


def under(folders: list[Any]) -> Condition:
    keys = [os.fsdecode(canonical(folder)) for folder in folders]
    names = [name if not name.startswith(("/", ".", "~")) else "" for name in map(os.fsdecode, folders)]
    return Or(tuple(Filter("under", key, name.rstrip("/")) for key, name in zip(keys, names, strict=True)))


def glob(patterns: list[Any]) -> Condition:
    if len(patterns) > MAX_GLOBS or max(len(str(pattern)) for pattern in patterns) > MAX_GLOB_LENGTH:
        raise UsageError(f"glob takes at most {MAX_GLOBS} patterns of {MAX_GLOB_LENGTH} characters")
    return Or(tuple(Filter("glob", composed(os.path.expanduser(str(pattern)))) for pattern in patterns))


def tag(keywords: list[Any]) -> Condition:
    return And(tuple(Filter("tag", words.keyword(keyword)) for keyword in keywords))


def date(when: Any) -> Condition:
    first, dots, last = (part.strip() for part in str(when).partition(".."))
    if years := re.fullmatch(r"(\d{4})\s*-\s*(\d{4})", first):
        first, last = years.groups()
    elif not dots:
        last = first
    if not (first or last):
        period(str(when))  # raises
    if first and last and period(last)[1] <= period(first)[0]:
        raise UsageError(f"the date range {str(when)!r} ends before it starts")
    return And(tuple(Compare("taken", operator, end) for operator, end in ((">=", first), ("<=", last)) if end))


def min_size(size: Any) -> Condition:
    text = "x".join(map(str, several(size)))
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*[x\u00d7]\s*(\d{1,9}))?\s*(?:px)?\s*", text, re.IGNORECASE)):
        raise UsageError(f"cannot read the size {text!r}: give pixels, as 1920x1080 or as 1080 for both sides")
    sides = int(match[1]), int(match[2] or match[1])
    either_way_up = dict.fromkeys([sides, sides[::-1]])
    return Or(tuple(And((Compare("width", ">=", a), Compare("height", ">=", b))) for a, b in either_way_up))


def orientation(shape: Any) -> Condition:
    if (operator := _ORIENTATIONS.get(str(shape).lower())) is None:
        raise UsageError(f"orientation is landscape, portrait or square, not {shape!r}")
    return Compare("width", operator, FieldName("height"))


def period(text: str) -> tuple[int, int]:
    """The first second of a year, month, day, minute or second, and the first one after it."""
    try:
        if not (match := _DATE.fullmatch(text)):
            raise ValueError
        given = [int(part) for part in match.groups() if part]
        year, month, day, hour, minute, second = given + [1, 1, 1, 0, 0, 0][len(given) :]
        start = calendar.timegm(datetime.datetime(year, month, day, hour, minute, second).timetuple())
    except ValueError:
        raise UsageError(f"cannot read the date {text!r}: write one as 2021, 2021-06 or 2021-06-30") from None
    days = {1: 365 + calendar.isleap(year), 2: calendar.monthrange(year, month)[1], 3: 1}.get(len(given))
    return start, start + (days * 86400 if days else 60 if len(given) == 5 else 1)


@lru_cache(maxsize=256)
def glob_pattern(glob: str) -> re.Pattern[str]:
    """Matches, in any letter case, a path that ends in `glob` at a folder boundary. `*` crosses folders."""
    glob = glob.rstrip("/").removeprefix("./").removeprefix("**/")
    glob = glob if glob.startswith(("/", "*")) else f"*/{glob}"
    forms = dict.fromkeys([glob, glob.replace("/**/", "/")])
    return re.compile("|".join(map(fnmatch.translate, forms)), re.IGNORECASE)
