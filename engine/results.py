"""What the API returns."""

import os
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

_FILE_NAMES = sys.getfilesystemencoding()


class Hit:
    """One search result. `match` says what the query's keywords rest on: "tag", "feedback", "guess" or None."""

    def __init__(self, id: int, name: bytes, score: float) -> None:
        self.id = id
        self.score = score
        self._name = name

    _origin: int | None = None  # names the open index in which `id` has its meaning
    match: str | None = None
    parts: dict[str, float] | None = None  # each term's own score, with explain=True

    @cached_property
    def path(self) -> Path:
        return Path(self)

    def __fspath__(self) -> str:
        return self._name.decode(_FILE_NAMES, "surrogateescape")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self._name, self.score) == (other.id, other._name, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self._name))

    def __repr__(self) -> str:
        return f"Hit(id={self.id}, path={os.fspath(self)!r}, score={self.score:.4f})"


class Hits(list[Hit]):
    """Results, best first. `notes` says where the query was not used exactly as written."""

    notes: tuple[str, ...] = ()

    def __getitem__(self, position: Any) -> Any:
        found = super().__getitem__(position)
        return Hits(found) if isinstance(position, slice) else found

    def sheet(self, path: str | os.PathLike[str]) -> None:
        """Save a contact sheet with ranks, names and scores."""
        from pixhound.images.sheet import contact_sheet, save

        save(contact_sheet({"": self}), path)

    def _repr_html_(self) -> str:
        from pixhound.images.sheet import html

        return html(self)


class Photo(NamedTuple):
    """An indexed file."""

    id: int
    path: Path
    width: int
    height: int
    size: int


class Duplicate(NamedTuple):
    """A member of a group of copies.

    `score` and `relation` compare it with the version that it is a plain copy of, else with the group's first. Among
    the copies of one image, they compare it with that image.
    """

    id: int
    path: Path
    width: int
    height: int
    size: int
    score: float
    exact: bool  # another file has the same bytes; with `of`, that image has
    relation: str
    spare: bool  # another file of the group, which is not spare, holds everything that this one does
    spare_of: int | None  # the id of that file


class Groups(list[list[Duplicate]]):
    """Groups of copies. `notes` says which photos could not be compared."""

    notes: tuple[str, ...] = ()


class Undone(NamedTuple):
    action: str  # "tag", "untag", "feedback" or "import"
    keywords: list[str]
    photos: int


class Checked(NamedTuple):
    photos: int
    rebuilt: bool  # derived files were damaged and have been made again


class Keyword(NamedTuple):
    keyword: str
    colours: list[str]
    photos: int  # linked by a tag or feedback
    built_in: bool  # the shipped model can guess it


class PhotoKeyword(NamedTuple):
    keyword: str
    weight: float  # a link's weight, or a guess's probability
    source: str  # "tag", "file", "feedback", "import", "colour" or "guess"


class Description(NamedTuple):
    id: int | None
    path: Path | None
    width: int
    height: int
    taken: str | None
    shares: dict[str, dict[str, float]]  # region, then colour name
    dominant: dict[str, str]
    swatches: dict[str, dict[str, float]]  # region, then hex colour
    keywords: list[PhotoKeyword]
    texture: list[int]
    rejected: list[str]  # keywords that the user has said do not fit


class Problem(NamedTuple):
    path: Path
    cause: str


@dataclass
class Report:
    """What an indexing run did."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    embedded: int = 0
    skipped: list[Problem] = field(default_factory=list)
    offline: list[Path] = field(default_factory=list)
    waiting: int = 0  # photos whose files have gone, and whose tags wait for them
    photos: int = 0
    seconds: float = 0.0


class Info(NamedTuple):
    path: Path
    photos: int
    format: int
    settings: dict[str, Any]
    roots: dict[str, list[str]]  # each with its exclude patterns
    offline: list[Path]
    failed: list[Problem]
    waiting: list[Path]  # where the photos were whose tags wait for them
    keywords: int
    texture_classes: list[int]  # training windows in each class
    neural: dict[str, Any] | None
    bytes: int


def _plain_hit(hit: Hit) -> dict[str, Any]:
    found: dict[str, Any] = {"id": hit.id, "path": hit.__fspath__(), "score": hit.score}
    if hit.match:
        found["match"] = hit.match
    if hit.parts:
        found["parts"] = hit.parts
    return found


def plain(value: Any) -> Any:
    """Any result as JSON-ready lists and dicts."""
    if isinstance(value, Hits):
        return list(map(_plain_hit, value))
    if isinstance(value, Report):
        return plain(vars(value))
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, Path) else value


def printable(text: str | bytes | os.PathLike[str]) -> str:
    """Users' text with control characters and undecodable bytes spelt out, so that it is safe to show."""
    text = os.fsdecode(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
