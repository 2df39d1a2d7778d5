"""Everything that a typed word can stand for in one index."""

from collections.abc import Sequence
from typing import NamedTuple

from pixhound.colour.palette import NAMES
from pixhound.colour.table import starting_table
from pixhound.common.text import unaccented
from pixhound.descriptors.vocabulary import Vocabulary
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.grammar import JOINTS, is_grammar
from pixhound.query.known import KnownWords
from pixhound.query.spelling import unknown_word
from pixhound.schema.schema import Schema
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables


class Meaning(NamedTuple):
    keywords: tuple[str, ...]  # the stored keywords that are spellings of it
    colours: tuple[str, ...]
    is_built_in: bool
    stands_in: bool = False  # no keyword is spelt so, and these are its singular or plural


def vocabulary_of(schema: Schema) -> Vocabulary | None:
    """The paper preset guesses no words."""
    return schema.current["scene"].vocabulary if schema.settings.learned else None


class Lexicon:
    """A built-in word is one with its plural. Users' own keywords are not, since Luca and Lucas are two people."""

    def __init__(self, tables: Tables, schema: Schema) -> None:
        settings, self._vocabulary = schema.settings, vocabulary_of(schema)
        self._ever_stored, self._linked = tables.keywords(), tables.linked_keywords()
        self._colours = {
            keyword: colours
            for keyword, colours in self._ever_stored.items()
            if colours or keyword in self._linked or not settings.learned  # the paper's rules add one without links
        }
        self._spellings: dict[str, list[str]] = {}
        for keyword in self._colours:
            self._spellings.setdefault(words.key(keyword), []).append(keyword)
        self._starting = set(map(words.key, starting_table(settings.palette)))
        self.known = KnownWords(
            spellings={key: each[0] for key, each in self._spellings.items()},
            stored=frozenset(self._colours),
            linked=frozenset(map(words.key, self._linked)),
            built_in=self if self._vocabulary else None,
        )

    def has_entry(self, phrase: str) -> bool:
        return self._vocabulary is not None and self._vocabulary.spellings.entry(phrase) is not None

    def is_colour(self, word: str) -> bool:
        return self._vocabulary is not None and word in self._vocabulary.colours

    def is_concrete(self, text: str) -> bool:
        return self._vocabulary is not None and self._vocabulary.is_concrete(text)

    def entries_among(self, words: Sequence[str]) -> dict[str, int]:
        return self._vocabulary.spellings.known_among(words) if self._vocabulary else {}

    def has_links(self, keywords: tuple[str, ...]) -> bool:
        return not self._linked.isdisjoint(keywords)

    def spellings_like(self, word: str) -> list[str]:
        return self._vocabulary.spellings.starting(word[:1]) if self._vocabulary else []

    def is_built_in(self, text: str) -> bool:
        return bool(entries_for(self._vocabulary, text))

    def meaning(self, text: str, tagged: bool = False) -> Meaning:
        """With `tagged`, the word as a tag alone: no guesses and no stand-in."""
        key, entries, stands_in = words.key(text), entries_for(self._vocabulary, text), False
        keywords = sorted(self._spellings.get(key, ()), key=lambda name: name != text)
        if not (entries or key in self._starting) or (tagged and text in self._linked):
            alike = [name for name in keywords if words.plain(name) == words.plain(text)]  # but for punctuation
            own = [name for name in alike if unaccented(name) == unaccented(text)] if text in self._colours else alike
            stands_in = not own and not tagged
            keywords = [name for name in keywords if words.differ_in_number(name, text)] if stands_in else own
        elif entries:  # "glasses" has the stem of "glass", and "Julie" that of "July"
            keywords = [name for name in keywords if entries_for(self._vocabulary, name) == entries]
        colours = tuple(dict.fromkeys(colour for keyword in keywords for colour in self._colours[keyword]))
        if len(entries) > 1 and not colours:
            colours = self._colours_in(words.split(text))
        return Meaning(tuple(keywords), colours, bool(entries) and not tagged, stands_in and bool(keywords))

    def _colours_in(self, description: list[str]) -> tuple[str, ...]:
        """Those that a description names, or else those that are linked to its last word."""
        named = tuple(name for name in NAMES if name in map(words.stem, description))
        return named or self.meaning(description[-1]).colours

    def require(self, text: str, tagged: bool) -> Meaning:
        meaning = self.meaning(text, tagged)
        # A tag that has been taken off its last photo is no mistake: it finds nothing.
        is_possible_tag = tagged and (text in self._ever_stored or self.is_concrete(text))
        if not (meaning.keywords or meaning.is_built_in or is_possible_tag):
            raise UsageError(unknown_word(text, self.known._replace(built_in=None) if tagged else self.known))
        return meaning


def entries_for(vocabulary: Vocabulary | None, text: str) -> list[int]:
    """The vocabulary's entries in a text, if it has nothing else but small words."""
    read = list(vocabulary.spellings.read(words.split(text))) if vocabulary else []
    rest = [each for each in read if isinstance(each, str)]
    is_description = all(is_grammar(word) and JOINTS.get(word) != "no" for word in rest)
    return [each for each in read if isinstance(each, int)] if is_description else []


def lexicon_of(snapshot: Snapshot, tables: Tables) -> Lexicon:
    return snapshot.keep("lexicon", None, lambda: Lexicon(tables, snapshot.schema))
