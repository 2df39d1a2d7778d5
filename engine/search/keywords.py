"""The keyword parts of a query: the paper's weighted links, and the default's links above learned guesses."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.query.terms import Word, label
from pixhound.records import Origin
from pixhound.regions import ANYWHERE
from pixhound.search.fusion import Fusion
from pixhound.search.lexicon import Meaning
from pixhound.search.links import find_links
from pixhound.search.parts import FAR, Part
from pixhound.search.refine import Regression
from pixhound.search.snapshot import Snapshot
from pixhound.segments.block import Block
from pixhound.segments.segment import Segment
from pixhound.segments.shares import blend
from pixhound.store.layout import Tables

# Guesses score below this, and linked photos above it.
BEST_GUESS = 0.8
_MOST_EXAMPLES = 24
_SHARPNESS = 3.0
# What many marks can add to a built-in word's log odds, and the number of marks that can add half of that.
_MOST_CORRECTION, _FEW_MARKS = 3.5, 3
_TIE_BREAK = 1e-6


def _word_chances(block: Block, word: int) -> NDArray[Any]:
    """A small segment keeps them for all its rows: there are few words, and queries combine them in many ways."""
    kept = block.segment.word_chances if block.is_whole else {}
    if word not in kept:
        vocabulary = shipped_vocabulary()
        kept[word] = vocabulary.probability(word, block.vectors("scene").distances(vocabulary.points[word, None])[0])
    return kept[word]


class KeywordPart(Part):
    def __init__(self, term: Word, meaning: Meaning, snapshot: Snapshot, tables: Tables) -> None:
        self.label = label(term)
        self.term = term
        self.links = find_links(snapshot, tables, meaning.keywords, snapshot.settings.learned and not term.tagged)
        self.required = not term.negated
        palette = snapshot.descriptors.colour.palette
        self._names = [palette.names.index(colour) for colour in meaning.colours]
        shades = tuple(shade for name in meaning.colours for shade in palette.named(name))
        self._blend = blend(palette, shades, term.place)
        self.unlinked_match = "colour"

    def favourites(self, segment: Segment) -> NDArray[np.intp]:
        return (
            self.links[segment].best_first if self.required and segment in self.links else super().favourites(segment)
        )

    def matches(self, segment: Segment, rows: NDArray[np.intp]) -> list[str]:
        """What each row's score rests on."""
        found = [self.unlinked_match] * len(rows)
        if links := self.links.get(segment):
            positions, which = links.among(rows)
            for position, weight, origin in zip(
                positions.tolist(), links.weights[which].tolist(), links.origins[which].tolist(), strict=True
            ):
                found[position] = "" if not weight else "feedback" if origin == Origin.FEEDBACK else "tag"
        return found


class WeightedLinks(KeywordPart):
    """Method 1. The mean of these scores orders by keywords matched, then summed weights, then colour share."""

    has_colour = True
    heaviest_sum = 1.0  # no photo's weights for the query's keywords add up to more

    @property
    def heaviest(self) -> float:
        return max([1.0, *(float(links.weights.max()) for links in self.links.values())])

    def score(self, block: Block) -> NDArray[Any]:
        weights = np.zeros(len(block))
        if self._names and not self.term.tagged:
            weights += block.dominated(self._names, self.term.place)
        if links := self.links.get(block.segment):
            positions, which = links.among(block.rows)
            weights[positions] = links.weights[which]
        if self.term.negated:
            return np.asarray((weights == 0).astype(np.float64))
        scores = weights * ((0.5 - _TIE_BREAK) / self.heaviest_sum)
        scores += 0.5
        if self._names:
            scores += block.share(self._blend).astype(np.float64) * _TIE_BREAK
        scores *= weights > 0
        return scores


class LearnedKeyword(KeywordPart):
    """Linked photos first, by weight; then guesses from the vocabulary or the colour table, corrected by the links."""

    effort = FAR

    def __init__(self, term: Word, meaning: Meaning, snapshot: Snapshot, tables: Tables) -> None:
        super().__init__(term, meaning, snapshot, tables)
        self._space = snapshot.spaces["scene"]
        self._word = meaning.vocabulary
        self._placed = bool(term.place and self._names)
        self._taught = bool(self.links) and not term.tagged
        self.descriptor = "scene" if self._word is not None or self._taught else None
        self.has_colour = (self._placed and self.required) or not self.descriptor
        self.unlinked_match = "guess" if self._word is not None or self.links else "colour"
        self.links_come_first = self.required and not self._placed
        self.by_distance = self._word is not None and self.links_come_first and not self.links

    @cached_property
    def anchors(self) -> NDArray[Any]:  # type: ignore[override]
        """The word's point, then the photos that it was taught with."""
        word = [] if self._word is None else [shipped_vocabulary().points[self._word, None]]
        return np.concatenate([*word, *([self._lesson.vectors] if self._taught else [])], dtype=np.float32)

    @cached_property
    def _lesson(self) -> Regression:
        """What the linked and the rejected photos add to the untaught guess."""
        vectors, targets = [], []
        for wanted in (1, 0):
            marked = {segment: links.rows[(links.weights > 0) == wanted] for segment, links in self.links.items()}
            step = max(1, -(-sum(map(len, marked.values())) // _MOST_EXAMPLES))
            skip = 0
            for segment, rows in marked.items():
                block = Block(segment, rows[skip::step])
                vectors.append(block.vectors("scene").values)
                targets.append(wanted - self._untaught(block))
                skip = (skip - len(rows)) % step
        return Regression(self._space, np.concatenate(vectors), np.concatenate(targets), _SHARPNESS)

    def _untaught(self, block: Block) -> NDArray[Any]:
        if self._word is not None:
            return _word_chances(block, self._word)
        if self._names and not self.term.tagged:  # a colour alone is weak evidence
            return block.share(self._blend) * block.dominated(self._names, ANYWHERE) / 2
        return np.zeros(len(block), np.float32)

    def _corrected(self, guess: NDArray[Any], to_lesson: NDArray[Any]) -> NDArray[Any]:
        """The guess as the marks correct it, inside 0..1 and without flattening either end."""
        correction = self._lesson.predict(to_lesson)
        if self._word is None:  # the marks are all that is known, or nearly
            log_odds = 8 * (guess + correction - 0.5)
        else:
            # Good guesses all have chances near 1, so only their odds tell them apart. A few marks may be slips.
            marks, guess = len(self._lesson.vectors), guess.clip(1e-30, 1 - 1e-7)
            log_odds = (
                np.log(guess / (1 - guess)) + _MOST_CORRECTION * marks**2 / (marks**2 + _FEW_MARKS**2) * correction
            )
        return np.asarray(1 / (1 + np.exp(-log_odds.clip(-60, 60))))

    def _guess(self, block: Block) -> NDArray[Any]:
        guess = self._untaught(block)
        if not self._taught:
            return guess
        corrected = self._corrected(guess, block.vectors("scene").distances(self._lesson.vectors))
        return corrected if self._word is not None or self._lesson.likes_any else corrected * (guess > 0)

    def likeness(self, distances: NDArray[Any]) -> NDArray[Any]:
        guess: Any = 0 if self._word is None else shipped_vocabulary().probability(self._word, distances[0])
        guess = self._corrected(guess, distances[self._word is not None :]) if self._taught else guess
        return self._signed(guess * BEST_GUESS)

    def _signed(self, scores: NDArray[Any]) -> NDArray[Any]:
        return np.maximum(1 - scores / BEST_GUESS, 0) ** 4 if self.term.negated else scores

    def _in_place(self, block: Block) -> NDArray[Any]:
        return 0.05 + 0.95 * np.sqrt(block.share(self._blend))

    def colour_fit(self, block: Block) -> NDArray[Any]:
        return self._in_place(block) if self.descriptor else self.score(block)

    def score(self, block: Block) -> NDArray[Any]:
        count, links = len(block), self.links.get(block.segment)
        positions, which = links.among(block.rows) if links else ((), None)
        scores = self._guess(block) * BEST_GUESS if len(positions) < count else np.zeros(count, np.float32)
        in_place: Any = self._in_place(block) if self._placed else None
        if self._placed:
            scores *= in_place
        if links:
            weights = links.weights[which]
            above = weights / (weights + 1) * (in_place[positions] if self._placed else 1)
            scores[positions] = np.where(weights > 0, BEST_GUESS + (1 - BEST_GUESS) * above, 0)
        return self._signed(scores)


class TagOrTerms(Part):
    """A text that is a tag and also reads as something else, such as "light blue". The tagged photos come first."""

    has_colour = True

    def __init__(self, tag: KeywordPart, others: Fusion) -> None:
        self.tag, self._others = tag, others
        self.label, self.required = tag.label, any(part.required for part in others.parts)

    def score(self, block: Block) -> NDArray[Any]:
        return np.asarray(np.maximum(self.tag.score(block), BEST_GUESS * self._others.scores(self._others.raw(block))))
