"""Conditions that a photo must meet to be ranked at all."""

import calendar
import datetime
import fnmatch
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypedDict

from pixhound.errors import UsageError
from pixhound.paths import AnyPath, canonical
from pixhound.query import words

ORIENTATIONS = ("landscape", "portrait", "square")
_FOREVER = 1 << 62
_DATE = re.compile(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?))?)?")


class FilterOptions(TypedDict, total=False):
    """The filters of `search` and `duplicates`."""

    under: AnyPath | Iterable[AnyPath] | None
    glob: str | Iterable[str] | None
    date: str | int | datetime.date | None
    min_size: str | int | tuple[int, int] | None
    orientation: str | None
    tag: str | Iterable[str] | None


class Filters(NamedTuple):
    under: tuple[bytes, ...] = ()
    globs: tuple[str, ...] = ()
    date: tuple[int, int] | None = None  # from, and up to but not including, in seconds
    min_size: tuple[int, int] | None = None  # longer side, shorter side
    orientation: str | None = None
    tags: tuple[str, ...] = ()


NO_FILTERS = Filters()


def several(value: Any) -> list[Any]:
    """None, one value or a collection of them, as a list. Text, bytes, arrays and named tuples are one value."""
    if value is None or type(value) in (list, tuple):
        return list(value or ())
    single = isinstance(value, str | bytes | bytearray | memoryview | dict) or hasattr(value, "_fields")
    return list(value) if isinstance(value, Iterable) and not single and not hasattr(value, "shape") else [value]


def read_filters(options: FilterOptions) -> Filters:
    if not options:
        return NO_FILTERS
    if strangers := options.keys() - FilterOptions.__annotations__.keys():
        raise UsageError(f"unknown parameter {min(strangers)!r}")
    orientation, date, size = map(options.get, ("orientation", "date", "min_size"))
    if orientation is not None and (orientation := str(orientation).lower()) not in ORIENTATIONS:
        raise UsageError(f"orientation is landscape, portrait or square, not {orientation!r}")
    return Filters(
        tuple(map(canonical, several(options.get("under")))),
        tuple(os.path.expanduser(str(glob)) for glob in several(options.get("glob"))),
        None if date is None else _date_range(str(date)),
        None if size is None else _size(size),
        None if orientation is None else str(orientation),
        tuple(map(words.keyword, several(options.get("tag")))),
    )


@lru_cache(maxsize=256)
def glob_pattern(glob: str) -> re.Pattern[str]:
    """Matches, in any letter case, a path that ends in `glob` at a folder boundary. `*` crosses folders."""
    glob = glob.rstrip("/").removeprefix("./").removeprefix("**/")
    glob = glob if glob.startswith(("/", "*")) else f"*/{glob}"
    forms = dict.fromkeys([glob, glob.replace("/**/", "/")])
    return re.compile("|".join(map(fnmatch.translate, forms)), re.IGNORECASE)


def _date_range(text: str) -> tuple[int, int]:
    first, dots, last = (part.strip() for part in text.partition(".."))
    if years := re.fullmatch(r"(\d{4})\s*-\s*(\d{4})", first):
        first, dots, last = years[1], "..", years[2]
    start = _period(first)[0] if first or not last else -_FOREVER
    end = _period(last)[1] if last else _FOREVER if dots else _period(first)[1]
    if end <= start:
        raise UsageError(f"the date range {text!r} ends before it starts")
    return start, end


def _period(text: str) -> tuple[int, int]:
    try:
        if not (match := _DATE.fullmatch(text)):
            raise ValueError
        year, month, day = (int(part or 1) for part in match.groups())
        start = calendar.timegm(datetime.date(year, month, day).timetuple())
    except ValueError:
        raise UsageError(f"cannot read the date {text!r}: use 2021, 2021-06, 2021-06-30 or 2019..2021-06") from None
    days = 1 if match[3] else calendar.monthrange(year, month)[1] if match[2] else 365 + calendar.isleap(year)
    return start, start + days * 86400


def _size(size: Any) -> tuple[int, int]:
    text = "x".join(map(str, several(size)))
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*[x\u00d7]\s*(\d{1,9}))?\s*(?:px)?\s*", text, re.IGNORECASE)):
        raise UsageError(f"cannot read the size {text!r}: give pixels, as 1920x1080 or as 1080 for both sides")
    sides = int(match[1]), int(match[2] or match[1])
    return max(sides), min(sides)
