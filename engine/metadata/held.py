"""All that has been read about one photo."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pixhound.metadata import dates, places
from pixhound.metadata.blocks import Properties
from pixhound.metadata.tags import Tags


@dataclass
class Metadata:
    """`exif` and `gps` list directories of tags, the most trusted first. `problems` says what could not be read."""

    name: str = ""
    format: str = ""
    exif: list[Tags | dict[int, Any]] = field(default_factory=list)
    gps: list[Tags | dict[int, Any]] = field(default_factory=list)
    embedded: Properties = field(default_factory=dict)  # from XMP, IPTC and a PNG's texts
    sidecar: Properties = field(default_factory=dict)  # from XMP files, and from Google Takeout's JSON
    problems: list[str] = field(default_factory=list)

    @contextlib.contextmanager
    def noting_problems(self) -> Iterator[None]:
        """One damaged block must cost neither the others nor the photo."""
        try:
            yield
        except Exception as error:  # Pillow raises many kinds
            if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek to where a bad header points
                raise
            self.problems.append(" ".join(str(error).split()) or "a block is damaged")

    def tag(self, number: int) -> Any:
        return _first_of(self.exif, number)

    def text(self, *names: str | int) -> str:
        """The first that has any, of some properties and EXIF tags. A sidecar's comes before the file's own."""
        for name in names:
            if isinstance(name, int):
                value = self.tag(name)
                # Windows keeps its texts in tags of its own, as UTF-16.
                value = value.decode("utf-16-le", "replace") if isinstance(value, bytes) and name > 40000 else value
            else:
                value = next(iter(self.sidecar.get(name) or self.embedded.get(name) or ()), None)
            if isinstance(value, str) and (text := " ".join(value.partition("\0")[0].split())):
                return text
        return ""

    @cached_property
    def date(self) -> dates.Dated | None:
        return dates.date_taken(self.name, self.tag, self.embedded, self.sidecar)

    @cached_property
    def position(self) -> places.Position | None:
        return (
            places.in_properties(self.sidecar, "exif")
            or places.in_tags(*(_first_of(self.gps, number) for number in range(1, 5)))
            or places.in_properties(self.embedded, "exif")
            or places.in_properties(self.sidecar, "takeout")
        )

    @cached_property
    def place(self) -> places.Place:
        """By its position, and otherwise as the file names it. The names that are not used so go in `others`."""
        written = places.Place(
            self.text("photoshop:City", "iptc:90"),
            self.text("photoshop:State", "iptc:95"),
            self.text("photoshop:Country", "iptc:101"),
            self.text("iptcCore:Location", "iptc:92"),
        )
        if not (found := self.position and places.place_at(self.position)):
            return written
        others = dict.fromkeys(name for name in (found.others, *written) if name and name not in found[:3])
        return found._replace(others=", ".join(others))


def _first_of(directories: list[Tags | dict[int, Any]], number: int) -> Any:
    return next((value for each in directories if (value := each.get(number)) is not None), None)
