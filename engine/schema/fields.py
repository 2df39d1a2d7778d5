"""The facts about a photo that can be filtered, sorted and shown. Each is declared here, and nowhere else."""

import json
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from pixhound.store.records import Record

Exif = Mapping[int, Any]  # by tag number, from the main directory and the Exif one

_MAKE, _MODEL, _ISO, _LENS = 271, 272, 34855, 42036
_LONGEST_TEXT = 256  # characters; a damaged tag can be of any length


class Field(NamedTuple):
    """It is worked out from a photo's record, or else read from its file and stored.

    A time is in seconds since 1970, as read off a wall clock. A photo that lacks the field has None.
    """

    name: str
    type: Literal["number", "text", "time"]
    of_record: Callable[[Record], float | bytes | None] | None = None
    of_exif: Callable[[Exif], Any] | None = None
    fingerprint: str = "1"  # change it to have every file read again

    @property
    def table(self) -> str:
        return f"field.{self.name}"

    def read(self, exif: Exif) -> bytes:
        """Its value as the store keeps it. A tag of the wrong kind counts as none."""
        assert self.of_exif
        try:
            value = self.of_exif(exif)
            value = (_text(value) or None) if self.type == "text" else _number(value)
        except (TypeError, ValueError, IndexError, ZeroDivisionError):
            value = None
        return json.dumps(value).encode()


def _text(value: Any) -> str:
    return " ".join(value.partition("\0")[0].split())[:_LONGEST_TEXT] if isinstance(value, str) else ""


def _number(value: Any) -> float | None:
    number = float(value[0] if isinstance(value, tuple) else value)
    return number if math.isfinite(number) else None


def exif_tag(number: int) -> Callable[[Exif], Any]:
    return lambda exif: exif.get(number)


def _taken(record: Record) -> int:
    """EXIF's time, else the file's."""
    if record.content.taken is not None:
        return record.content.taken
    seconds = record.file.modified // 1_000_000_000
    return seconds + time.localtime(seconds).tm_gmtoff


def _camera(exif: Exif) -> str:
    """Some makers repeat their name in the model, as in "NIKON CORPORATION" and "NIKON D90"."""
    make, model = _text(exif.get(_MAKE)), _text(exif.get(_MODEL))
    return model if model.lower().startswith(make.lower().partition(" ")[0]) else f"{make} {model}"


FIELDS = [
    Field("name", "text", lambda record: record.file.path.rpartition(b"/")[2]),
    Field("folder", "text", lambda record: record.file.path.rpartition(b"/")[0]),
    Field("taken", "time", _taken),
    Field("width", "number", lambda record: record.content.width),
    Field("height", "number", lambda record: record.content.height),
    Field("size", "number", lambda record: record.file.size),
    Field("camera", "text", of_exif=_camera),
    Field("lens", "text", of_exif=exif_tag(_LENS)),
    Field("iso", "number", of_exif=exif_tag(_ISO)),
]
