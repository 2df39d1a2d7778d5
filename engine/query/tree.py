"""A query as a tree. Terms are leaves that score photos, and conditions are leaves that a photo meets or fails."""

import math
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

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


class Period(NamedTuple):
    """From one second up to another, perhaps in some months only. A season's are six later south of the equator."""

    start: float = -math.inf
    end: float = math.inf
    months: tuple[int, ...] = ()
    is_season: bool = False
    day: int = 0  # of the month, or any

    def overlaps(self, other: "Period") -> bool:
        in_months = not (self.months and other.months) or not set(self.months).isdisjoint(other.months)
        on_days = not (self.day and other.day) or self.day == other.day
        return in_months and on_days and max(self.start, other.start) < min(self.end, other.end)


class Fact(NamedTuple):
    """Something known about a photo.

    `kind` is "words" in its names and texts, a "camera", a "date", a "rating" or a "look". `value` is the `Period`,
    the lowest and highest rating, or the look's name.
    """

    text: str
    kind: str = "words"
    value: Any = None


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
    as_typed: str = ""  # a folder that was given by a relative path, which may be its bare name


Term: TypeAlias = "Colour | Word | Fact | FreeText | And[Term] | Or[Term] | Not[Term]"
Condition: TypeAlias = "Compare | Filter | And[Condition] | Or[Condition] | Not[Condition]"


def placed(term: Term, place: Place) -> Term:
    """With a place added to each of its colours and words."""
    match term:
        case Colour() | Word():
            return term._replace(place=tuple(sorted({*term.place, *place})))
        case Not(child):
            return Not(placed(child, place))
        case And(children) | Or(children):
            return replace(term, children=tuple(placed(child, place) for child in children))
    return term


def _bracketed(term: Term) -> str:
    is_compound = isinstance(term, And) or (isinstance(term, Or) and len(set(map(label, term.children))) > 1)
    return f"({label(term)})" if is_compound else label(term)


def label(term: Term) -> str:
    """A term as a user would type it."""
    match term:
        case Not(child):
            return f"no {_bracketed(child)}"
        case And(children):
            return ", ".join(map(label, children))
        case Or(children, sure_first):
            return label(children[0]) if sure_first else " or ".join(dict.fromkeys(map(_bracketed, children)))
        case FreeText(text) | Fact(text):
            return text
    share = f"{term.share * 100:g}% " if isinstance(term, Colour) and term.share is not None else ""
    return f"{share}{term.text} {place_name(term.place)}".strip()
