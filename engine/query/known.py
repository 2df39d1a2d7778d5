"""What the reader of a query may ask about an index."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol


class BuiltIn(Protocol):
    """The words that a model can tell."""

    def has_entry(self, phrase: str) -> bool: ...

    def is_built_in(self, text: str) -> bool: ...

    def is_colour(self, word: str) -> bool: ...

    def is_concrete(self, text: str) -> bool: ...

    def entries_among(self, words: Sequence[str]) -> dict[str, int]: ...

    def spellings_like(self, word: str) -> list[str]: ...


class Written(Protocol):
    """The words in photos' names, folders, titles, captions, cameras and places."""

    def has_words(self, text: str) -> bool: ...

    def names_place(self, text: str) -> bool: ...

    def names_camera(self, text: str) -> bool: ...

    def exclude_each_other(self, first: str, second: str) -> bool: ...

    def words_among(self, words: Sequence[str]) -> list[str]: ...


class KnownWords(NamedTuple):
    spellings: Mapping[str, str]  # one for the `words.key` of every keyword
    stored: frozenset[str] = frozenset()  # the index's own keywords, exactly
    linked: frozenset[str] = frozenset()  # the `words.key` of those that have tags or feedback
    built_in: BuiltIn | None = None
    written: Written | None = None
