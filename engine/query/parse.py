"""Query text to terms.

`tokens` cuts it into clauses, and `phrases` reads those. `descriptions` then joins the words that are about one thing,
and `arrange` gives each modifier to its terms.
"""

import datetime
import re
from typing import NamedTuple

from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.arrange import Entry, Item, Mark, arrange, as_terms, is_mark
from pixhound.query.descriptions import join_descriptions
from pixhound.query.joints import with_alternatives, without_gaps
from pixhound.query.known import KnownWords
from pixhound.query.phrases import Flat, read_items
from pixhound.query.spelling import correction, unknown_word
from pixhound.query.tokens import Brackets, Token, clauses_in
from pixhound.query.tree import And, Colour, Fact, FreeText, Not, Or, Term, Word

MAX_LENGTH = 2000
MAX_TERMS = 32
_MOST_CORRECTED = 10  # words, since each takes longer than a search

_FREE_TEXT = 'For any text: pip install ".[neural]", then pixhound index --neural'


class Reading(NamedTuple):
    terms: tuple[Term, ...]  # all of them must fit
    left_out: tuple[str, ...] = ()  # unknown words
    corrected: tuple[tuple[str, str], ...] = ()  # misspelt words, each with what was read in its place
    sort: str | None = None  # as in "newest first"


def parse(text: str, known: KnownWords, unknown: str = "correct", today: datetime.date | None = None) -> Reading:
    """An unknown word is corrected or else left out ("correct"), or makes its clause free text ("describe").

    With "accept" it is a new keyword, and the text has no dates.
    """
    if len(text) > MAX_LENGTH:
        raise UsageError(f"the query is longer than {MAX_LENGTH} characters")
    today = None if unknown == "accept" else today or datetime.date.today()
    # Folding twice can differ from folding once, and a keyword may be typed either as it was given or as it is listed.
    folded = text if text in known.stored else words.fold(text)
    if folded in known.stored:
        return _whole_keyword(folded, known, today)
    reading, corrected = _Reader(known, unknown, today).read(folded), {}
    names = {words.fold(word) for word in words.split(text)[1:] if word.istitle()}
    for word in reading.left_out[:_MOST_CORRECTED]:
        if meant := correction(word, known, is_name=word in names):
            folded, corrected[word] = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", meant, folded), meant
    if corrected:
        reading = _Reader(known, unknown, today).read(folded)._replace(corrected=tuple(corrected.items()))
    if reading.left_out and not reading.terms:
        raise UsageError(f"{unknown_word(reading.left_out[0], known)} {_FREE_TEXT}")
    return reading


def _whole_keyword(keyword: str, known: KnownWords, today: datetime.date | None) -> Reading:
    """A keyword can be anything, even "me", "no entry" or "light blue". Typed alone, it is always found."""
    try:
        others, left_out, *_ = _Reader(known._replace(stored=frozenset()), "correct", today).read(keyword)
    except UsageError:
        return Reading((Word(keyword),))
    if others and not left_out:
        if all(isinstance(term.child if isinstance(term, Not) else term, Colour) for term in others):
            return Reading((Or((Word(keyword, tagged=True), And(others)), sure_first=True),))
        if len(others) == 1 and isinstance(others[0], Or) and Word(keyword) in others[0].children:  # a date too
            return Reading(others)
    return Reading((Word(keyword),))


class _Reader:
    """Reads one text."""

    def __init__(self, known: KnownWords, unknown: str, today: datetime.date | None) -> None:
        self._known, self._unknown, self._today = known, unknown, today
        self._left_out: list[str] = []
        self._sort: str | None = None
        self._count = 0

    def read(self, folded: str) -> Reading:
        terms = self._terms(clauses_in(folded, self._known.stored, self._today))
        return Reading(terms, tuple(dict.fromkeys(self._left_out)), sort=self._sort)

    def _terms(self, clauses: list[list[Token]]) -> tuple[Term, ...]:
        if len(clauses) > 2 and clauses[-1] and isinstance(joint := clauses[-1][0], re.Match) and joint[0] == "or":
            listed = [token for clause in clauses[:-1] for token in (joint, *clause)]  # "beach, lake, or forest"
            clauses = [listed[1:] + clauses[-1]]
        entries: list[Entry] = []
        read = [self._items([self._group(t) if isinstance(t, Brackets) else t for t in clause]) for clause in clauses]
        for items in with_alternatives(read, self._known.written):
            arrange(join_descriptions(items), entries)
        self._count += len(entries)
        if self._count > MAX_TERMS:
            raise UsageError(f"the query has more than {MAX_TERMS} terms")
        return tuple(dict.fromkeys(as_terms(entries)))

    def _group(self, brackets: Brackets) -> Item:
        terms = self._terms(brackets.clauses)
        if not terms:
            return Mark("nothing", "")
        return terms[0] if len(terms) == 1 and isinstance(terms[0], Or | Fact) else And(terms)

    def _items(self, tokens: list[Flat]) -> list[Item]:
        items = read_items(tokens, self._known)
        strangers = [item.text for item in items if isinstance(item, Mark) and item.kind == "unknown"]
        self._sort = next((item.text for item in items if isinstance(item, Mark) and item.kind == "order"), self._sort)
        if strangers and self._unknown == "describe":
            plain = [t for t in tokens if isinstance(t, re.Match) and not (t["prefix"] or t["forced"] or t["hex"])]
            facts = [item for item in items if isinstance(item, Fact) and item not in tokens and item.kind != "date"]
            text = " ".join(token[0] for token in plain)
            for fact in facts:
                text = " ".join(text.replace(fact.text, "").split())
            return [FreeText(text), *facts, *read_items([each for each in tokens if each not in plain], self._known)]
        if self._unknown == "accept":
            return [Word(item.text) if isinstance(item, Mark) and item.text in strangers else item for item in items]
        self._left_out += strangers
        return without_gaps([item for item in items if not is_mark(item, "order")])
