"""What the API returns."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pixhound.sources.keys import local_path, shown


class Hit:
    """One search result.

    Attributes:
        id: The photo's number in this index.
        key: Its absolute path or URL, which names it in any call.
        path: The same as a Path for a local file, and otherwise None.
        score: From 0 to 1. It orders one query's hits.
        match: What the least sure of the query's words rests on: "tag", "feedback", "guess", "colour", "date", a
            field such as "folder" or "city", or None.
        parts: Each term's own score, with `explain=True`.
        metadata: Its fields, as they were at the search. One that the photo lacks is None.
    """

    parts: dict[str, float] | None = None

    def __init__(self, id: int, key: bytes, score: float, match: str, source: "HitSource", row: int) -> None:
        self.id, self.score, self.match = id, score, match or None
        self._key, self._source, self._row = key, source, row

    @property
    def key(self) -> str:
        return os.fsdecode(self._key)

    @cached_property
    def path(self) -> Path | None:
        return local_path(self._key)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return self._source[1](self._row)

    def is_from(self, origin: int) -> bool:
        """Whether its id has a meaning in the index with this origin."""
        return self._source[0] == origin

    def __getstate__(self) -> dict[str, Any]:
        """A pickled hit takes its fields along, and not the index that they are read from."""
        return vars(self) | {"metadata": self.metadata, "_source": (self._source[0], None)}

    def __fspath__(self) -> str:
        return self.key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self._key, self.score) == (other.id, other._key, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self._key))

    def __repr__(self) -> str:
        return f"Hit(id={self.id}, path={self.key!r}, score={self.score:.4f})"


HitSource = tuple[int, Callable[[int], dict[str, Any]]]  # the index's origin, and what reads a row's fields


class ReadAs(NamedTuple):
    """One term of a query's text, and what it was taken for, such as a "subject", a "date" or a "folder"."""

    text: str
    kinds: tuple[str, ...]


class Copied(NamedTuple):
    files: list[Path]  # the copy of each hit that could be read, which may have been there already
    failed: list["Problem"]


class Hits(list[Hit]):
    """Results, best first. `reading` says how the text was read, and `notes` where it was not used as written."""

    reading: tuple[ReadAs, ...] = ()
    notes: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()  # those that the request asked to have shown

    def __getitem__(self, position: Any) -> Any:
        found = super().__getitem__(position)
        return Hits(found) if isinstance(position, slice) else found

    def sheet(self, path: str | os.PathLike[str]) -> None:
        """Save a contact sheet with ranks, names and scores.

        Args:
            path: A .png or .jpg file. An earlier sheet is replaced.

        Raises:
            UsageError: There are over 1,000 hits, or the path holds another image or has another extension.
        """
        from pixhound.images.sheet import contact_sheet, save

        save(contact_sheet({"": self}), path)

    def copy_to(self, folder: str | os.PathLike[str]) -> Copied:
        """Copy the hits' files into a folder. Nothing is overwritten: a name that is taken gets a number.

        Args:
            folder: It is made if need be. A file that it already holds under the same name is not copied again.

        Returns:
            The copies, and the hits that could not be read.

        Raises:
            PixhoundError: The folder cannot be written.
        """
        from pixhound.sources.copying import copy_into

        copies, failures = copy_into([hit._key for hit in self], Path(folder).expanduser())
        return Copied(copies, [Problem(shown(key), cause) for key, cause in failures])

    def _repr_html_(self) -> str:
        from pixhound.images.sheet import html

        return html(self)


class Photo(NamedTuple):
    """An indexed file."""

    id: int
    path: Path | None
    width: int
    height: int
    size: int
    key: str


class Duplicate(NamedTuple):
    """A member of a group of copies.

    `score` and `relation` compare it with the version that it is a plain copy of, else with the group's first. Among
    the copies of one image, they compare it with that image.
    """

    id: int
    path: Path | None
    width: int
    height: int
    size: int
    score: float
    exact: bool  # another file has the same bytes; with `of`, that image has
    relation: str
    spare: bool  # another file of the group, which is not spare, holds everything that this one does
    spare_of: int | None  # the id of that file
    key: str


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
    path: Path | str | None
    width: int
    height: int
    taken: str | None
    shares: dict[str, dict[str, float]]  # region, then colour name
    dominant: dict[str, str]
    swatches: dict[str, dict[str, float]]  # region, then hex colour
    keywords: list[PhotoKeyword]
    texture: list[int]
    rejected: list[str]  # keywords that the user has said do not fit
    metadata: dict[str, Any]  # the fields that it has


class Problem(NamedTuple):
    path: Path | str
    cause: str


@dataclass
class Report:
    """What an indexing run did."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    embedded: int = 0  # photos that were given a neural vector
    completed: int = 0  # photos that were given other vectors or fields that they lacked
    skipped: list[Problem] = field(default_factory=list)
    damaged_metadata: list[Problem] = field(default_factory=list)  # photos that were indexed without some of theirs
    offline: list[Path | str] = field(default_factory=list)
    waiting: int = 0  # photos whose files have gone, and whose tags wait for them
    incomplete: int = 0  # photos that still lack a vector or field
    photos: int = 0
    seconds: float = 0.0


class Info(NamedTuple):
    path: Path
    photos: int
    format: int
    settings: dict[str, Any]
    roots: dict[str, list[str]]  # each with its exclude patterns
    offline: list[Path | str]
    failed: list[Problem]
    waiting: list[Path | str]  # where the photos were whose tags wait for them
    keywords: int
    texture_classes: list[int]  # training windows in each class
    neural: dict[str, Any] | None
    bytes: int
    descriptors: dict[str, dict[str, Any]]  # each one's fingerprint, type and shape
    fields: dict[str, str]  # each one's type
    incomplete: int  # photos that lack a vector or field


def _plain_hit(hit: Hit, hits: Hits) -> dict[str, Any]:
    found: dict[str, Any] = {"id": hit.id, "path": hit.key, "score": hit.score}
    if hit.match:
        found["match"] = hit.match
    if hit.parts:
        found["parts"] = hit.parts
        found["reading"] = plain(hits.reading)
    if hits.fields:
        found["metadata"] = {name: hit.metadata[name] for name in hits.fields}
    return found


def plain(value: Any) -> Any:
    """Any result as JSON-ready lists and dicts."""
    if isinstance(value, Hits):
        return [_plain_hit(hit, value) for hit in value]
    if isinstance(value, Report):
        return plain(vars(value))
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, Path) else value
