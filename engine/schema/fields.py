"""The facts about a photo that can be filtered, sorted and shown. Each is declared here, and nowhere else."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from pixhound.metadata.dates import on_the_wall_clock
from pixhound.metadata.held import Metadata
from pixhound.store.records import Record

BY_FILE_TIME = "file time"

_DESCRIPTION, _MAKE, _MODEL, _RATING, _ISO, _LENS = 270, 271, 272, 18246, 34855, 42036
_WINDOWS_TITLE, _WINDOWS_COMMENT, _WINDOWS_SUBJECT = 40091, 40092, 40095
# What cameras write in place of a description, such as "OLYMPUS DIGITAL CAMERA" and "SONY DSC".
_CAMERAS_OWN = r"(\S+ ){0,2}(digital (still )?camera|dsc( picture)?|action cam)\s*|default|null|dcf 1.0|dcim\\.*|<.*>"
_LONGEST_TEXT = 2000  # characters; a damaged tag can be of any length


class Field(NamedTuple):
    """It is read from a photo's file and stored. If that gives nothing, it may be worked out from the photo's record.

    A time is in seconds since 1970, as read off a wall clock. A photo that lacks the field has None.
    """

    name: str
    type: Literal["number", "text", "time"]
    of_file: Callable[[Metadata], Any] | None = None
    of_record: Callable[[Record], Any] | None = None
    words: Literal["", "file", "text", "camera", "place"] = ""  # how a query's words find it, if they do
    fingerprint: str = "1"  # change it to have every file read again

    def read(self, metadata: Metadata) -> Any:
        """A tag of the wrong kind counts as none."""
        assert self.of_file
        try:
            value = self.of_file(metadata)
            return (_text(value) or None) if self.type == "text" else _number(value)
        except (TypeError, ValueError, IndexError, ZeroDivisionError):
            return None


def pack_fields(metadata: Metadata) -> bytes:
    """The values that are read from a file, as the store keeps them: a JSON list, less the nulls at its end."""
    values = [field.read(metadata) for field in FIELDS if field.of_file]
    while values and values[-1] is None:
        values.pop()
    return json.dumps(values, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _text(value: Any) -> str:
    return " ".join(value.partition("\0")[0].split())[:_LONGEST_TEXT] if isinstance(value, str) else ""


def _number(value: Any) -> float | None:
    number = float(value[0] if isinstance(value, tuple) else value)
    return None if not math.isfinite(number) else int(number) if number.is_integer() else number


def exif_tag(number: int) -> Callable[[Metadata], Any]:
    return lambda metadata: metadata.tag(number)


def _taken(record: Record) -> int:
    return on_the_wall_clock(record.file.modified // 10**9) if record.content.taken is None else record.content.taken


def _camera(metadata: Metadata) -> str:
    """Some makers repeat their name in the model, as in "NIKON CORPORATION" and "NIKON D90"."""
    make, model = metadata.text(_MAKE, "tiff:Make"), metadata.text(_MODEL, "tiff:Model")
    return model if model.lower().startswith(make.lower().partition(" ")[0]) else f"{make} {model}"


def _title(metadata: Metadata) -> str:
    return metadata.text("dc:title", "iptc:5", _WINDOWS_TITLE, "png:title", "photoshop:Headline", "iptc:105")


def _caption(metadata: Metadata) -> str:
    names = ("dc:description", "iptc:120", "takeout:description", "png:description")
    texts = [*map(metadata.text, names), *map(metadata.text, (_DESCRIPTION, _WINDOWS_COMMENT, _WINDOWS_SUBJECT))]
    for text in texts:
        if text and not re.fullmatch(_CAMERAS_OWN, text, re.IGNORECASE):
            return text
    return ""


# Those that most files have come first, which keeps the stored lists short.
FIELDS = [
    Field("name", "text", None, lambda record: record.file.path.rpartition(b"/")[2], "file"),
    Field("folder", "text", None, lambda record: record.file.path.rpartition(b"/")[0], "file"),
    Field("format", "text", lambda metadata: metadata.format, words="text"),
    Field("taken", "time", lambda metadata: metadata.date and metadata.date.seconds, _taken),
    Field(
        "dated_by",
        "text",
        lambda metadata: metadata.date and metadata.date.source,
        lambda record: BY_FILE_TIME if record.content.taken is None else "exif",
    ),
    Field("width", "number", None, lambda record: record.content.width),
    Field("height", "number", None, lambda record: record.content.height),
    Field("size", "number", None, lambda record: record.file.size),
    Field("camera", "text", _camera, words="camera"),
    Field("iso", "number", exif_tag(_ISO)),
    Field("lens", "text", lambda metadata: metadata.text(_LENS, "exifEX:LensModel", "aux:Lens")),
    Field("latitude", "number", lambda metadata: metadata.position and metadata.position.latitude),
    Field("longitude", "number", lambda metadata: metadata.position and metadata.position.longitude),
    Field("city", "text", lambda metadata: metadata.place.city, words="place"),
    Field("region", "text", lambda metadata: metadata.place.region, words="place"),
    Field("country", "text", lambda metadata: metadata.place.country, words="place"),
    Field("location", "text", lambda metadata: metadata.place.others, words="place"),
    Field("rating", "number", lambda metadata: metadata.text("xmp:Rating") or metadata.tag(_RATING)),
    Field("title", "text", _title, words="text"),
    Field("caption", "text", _caption, words="text"),
    Field("metadata_error", "text", lambda metadata: "; ".join(dict.fromkeys(metadata.problems))),
]
