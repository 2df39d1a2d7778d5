"""Everything that a typed word can stand for in one index."""

from typing import NamedTuple

from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.parse import unknown_word


class Meaning(NamedTuple):
    keywords: tuple[str, ...]  # stored keywords: its spellings, then its synonyms
    colours: tuple[str, ...]
    vocabulary: int | None


class Lexicon:
    def __init__(self, stored: dict[str, list[str]], learned: bool) -> None:
        self._colours = stored
        self._stored: dict[str, list[str]] = {}
        for keyword in stored:
            self._stored.setdefault(words.key(keyword), []).append(keyword)
        self._names = shipped_vocabulary().names if learned else []
        built_in = [(words.key(name), name, number) for number, names in enumerate(self._names) for name in names]
        self._vocabulary = {key: number for key, _, number in built_in}
        # A spelling for each known key.
        self.known = {key: name for key, name, _ in built_in} | {key: names[0] for key, names in self._stored.items()}

    def meaning(self, text: str, tagged: bool = False) -> Meaning:
        """With `tagged`, the word as a tag alone: no synonyms and no guesses."""
        key = words.key(text)
        number = None if tagged else self._vocabulary.get(key)
        keys = dict.fromkeys([key] if number is None else [key, *map(words.key, self._names[number])])
        keywords = sorted((name for key in keys for name in self._stored.get(key, ())), key=lambda name: name != text)
        colours = dict.fromkeys(colour for keyword in keywords for colour in self._colours[keyword])
        return Meaning(tuple(keywords), tuple(colours), number)

    def require(self, text: str, tagged: bool) -> Meaning:
        if words.key(text) not in self.known:
            raise UsageError(unknown_word(text, self.known))
        return self.meaning(text, tagged)
