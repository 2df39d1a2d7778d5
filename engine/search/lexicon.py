"""Everything that a typed word can stand for in one index."""

from typing import NamedTuple

from pixhound.colour.table import starting_table
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.parse import KnownWords, unknown_word
from pixhound.schema.schema import Schema
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables


class Meaning(NamedTuple):
    keywords: tuple[str, ...]  # stored keywords: its spellings, then its synonyms
    colours: tuple[str, ...]
    vocabulary: int | None
    stands_in: bool = False  # no keyword is spelt so, and these are its singular or plural


def built_in_words(schema: Schema) -> list[list[str]]:
    """Each word that the scene model can guess, with its synonyms. The paper preset guesses none."""
    vocabulary = schema.current["scene"].vocabulary
    return vocabulary.names if vocabulary and schema.settings.learned else []


class Lexicon:
    """A built-in word is one with its plural. Users' own keywords are not, since Luca and Lucas are two people."""

    def __init__(self, tables: Tables, schema: Schema) -> None:
        settings = schema.settings
        self._ever_stored, self._linked = tables.keywords(), tables.linked_keywords()
        # The paper's rules add a new keyword that has no links yet.
        self._colours = tables.keywords_in_use() if settings.learned else self._ever_stored
        self._spellings: dict[str, list[str]] = {}
        for keyword in self._colours:
            self._spellings.setdefault(words.key(keyword), []).append(keyword)
        self._names = built_in_words(schema)
        built_in = [(words.key(name), name, number) for number, names in enumerate(self._names) for name in names]
        self._vocabulary = {key: number for key, _, number in built_in}
        self._built_in = {*self._vocabulary, *map(words.key, starting_table(settings.palette))}
        spellings = {key: name for key, name, _ in built_in} | {key: each[0] for key, each in self._spellings.items()}
        self.known = KnownWords(spellings, frozenset(self._colours))

    def is_built_in(self, text: str) -> bool:
        """Whether the shipped model can guess it."""
        return words.key(text) in self._vocabulary

    def meaning(self, text: str, tagged: bool = False) -> Meaning:
        """With `tagged`, the word as a tag alone: no synonyms, no guesses and no stand-in."""
        key = words.key(text)
        number = None if tagged else self._vocabulary.get(key)
        keys = dict.fromkeys([key] if number is None else [key, *map(words.key, self._names[number])])
        keywords = sorted(
            (name for key in keys for name in self._spellings.get(key, ())), key=lambda name: name != text
        )
        stands_in = False
        if key not in self._built_in or (tagged and text in self._linked):
            alike = [name for name in keywords if words.split(name) == words.split(text)]  # but for punctuation
            own = [text] if text in self._colours else alike
            stands_in = not own and not tagged
            keywords = [name for name in keywords if words.differ_in_number(name, text)] if stands_in else own
        colours = dict.fromkeys(colour for keyword in keywords for colour in self._colours[keyword])
        return Meaning(tuple(keywords), tuple(colours), number, stands_in and bool(keywords))

    def require(self, text: str, tagged: bool) -> Meaning:
        meaning = self.meaning(text, tagged)
        # A tag that has been taken off its last photo is no mistake: it finds nothing.
        if not (meaning.keywords or self.is_built_in(text) or (tagged and text in self._ever_stored)):
            raise UsageError(unknown_word(text, self.known))
        return meaning


def lexicon_of(snapshot: Snapshot, tables: Tables) -> Lexicon:
    return snapshot.keep("lexicon", None, lambda: Lexicon(tables, snapshot.schema))
