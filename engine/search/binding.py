"""Binds the terms of a query to one state of an index, which makes scorers of them."""

import datetime

from pixhound.common.text import counted
from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.neural import Neural
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.parse import Reading, parse
from pixhound.query.spelling import unknown_word
from pixhound.query.tree import And, Colour, Fact, Filter, FreeText, Not, Or, Term, Word, label
from pixhound.results import ReadAs
from pixhound.search import facts
from pixhound.search.colours import ColourShare
from pixhound.search.facts import Meets
from pixhound.search.keywords import Keyword
from pixhound.search.lexicon import lexicon_of
from pixhound.search.likeness import guide_to
from pixhound.search.logic import AnyOf
from pixhound.search.policy import policy_of
from pixhound.search.readings import with_other_readings
from pixhound.search.scorer import BEST_GUESS, Guide, Guided, Scorer
from pixhound.search.written import WrittenWords
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables

_MOST_NOTED = 10  # unknown words, since finding near ones for each takes longer than a search


class BoundText:
    """`root` joins the terms, which must all fit. `tags` are the filters that its `tag:` terms imply."""

    def __init__(self, text: str, visual: bool, today: datetime.date, snapshot: Snapshot, tables: Tables) -> None:
        self._snapshot, self._tables, self._policy = snapshot, tables, policy_of(snapshot.settings)
        self._written = None if visual else WrittenWords(snapshot, tables)
        self._keywords: list[Keyword] = []
        self.notes: list[str] = []
        self.reads: set[str] = set()  # fields and descriptors
        self.is_guessing = False  # whether a model must see something in the photos
        terms, _, _, self.sort = self._read(text, today) if text else Reading(())
        self.root = self._policy.all_of(list(map(self._bind, terms)))
        self.reading = tuple(ReadAs(term.label, term.read_as) for term in self.root.terms)
        self.reading += (ReadAs(self.sort, ("order",)),) if self.sort else ()
        self.tags = tuple(Filter("tag", term.text) for term in terms if isinstance(term, Word) and term.tagged)
        for keyword in self._keywords:
            keyword.meet(self._keywords)
        del self._snapshot, self._tables, self._written  # it outlives the transaction

    def _read(self, text: str, today: datetime.date) -> Reading:
        known = lexicon_of(self._snapshot, self._tables).known._replace(written=self._written)
        reading = parse(text, known, "describe" if Neural.name in self._snapshot.schema.current else "correct", today)
        if not (reading.terms or reading.sort):
            if not (self._written and self._written.has_words(text)):
                raise UsageError(
                    f"the query {text!r} holds nothing to search for: give a subject, name, date or colour"
                )
            return Reading((Fact(words.fold(text)),))
        self.notes += [f"searched for {meant!r} in place of {word!r}" for word, meant in reading.corrected]
        self.notes += [f"left out the {unknown_word(word, known)}" for word in reading.left_out[:_MOST_NOTED]]
        return reading

    def _bind(self, term: Term) -> Scorer:
        scorer: Scorer
        match term:
            case And(children) | Or(children):
                bound = list(map(self._bind, children))
                scorer = self._joined(term, bound)
                read_as = tuple(dict.fromkeys(kind for each in bound for kind in each.read_as))
            case Not(child):
                was_guessing, positive = self.is_guessing, self._bind(child)
                scorer, read_as, self.is_guessing = positive.negated(), positive.read_as, was_guessing
            case Colour():
                scorer, read_as = self._colour(term), ("colour",)
            case Word():
                scorer = self._keyword(term)
                read_as = scorer.read_as
            case Fact():
                scorer = self._fact(term)
                read_as = (
                    tuple(dict.fromkeys(name for name, _ in scorer.tests)) if isinstance(scorer, Meets) else ("look",)
                )
            case FreeText(text):
                guide, self.is_guessing = guide_to(Neural.name, self._snapshot.schema[Neural].guess(text)), True
                scorer, read_as = Guided(guide), ("subject",)
        scorer.label, scorer.read_as = label(term), read_as
        self.reads |= scorer.reads
        return scorer

    def _joined(self, term: And[Term] | Or[Term], children: list[Scorer]) -> Scorer:
        """Facts alone join to one fact."""
        if len(known := [child for child in children if isinstance(child, Meets)]) == len(children):
            return facts.all_met(known) if isinstance(term, And) else facts.any_met(known)
        if isinstance(term, And):
            return self._policy.all_of(children)
        return AnyOf(children, self._policy.all_of, [1, *[BEST_GUESS if term.sure_first else 1] * (len(children) - 1)])

    def _fact(self, term: Fact) -> Scorer:
        match term.kind:
            case "date":
                return facts.taken_in(term.value)
            case "rating":
                return facts.rated(*term.value)
            case "look":
                return facts.looking(term.value)
        assert self._written
        found = self._written.as_camera(term.text) if term.kind == "camera" else self._written.anywhere(term.text)
        return Meets(found.tests)  # a copy, since it gets a label

    def _colour(self, term: Colour) -> Scorer:
        palette = self._snapshot.schema[ColourShares].palette
        if term.name and term.name not in palette.names:
            self.notes.append(f"this index's palette has no {term.name}, so its nearest colour was used")
        return ColourShare(term, palette, self._policy.colour_intolerance)

    def _keyword(self, term: Word) -> Scorer:
        lexicon = lexicon_of(self._snapshot, self._tables)
        meaning = lexicon.require(term.text, term.tagged)
        guess = self._guess(term.text) if meaning.is_built_in else None
        self.is_guessing |= guess is not None
        if meaning.stands_in:
            self.notes.append(f"there is no keyword {term.text!r}, so {meaning.keywords[0]!r} was used")
        if term.place and not meaning.colours:
            self.notes.append(f"{term.text!r} has no linked colours, so its place was not used")
        self._keywords.append(keyword := self._policy.keyword(term, meaning, guess, self._snapshot, self._tables))
        kinds = ["tag"] * (term.tagged or lexicon.has_links(meaning.keywords)) + ["subject"] * meaning.is_built_in
        keyword.read_as = tuple(kinds) or ("colour",)
        if term.tagged or term.place or not (self._written and self._snapshot.settings.learned):
            return keyword
        return with_other_readings(
            keyword, term.text, lexicon, self._written, lambda text: guess if text == term.text else self._guess(text)
        )

    def _guess(self, text: str) -> Guide | None:
        """By the neural model once every photo has its vector, and otherwise by the vocabulary."""
        schema = self._snapshot.schema
        if Neural.name in schema.current:
            if not (lacking := self._snapshot.count_lacking(Neural.name)):
                return guide_to(Neural.name, schema[Neural].guess(f"a photo of {text}."))
            self.notes.append(note_on_missing_neural(lacking, "scene"))
        if vocabulary := schema.descriptors["scene"].vocabulary:
            parts = words.split(text)
            return guide_to("scene", vocabulary.guess(parts)) if vocabulary.spellings.entries_in(parts) else None
        self.notes.append(
            f"this index was made with another scene model, so {text!r} rests on tags, names and colours alone: "
            "run `pixhound index`"
        )
        return None


def note_on_missing_neural(count: int, used: str) -> str:
    return f"the neural vector is missing for {counted(count, 'photo')}, so {used} was used"


def bind_text(text: str, visual: bool, snapshot: Snapshot, tables: Tables) -> BoundText:
    key = text, visual, datetime.date.today()
    return snapshot.keep("text", key, lambda: BoundText(*key, snapshot, tables))
