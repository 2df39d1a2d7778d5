"""When a photo was taken, in seconds since 1970 as read off a wall clock there."""

import calendar
import contextlib
import re
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from pixhound.metadata.blocks import Properties

_ORIGINAL, _DIGITISED, _MODIFIED = 36867, 36868, 306
_TAKEN_IN_XMP = ("exif:DateTimeOriginal", "photoshop:DateCreated")
_DIGITISED_IN_XMP = ("xmp:CreateDate", "exif:DateTimeDigitized")
_FIRST_YEAR = 1826
_WRITTEN = re.compile(
    r"\s*(\d{4})(?:[-:/. ]?(\d\d?)(?:[-:/. ]?(\d\d?)(?:[T :]+(\d\d?)[:.]?(\d\d)(?:[:.]?(\d\d))?)?)?)?"
)
# As in IMG-20201018-WA0007, PXL_20210630_101112345 and "Screenshot 2021-06-30 at 2.22.10 PM". It is no part of a
# longer number, in decimal or in hex.
_IN_NAME = re.compile(
    r"""(?<!\d) (?<!\d[a-f]) (?P<year>(?:19|20)\d\d) (?P<gap>[-_.]?) (?P<month>\d\d) (?P=gap) (?P<day>\d\d)
    (?: (?:[-_ t]|\sat\s)? (?P<hour>[01]\d|2[0-3]|\d(?=\.)) [-_.:]? (?P<minute>[0-5]\d) [-_.:]? (?P<second>[0-5]\d)
        \d{0,3} (?:\s?(?P<half>[ap])m)? )?
    (?![0-9a-f]) (?!_[0-9a-f]{10})""",
    re.VERBOSE | re.IGNORECASE,
)


class Dated(NamedTuple):
    seconds: int
    source: str


def _seconds(*parts: int) -> int | None:
    with contextlib.suppress(ValueError):
        if parts[0] >= _FIRST_YEAR:
            return calendar.timegm(datetime(*parts).timetuple())  # type: ignore[arg-type]
    return None


def on_the_wall_clock(seconds: int) -> int:
    """A moment in UTC, in this machine's time zone, which is the best guess at where it was."""
    return seconds + time.localtime(seconds).tm_gmtoff


def _written(text: Any) -> int | None:
    """In the forms of EXIF, XMP, IPTC and e-mail. A time zone is ignored, and a missing month or day is the first."""
    if not isinstance(text, str):
        return None
    if match := _WRITTEN.match(text):
        year, month, day, *clock = (int(part or 0) for part in match.groups())
        return _seconds(year, month or 1, day or 1, *clock) or _seconds(year, month, day)
    from email.utils import parsedate

    return _seconds(*parts[:6]) if (parts := parsedate(text[:100])) else None


def in_exif(tag: Callable[[int], Any]) -> int | None:
    return next(filter(None, (_written(tag(number)) for number in (_ORIGINAL, _DIGITISED, _MODIFIED))), None)


def _in_name(name: str) -> int | None:
    for match in _IN_NAME.finditer(name):
        year, month, day, hour, *rest = (int(match[part] or 0) for part in "year month day hour minute second".split())
        hour = hour % 12 + 12 * (match["half"].lower() == "p") if match["half"] else hour
        if (seconds := _seconds(year, month, day, hour, *rest)) and seconds < time.time() + 86400:
            return seconds
    return None


def date_taken(name: str, tag: Callable[[int], Any], embedded: Properties, sidecar: Properties) -> Dated | None:
    """A sidecar holds corrections, so it comes first. Then come the times of taking, scanning and editing."""

    def first(properties: Properties, *names: str) -> int | None:
        return next(filter(None, (_written(text) for name in names for text in properties.get(name, ()))), None)

    def in_iptc(day: int, clock: int) -> int | None:
        return _written(" ".join(embedded.get(f"iptc:{number}", [""])[0] for number in (day, clock)).strip() or None)

    def candidates() -> Iterator[tuple[int | None, str]]:
        yield first(sidecar, *_TAKEN_IN_XMP), "sidecar"
        yield _written(tag(_ORIGINAL)), "exif"
        yield first(embedded, *_TAKEN_IN_XMP), "xmp"
        yield in_iptc(55, 60), "iptc"
        yield first(sidecar, *_DIGITISED_IN_XMP), "sidecar"
        yield _written(tag(_DIGITISED)), "exif"
        yield first(embedded, *_DIGITISED_IN_XMP), "xmp"
        yield in_iptc(62, 63), "iptc"
        yield first(embedded, "png:creation time"), "png"
        yield next((on_the_wall_clock(int(each)) for each in sidecar.get("takeout:taken", ())), None), "takeout"
        yield _written(tag(_MODIFIED)), "exif"
        yield _in_name(name), "name"

    return next((Dated(seconds, source) for seconds, source in candidates() if seconds), None)
