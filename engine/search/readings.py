"""The other readings of a word or description: "turkey" may be a country, and any word the name of a folder."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pixhound.colour.palette import NAMES
from pixhound.query import words
from pixhound.query.grammar import is_grammar
from pixhound.search.facts import Meets, all_met, any_met, toned
from pixhound.search.keywords import Keyword
from pixhound.search.lexicon import Lexicon
from pixhound.search.logic import AllOf, AnyOf
from pixhound.search.scorer import BEST_GUESS, SURE, Guide, Guided, RowList, Scorer, Scores
from pixhound.search.written import WrittenWords
from pixhound.segments.segment import Segment

_BESIDE_A_FACT = 1 / 3  # a guess is raised to this power
_OUTSIDE = 0.5  # what is left of the guess for a photo outside the folder or place that was probably meant
_NAMING = ("folder", "city", "region", "country")
_LONGEST_UNIT = 4  # words
_MOST_COMBINED = 3  # units, of which every choice is a search of its own
_SCREENSHOT_NAMES = (
    "screen shot",
    "screen capture",
    "bildschirmfoto",
    "schermata",
    "captura pantalla",
    "capture ecran",
)


class _Unit(NamedTuple):
    """A word or phrase of a description, with the photos that are known to have it."""

    text: str
    fact: Meets
    is_minor: bool  # a colour or a small number says too little alone


class Readings(AnyOf):
    """A keyword, and the ways in which facts can stand in for some of its words, or for all."""

    def __init__(self, keyword: Keyword, others: list[Scorer], whole: Meets | None, weight: float) -> None:
        super().__init__([keyword, *others], AllOf, [weight, *[1] * len(others)])
        self._whole = whole

    def negated(self) -> Scorer:
        absent = self.children[0].negated()
        return AllOf([absent, self._whole.negated()]) if self._whole else absent


class _Rest(Guided):
    """A guess at the words that the facts leave. Part of the query is sure, so it scores above its own chance."""

    def __init__(self, guide: Guide) -> None:
        super().__init__(guide._replace(likeness=lambda each: guide.likeness(each) ** _BESIDE_A_FACT * BEST_GUESS))

    def matches(self, segment: Segment, rows: RowList) -> list[str]:
        return ["guess"] * len(rows)


def _among_the_sure(guide: Guide) -> Scorer:
    """Above every guess and below every tag, and there in the order of the guess."""

    def likeness(distances: Scores) -> Scores:
        return BEST_GUESS + (SURE - BEST_GUESS) * (0.2 + 1.6 * guide.likeness(distances).astype(np.float64) ** 0.25)

    return Guided(guide._replace(likeness=likeness))


def _units(text: str, lexicon: Lexicon, written: WrittenWords) -> Iterator[_Unit]:
    if not lexicon.is_built_in(text):
        yield _Unit(text, written.anywhere(text), False)
        return
    parts, start = words.split(text), 0
    while start < len(parts):
        for end in range(min(len(parts), start + _LONGEST_UNIT), start, -1):
            unit = " ".join(parts[start:end])
            if unit == "black and white" or lexicon.has_entry(unit):
                break
            if not is_grammar(parts[start]) and not is_grammar(parts[end - 1]) and written.names_place(unit):
                break
        start, is_minor = end, unit in NAMES or (unit.isdigit() and len(unit) < 3)
        if unit == "black and white":
            yield _Unit(unit, toned(unit), False)
        elif is_minor or not is_grammar(unit):
            # "Apple" is a fruit before it is a phone, and "beach" is not Long Beach.
            fact = written.anywhere(unit, whole_place=" " not in unit, camera=not lexicon.is_concrete(unit))
            others = _SCREENSHOT_NAMES if words.key(unit) == "screenshot" else ()
            yield _Unit(unit, any_met([fact, *map(written.in_texts, others)]), is_minor)


def with_other_readings(
    keyword: Keyword, text: str, lexicon: Lexicon, written: WrittenWords, guess: Callable[[str], Guide | None]
) -> Scorer:
    """`guess` gives a model's guess at some words."""
    units = list(_units(text, lexicon, written))
    known = [unit for unit in units if unit.fact.tests]
    major = [unit for unit in known if not unit.is_minor or len(units) == 1][:_MOST_COMBINED]
    if not major:
        return keyword
    choices = [chosen for size in range(len(major), 0, -1) for chosen in combinations(major, size)]
    unrejected = Meets([("", lambda segment, rows: ~keyword.rejects(segment, rows))])
    others, whole = list[Scorer](), None
    for chosen in dict.fromkeys([tuple(known), *choices]):
        fact, rest = (
            all_met([*(unit.fact for unit in chosen), unrejected]),
            [each for each in units if each not in chosen],
        )
        if not rest:
            whole, guide = fact, guess(text) if lexicon.is_built_in(text) else None
            others.append(AllOf([fact, _among_the_sure(guide)]) if guide else fact)
            if guide and (lacking := written.lacking(guide.descriptor)):
                others.append(all_met([fact, lacking]))
        elif guide := guess(text if all(unit.is_minor for unit in rest) else " ".join(unit.text for unit in rest)):
            others.append(AllOf([fact, _Rest(guide)]))
    # No model sees the "honeymoon" in "honeymoon beach", so if that is a folder or a place, it was probably meant so.
    unseen = (unit for unit in major if len(units) > 1 and not lexicon.is_concrete(unit.text))
    is_named = any(name in _NAMING for unit in unseen for name, _ in unit.fact.tests)
    scorer = Readings(keyword, others, whole, _OUTSIDE if is_named and "tag" not in keyword.read_as else 1)
    scorer.read_as = (*keyword.read_as, *dict.fromkeys(name for unit in known for name, _ in unit.fact.tests))
    return scorer
