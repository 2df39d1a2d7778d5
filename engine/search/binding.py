"""Binds the terms of a query to one state of an index, which makes scorers of them."""

from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.neural import Neural
from pixhound.errors import UsageError
from pixhound.query.parse import parse
from pixhound.query.tree import And, Colour, Filter, FreeText, Not, Or, Term, Word, label
from pixhound.search.colours import ColourShare
from pixhound.search.keywords import Keyword
from pixhound.search.lexicon import lexicon_of
from pixhound.search.likeness import like_text
from pixhound.search.logic import AnyOf
from pixhound.search.policy import policy_of
from pixhound.search.scorer import Scorer
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables


class BoundTerms:
    """`root` joins the terms, which must all fit. `tags` are the filters that its `tag:` terms imply."""

    def __init__(self, terms: tuple[Term, ...], snapshot: Snapshot, tables: Tables) -> None:
        self._policy, self._keywords = policy_of(snapshot.settings), list[Keyword]()
        self.notes: list[str] = []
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
                scorer = self._bind(child, snapshot, tables).negated()
            case Colour():
                scorer = self._colour(term, snapshot)
            case Word():
                scorer = self._keyword(term, snapshot, tables)
            case FreeText(text):
                scorer = like_text(snapshot.schema[Neural], text)
        scorer.label = label(term)
        return scorer

    def _colour(self, term: Colour, snapshot: Snapshot) -> Scorer:
        palette = snapshot.schema[ColourShares].palette
        if term.name and term.name not in palette.names:
            self.notes.append(f"this index's palette has no {term.name}, so its nearest colour was used")
        return ColourShare(term, palette, self._policy.colour_intolerance)

    def _keyword(self, term: Word, snapshot: Snapshot, tables: Tables) -> Scorer:
        meaning = lexicon_of(snapshot, tables).require(term.text, term.tagged)
        if meaning.vocabulary is not None and snapshot.schema.descriptors["scene"].vocabulary is None:
            self.notes.append(
                f"this index was made with another scene model, so {term.text!r} rests on tags and colours alone: "
                "run `pixhound index`"
            )
        if meaning.stands_in:
            self.notes.append(f"there is no keyword {term.text!r}, so {meaning.keywords[0]!r} was used")
        if term.place and not meaning.colours:
            self.notes.append(f"{term.text!r} has no linked colours, so its place was not used")
        self._keywords.append(self._policy.keyword(term, meaning, snapshot, tables))
        return self._keywords[-1]


def bind_text(text: str, snapshot: Snapshot, tables: Tables) -> BoundTerms:
    def bind() -> BoundTerms:
        unknown = "describe" if Neural.name in snapshot.schema.current else "refuse"
        terms = parse(text, lexicon_of(snapshot, tables).known, unknown) if text else ()
        if text and not terms:
            raise UsageError(f"the query {text!r} holds no colour or keyword")
        return BoundTerms(terms, snapshot, tables)

    return snapshot.keep("text", text, bind)
