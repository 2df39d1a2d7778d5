"""A query as a tree. Terms are leaves that score photos, and conditions are leaves that a photo meets or fails."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from pixhound.colour.regions import ANYWHERE, Place, place_name

Child = TypeVar("Child", covariant=True)


@dataclass(frozen=True)
class And(Generic[Child]):
    children: tuple[Child, ...]


@dataclass(frozen=True)
class Or(Generic[Child]):
    children: tuple[Child, ...]
    sure_first: bool = False  # all but the first are only guesses at what was meant


@dataclass(frozen=True)
class Not(Generic[Child]):
    child: Child


class Colour(NamedTuple):
    """A basic name with a tone ("light", "dark" or ""), a tone alone, or an exact colour."""

    text: str
    name: str | None = None
    tone: str = ""
    rgb: tuple[int, int, int] | None = None
    share: float | None = None
    place: Place = ANYWHERE
    is_explicit: bool = False  # a code, a name after `colour:`, or one that no model knows: never part of a description


class Word(NamedTuple):
    """A keyword, or a description in built-in words. `tagged` asks for linked photos only, with no guesses."""

    text: str
    tagged: bool = False
    place: Place = ANYWHERE


class FreeText(NamedTuple):
    """A description for the neural model."""

    text: str


class FieldName(NamedTuple):
    name: str


class Compare(NamedTuple):
    """`operator` is one of Python's six, or "contains" or "lacks" for a part of a text."""

    field: str
    operator: str
    value: float | str | FieldName


class Filter(NamedTuple):
    """A condition that is not about one field: "under" a folder, matching a "glob", or having a "tag"."""

    kind: str
    value: str


Term: TypeAlias = "Colour | Word | FreeText | And[Term] | Or[Term] | Not[Term]"
Condition: TypeAlias = "Compare | Filter | And[Condition] | Or[Condition] | Not[Condition]"


def label(term: Term) -> str:
    """A term as a user would type it."""
    match term:
        case Not(child):
            return f"no {label(child)}"
        case And(children):
            return ", ".join(map(label, children))
        case Or(children, sure_first):
            return label(children[0]) if sure_first else " or ".join(map(label, children))
        case FreeText(text):
            return text
    share = f"{term.share * 100:g}% " if isinstance(term, Colour) and term.share is not None else ""
    return f"{share}{term.text} {place_name(term.place)}".strip()
