"""Binds the terms of a query to one state of an index, which makes scorers of them."""

from pixhound.common.text import counted
from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.neural import Neural
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.parse import Reading, parse, unknown_word
from pixhound.query.tree import And, Colour, Filter, FreeText, Not, Or, Term, Word, label
from pixhound.search.colours import ColourShare
from pixhound.search.keywords import Keyword
from pixhound.search.lexicon import lexicon_of
from pixhound.search.likeness import guide_to
from pixhound.search.logic import AnyOf
from pixhound.search.policy import policy_of
from pixhound.search.scorer import Guide, Guided, Scorer
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables

_MOST_NOTED = 10  # unknown words, since finding near ones for each takes longer than a search


class BoundTerms:
    """`root` joins the terms, which must all fit. `tags` are the filters that its `tag:` terms imply."""

    def __init__(self, reading: Reading, snapshot: Snapshot, tables: Tables) -> None:
        terms, self.is_guessing = reading.terms, False  # whether a model must see something in the photos
        self._policy, self._keywords = policy_of(snapshot.settings), list[Keyword]()
        left_out = reading.left_out[:_MOST_NOTED]
        self.notes = [f"left out the {unknown_word(word, lexicon_of(snapshot, tables).known)}" for word in left_out]
        self.root = self._policy.all_of([self._bind(term, snapshot, tables) for term in terms])
        self.tags = tuple(Filter("tag", term.text) for term in terms if isinstance(term, Word) and term.tagged)
        for keyword in self._keywords:
            keyword.meet(self._keywords)

    def _bind(self, term: Term, snapshot: Snapshot, tables: Tables) -> Scorer:
        scorer: Scorer
        match term:
            case And(children):
                scorer = self._policy.all_of([self._bind(child, snapshot, tables) for child in children])
            case Or(children, sure_first):
                alternatives = [self._bind(child, snapshot, tables) for child in children]
                scorer = AnyOf(alternatives, self._policy.all_of, sure_first)
            case Not(child):
                was_guessing = self.is_guessing
                scorer, self.is_guessing = self._bind(child, snapshot, tables).negated(), was_guessing
            case Colour():
                scorer = self._colour(term, snapshot)
            case Word():
                scorer = self._keyword(term, snapshot, tables)
            case FreeText(text):
                scorer, self.is_guessing = Guided(guide_to(Neural.name, snapshot.schema[Neural].guess(text))), True
        scorer.label = label(term)
        return scorer

    def _colour(self, term: Colour, snapshot: Snapshot) -> Scorer:
        palette = snapshot.schema[ColourShares].palette
        if term.name and term.name not in palette.names:
            self.notes.append(f"this index's palette has no {term.name}, so its nearest colour was used")
        return ColourShare(term, palette, self._policy.colour_intolerance)

    def _keyword(self, term: Word, snapshot: Snapshot, tables: Tables) -> Scorer:
        meaning = lexicon_of(snapshot, tables).require(term.text, term.tagged)
        guess = self._guess(term.text, snapshot) if meaning.is_built_in else None
        self.is_guessing |= guess is not None
        if meaning.stands_in:
            self.notes.append(f"there is no keyword {term.text!r}, so {meaning.keywords[0]!r} was used")
        if term.place and not meaning.colours:
            self.notes.append(f"{term.text!r} has no linked colours, so its place was not used")
        self._keywords.append(self._policy.keyword(term, meaning, guess, snapshot, tables))
        return self._keywords[-1]

    def _guess(self, text: str, snapshot: Snapshot) -> Guide | None:
        """By the neural model once every photo has its vector, and otherwise by the vocabulary."""
        if Neural.name in snapshot.schema.current:
            if not (lacking := snapshot.count_lacking(Neural.name)):
                return guide_to(Neural.name, snapshot.schema[Neural].guess(f"a photo of {text}."))
            self.notes.append(f"the neural vector is missing for {counted(lacking, 'photo')}, so scene was used")
        if vocabulary := snapshot.schema.descriptors["scene"].vocabulary:
            return guide_to("scene", vocabulary.guess(words.split(text)))
        self.notes.append(
            f"this index was made with another scene model, so {text!r} rests on tags and colours alone: "
            "run `pixhound index`"
        )
        return None


def bind_text(text: str, snapshot: Snapshot, tables: Tables) -> BoundTerms:
    def bind() -> BoundTerms:
        unknown = "describe" if Neural.name in snapshot.schema.current else "refuse"
        reading = parse(text, lexicon_of(snapshot, tables).known, unknown) if text else Reading(())
        if text and not reading.terms:
            raise UsageError(f"the query {text!r} holds no colour or keyword")
        return BoundTerms(reading, snapshot, tables)

    return snapshot.keep("text", text, bind)
