"""The leaves for a keyword: the paper's weighted links, and the default's links above learned guesses."""

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour.regions import ANYWHERE
from pixhound.descriptors.colour import ColourShares
from pixhound.query.tree import Word
from pixhound.search.lexicon import Meaning
from pixhound.search.links import find_links
from pixhound.search.refine import Regression, sigmoid
from pixhound.search.scorer import BEST_GUESS, NO_ROWS, Guide, RowList, Scorer, Scores
from pixhound.search.selection import Selection
from pixhound.segments.block import Block
from pixhound.segments.segment import Segment
from pixhound.segments.shares import blend
from pixhound.segments.snapshot import Snapshot
from pixhound.store.records import Origin
from pixhound.store.tables import Tables
from pixhound.vectors.index import Rows

_MOST_EXAMPLES = 24  # of linked and of rejected photos; each costs a distance for every row that is scored
_SHARPNESS = 3.0  # twice that for a query's marks, since a word's own guess already covers the broad outline
# What many marks can add to a built-in word's log odds, and the number of marks that can add half of that. On
# validation photos, these let a round of 20 marks have its full effect, while one wrong mark moves about one hit.
_MOST_CORRECTION, _FEW_MARKS = 3.5, 3
_STEEPNESS = 8  # for a word that only marks define: a prediction of 0 or 1 becomes 0.02 or 0.98
_OUT_OF_PLACE = 0.05  # what is left of a guess if the word's colours are not in its place
_TIE_BREAK = 1e-6


class Keyword(Scorer):
    """`marks_count` lets a bad mark overrule a tag."""

    is_required = True
    _unlinked_match = "colour"

    def __init__(self, term: Word, meaning: Meaning, snapshot: Snapshot, tables: Tables, marks_count: bool) -> None:
        self._term, self._links = term, find_links(snapshot, tables, meaning.keywords, marks_count)
        palette = snapshot.schema[ColourShares].palette
        self._colours = [palette.names.index(colour) for colour in meaning.colours]
        shades = tuple(shade for name in meaning.colours for shade in palette.named(name))
        self._blend = blend(palette, shades, term.place)

    def meet(self, keywords: Sequence["Keyword"]) -> None:
        """Called once with all the query's keywords, itself included."""

    @property
    def heaviest(self) -> float:
        return max([1.0, *(float(links.weights.max()) for links in self._links.values())])

    def likely_candidates(self, segment: Segment) -> RowList:
        return self._links[segment].best_first if segment in self._links else NO_ROWS

    def rejects(self, segment: Segment, rows: Rows) -> NDArray[np.bool_]:
        """Which of some rows the user has said it does not fit."""
        rejected = np.zeros(len(segment.ids[rows]), bool)
        if links := self._links.get(segment):
            positions, which = links.among(slice(*rows.indices(len(segment))) if isinstance(rows, slice) else rows)
            rejected[positions] = links.weights[which] == 0
        return rejected

    def matches(self, segment: Segment, rows: RowList) -> list[str]:
        found = [self._unlinked_match] * len(rows)
        if links := self._links.get(segment):
            positions, which = links.among(rows)
            weights, origins = links.weights[which].tolist(), links.origins[which].tolist()
            for position, weight, origin in zip(positions.tolist(), weights, origins, strict=True):
                found[position] = "" if not weight else "feedback" if origin == Origin.FEEDBACK else "tag"
        return found


class WeightedLinks(Keyword):
    """Method 1. The mean of these scores orders by keywords matched, then summed weights, then colour share."""

    def __init__(self, term: Word, meaning: Meaning, guess: None, snapshot: Snapshot, tables: Tables) -> None:
        super().__init__(term, meaning, snapshot, tables, marks_count=False)

    def meet(self, keywords: Sequence[Keyword]) -> None:
        self._greatest_total = sum(keyword.heaviest for keyword in keywords)  # of any photo's weights

    def score(self, block: Block) -> Scores:
        weights = np.zeros(len(block))
        if self._colours and not self._term.tagged:
            weights += block.dominated(self._colours, self._term.place)
        if links := self._links.get(block.segment):
            positions, which = links.among(block.rows)
            weights[positions] = links.weights[which]
        # A match is worth a half, all the weights together just under a half, and the colour's share the rest.
        scores = weights * ((0.5 - _TIE_BREAK) / self._greatest_total)
        scores += 0.5
        if self._colours:
            scores += block.share(self._blend).astype(np.float64) * _TIE_BREAK
        scores *= weights > 0
        return scores

    def absence(self, scores: Scores) -> Scores:
        return np.asarray(scores == 0, np.float64)


class LearnedKeyword(Keyword):
    """Linked photos first, by weight; then guesses from a model or the colour table, corrected by the links."""

    def __init__(self, term: Word, meaning: Meaning, guess: Guide | None, snapshot: Snapshot, tables: Tables) -> None:
        super().__init__(term, meaning, snapshot, tables, marks_count=not term.tagged)
        self._built_in, self._by = guess, guess.descriptor if guess else "scene"
        self._space = snapshot.schema.descriptors[self._by].space
        self._has_tags = any((each.origins[each.weights > 0] != Origin.FEEDBACK).any() for each in self._links.values())
        self._is_placed = bool(term.place and self._colours)
        self._is_taught = bool(self._links) and not term.tagged
        self._unlinked_match = "guess" if self._built_in or self._links else "colour"

    @cached_property
    def guide(self) -> Guide | None:
        """Its anchors are the word's point, then the photos that it was taught with."""
        anchors = [self._built_in.anchors] if self._built_in else []
        anchors += [self._correction.vectors] if self._correction else []
        if not anchors:
            return None
        decides = not (self._links or self._is_placed)
        return Guide(self._by, np.concatenate(anchors, dtype=np.float32), self._likeness, True, decides)

    @cached_property
    def _correction(self) -> Regression | None:
        """What an even sample of the linked and of the rejected photos adds to the untaught guess."""
        vectors, residuals = [], []
        for is_linked in (True, False) if self._is_taught else ():
            marked = {segment: links.rows[(links.weights > 0) == is_linked] for segment, links in self._links.items()}
            marked = {
                segment: Selection(segment, None).having(self._by).among(rows) for segment, rows in marked.items()
            }
            step, skip = max(1, ceil(sum(map(len, marked.values())) / _MOST_EXAMPLES)), 0
            for segment, rows in marked.items():
                block = Block(segment, rows[skip::step])
                vectors.append(block.vectors(self._by).values)
                residuals.append(int(is_linked) - self._untaught(block))
                skip = (skip - len(rows)) % step
        if not sum(map(len, vectors)):
            return None
        return Regression(self._space, np.concatenate(vectors), np.concatenate(residuals), _SHARPNESS)

    def _untaught(self, block: Block) -> Scores:
        if self._built_in:
            return self._built_in.score(block)
        if self._colours and not self._term.tagged:  # a colour alone is weak evidence
            return block.share(self._blend) * block.dominated(self._colours, ANYWHERE) / 2
        return np.zeros(len(block), np.float32)

    def _corrected(self, guess: Any, correction: Regression, distances: NDArray[Any]) -> Scores:
        """The guess as the marks correct it, inside 0..1 and without flattening either end."""
        if not self._built_in:  # the marks are all that is known, or nearly
            return sigmoid(_STEEPNESS * (guess + correction.predict(distances) - 0.5))
        # Good guesses all have chances near 1, so only their odds tell them apart. A few marks may be slips.
        marks, guess = len(correction.vectors), guess.clip(1e-30, 1 - 1e-7)
        trust = _MOST_CORRECTION * marks**2 / (marks**2 + _FEW_MARKS**2)
        predicted = correction.predict(distances)
        corrected = sigmoid(np.log(guess / (1 - guess)) + trust * predicted)
        if not self._has_tags:
            return corrected
        # A tag such as "holiday" or "Rose" may mean what the model does not, and must still find photos like its own.
        return np.maximum(corrected, sigmoid(_STEEPNESS * (predicted - 0.5)))

    def _guess(self, block: Block) -> Scores:
        guess = self._untaught(block)
        if not (correction := self._correction):
            return guess
        corrected = self._corrected(guess, correction, block.vectors(self._by).distances(correction.vectors))
        corrected = block.zero_where_lacking(self._by, corrected)
        return corrected if self._built_in or correction.likes_any else corrected * (guess > 0)

    def _likeness(self, distances: NDArray[Any]) -> Scores:
        guess: Any = self._built_in.likeness(distances) if self._built_in else 0
        if self._correction:
            guess = self._corrected(guess, self._correction, distances[-len(self._correction.vectors) :])
        return np.asarray(guess * BEST_GUESS)

    def _in_place(self, block: Block) -> Scores:
        return _OUT_OF_PLACE + (1 - _OUT_OF_PLACE) * np.sqrt(block.share(self._blend))

    def colour_fit(self, block: Block) -> Scores | None:
        return self._in_place(block) if self._is_placed and self.guide else super().colour_fit(block)

    def score(self, block: Block) -> Scores:
        count, links = len(block), self._links.get(block.segment)
        positions, which = links.among(block.rows) if links else ((), None)
        scores = self._guess(block) * BEST_GUESS if len(positions) < count else np.zeros(count, np.float32)
        in_place: Any = self._in_place(block) if self._is_placed else None
        if self._is_placed:
            scores *= in_place
        if links:
            weights = links.weights[which]
            strength = weights / (weights + 1) * (in_place[positions] if self._is_placed else 1)
            scores[positions] = np.where(weights > 0, BEST_GUESS + (1 - BEST_GUESS) * strength, 0)
        return scores

    def absence(self, scores: Scores) -> Scores:
        """The fourth power makes an even chance of the thing nearly as bad as a certainty."""
        return np.maximum(1 - scores / BEST_GUESS, 0) ** 4

    def sure_candidates(self, selection: Selection, count: int, to_beat: float) -> RowList | None:
        """The heaviest links, if no guess could be among the hits."""
        if self._is_placed:
            return None
        linked = selection.among(self.likely_candidates(selection.segment))[:count]
        return linked if len(linked) == count or to_beat > BEST_GUESS or self._term.tagged else None
