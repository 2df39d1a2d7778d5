"""The text encoder: a table of words and phrases, whose vectors lie among the scene vectors and add up."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.common.text import unaccented
from pixhound.descriptors.space import signed_bytes

MODELS = Path(__file__).parents[1] / "models"
# A scene vector says what a photo shows, and then how it looks. Words have a say in the first part only.
MEANING_DIMENSIONS, LOOK_DIMENSIONS = 256, 64
LENGTH = 160  # of every vector. Its numbers then fit in signed bytes, with little lost in rounding
LONGEST_ENTRY = 3  # words


class Guess(NamedTuple):
    """A photo fits a text with log odds of `intercept` less `slope` times its squared distance from `point`."""

    point: NDArray[Any]
    slope: float
    intercept: Any

    def probability(self, distances: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(1 / (1 + np.exp(np.minimum(self.slope * distances - self.intercept, 60))))


class Spellings:
    """Finds entries by binary search, since a dict of them would take longer to build than a query takes."""

    def __init__(self, spellings: NDArray[np.bytes_], entries: NDArray[Any]) -> None:
        self._spellings, self._entries = spellings, entries

    def entry(self, phrase: str) -> int | None:
        wanted = unaccented(phrase).removesuffix("'s").encode(errors="replace")
        at = int(self._spellings.searchsorted(wanted[: self._spellings.itemsize]))
        return int(self._entries[at]) if at < len(self._entries) and self._spellings[at] == wanted else None

    def read(self, words: Sequence[str]) -> Iterator[int | str]:
        """The entries in some words, the longest phrase first; and as they are, the words that are in none."""
        start = 0
        while start < len(words):
            for end in range(min(start + LONGEST_ENTRY, len(words)), start, -1):
                if (entry := self.entry(" ".join(words[start:end]))) is not None:
                    break
            yield words[start] if entry is None else entry
            start = end

    def entries_in(self, words: Sequence[str]) -> list[int]:
        return [each for each in self.read(words) if isinstance(each, int)]

    def known_among(self, words: Sequence[str]) -> dict[str, int]:
        """Those that are spellings, with their entries."""
        wanted = np.array([word.encode(errors="replace") for word in words], bytes)
        at = self._spellings.searchsorted(wanted.astype(self._spellings.dtype)).clip(max=len(self._entries) - 1)
        return dict(compress(zip(words, self._entries[at].tolist(), strict=True), self._spellings[at] == wanted))

    def starting(self, letter: str) -> list[str]:
        first, end = self._spellings.searchsorted([letter.encode(errors="replace") + end for end in (b"", b"\xff")])
        return [spelling.decode() for spelling in self._spellings[first:end].tolist()]


class Vocabulary:
    """Reads the files that `pixhound.training` writes. The vectors are mapped, so a query loads only its own."""

    def __init__(self, folder: Path) -> None:
        with np.load(folder / "vocabulary.npz") as file:
            self._arrays = arrays = dict(file)
        self._folder = folder
        self.scene_model = str(arrays["scene_model"])  # the fingerprint of the network that it was fitted to
        self.spellings = Spellings(arrays["spellings"], arrays["entries"])
        self.concrete: list[str] = arrays["concrete"].astype(str).tolist()  # the words that `describe` may name
        self.colours = frozenset(
            arrays["colours"].astype(str).tolist()
        )  # CSS names that mean only a colour, like "navy"

    @cached_property
    def _vectors(self) -> NDArray[np.int8]:
        return np.asarray(np.load(self._folder / "words.npy", mmap_mode="r"))

    @cached_property
    def _concrete_entries(self) -> list[int]:
        return list(self.spellings.known_among(self.concrete).values())

    def is_concrete(self, phrase: str) -> bool:
        return self.spellings.entry(phrase) in self._concrete_entries

    def guess(self, words: Sequence[str]) -> Guess:
        """For one word, its own vector; for several, a weighted sum of their clause vectors. One must be known."""
        entries = self.spellings.entries_in(words)
        rows = self._arrays["clause_rows"][entries] if len(entries) > 1 else entries
        vectors = self._vectors[rows].astype(np.float32)
        weights, levels = (self._arrays[name][entries].astype(np.float32) for name in ("weights", "levels"))
        direction = (weights / np.linalg.norm(vectors, axis=1)) @ vectors
        return self._guess_at(direction, float(np.average(levels, weights=weights)))

    @cached_property
    def _concrete_guesses(self) -> Guess:
        entries = self._concrete_entries
        return self._guess_at(self._vectors[entries].astype(np.float32), self._arrays["levels"][entries])

    def concrete_probabilities(self, vector: NDArray[np.int8]) -> NDArray[Any]:
        guesses = self._concrete_guesses
        return guesses.probability(((guesses.point - vector) ** 2).sum(axis=1))

    def _guess_at(self, directions: NDArray[np.float32], levels: Any) -> Guess:
        """For one text or several. The log odds rise in step with the cosine, from the text's own level."""
        meanings = signed_bytes(directions * (LENGTH / np.linalg.norm(directions, axis=-1, keepdims=True)))
        points = np.concatenate([meanings, np.zeros_like(meanings[..., :LOOK_DIMENSIONS])], axis=-1)
        slope = float(self._arrays["steepness"]) / (2 * LENGTH**2)
        at_right_angles = LENGTH**2 + np.vecdot(points, points)
        return Guess(points, slope, levels + slope * at_right_angles)


@cache
def shipped_vocabulary() -> Vocabulary:
    return Vocabulary(MODELS)
