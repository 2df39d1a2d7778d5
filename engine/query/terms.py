"""The parts of a parsed query."""

from typing import NamedTuple

from pixhound.regions import ANYWHERE, Place, place_name


class Colour(NamedTuple):
    """A basic name with a tone ("light", "dark" or ""), a tone alone, or an exact colour."""

    text: str
    name: str | None = None
    tone: str = ""
    rgb: tuple[int, int, int] | None = None
    share: float | None = None
    place: Place = ANYWHERE
    negated: bool = False


class Word(NamedTuple):
    """A keyword. `tagged` asks for linked photos only, with no guesses."""

    text: str
    tagged: bool = False
    place: Place = ANYWHERE
    negated: bool = False


class FreeText(NamedTuple):
    """A description for the neural model."""

    text: str


class Either(NamedTuple):
    """Text that is a stored keyword, and also reads as other terms."""

    word: Word
    others: tuple["Term", ...]


Term = Colour | Word | FreeText | Either


def label(term: Term) -> str:
    """A term as a user would type it."""
    if isinstance(term, Either):
        return term.word.text
    if isinstance(term, FreeText):
        return term.text
    share = f"{term.share * 100:g}% " if isinstance(term, Colour) and term.share is not None else ""
    return f"{'no ' if term.negated else ''}{share}{term.text} {place_name(term.place)}".strip()
