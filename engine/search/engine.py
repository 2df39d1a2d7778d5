"""From a request to hits: turn each piece into a part, rank, and dress the results."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.cores import usable_cores
from pixhound.errors import UsageError
from pixhound.query.filters import NO_FILTERS
from pixhound.query.parse import parse
from pixhound.query.terms import Colour, Either, FreeText, Term, Word
from pixhound.results import Hit, Hits
from pixhound.search.examples import Example, require_shipped_scene_model
from pixhound.search.expand import expanded
from pixhound.search.fusion import Fusion
from pixhound.search.keywords import KeywordPart, LearnedKeyword, TagOrTerms, WeightedLinks
from pixhound.search.parts import ColourPart, LargestClasses, Likeness, Part, TextLikeness
from pixhound.search.rank import APPROXIMATE_DEPTH, SPARE, Fetched, Ranking, rank
from pixhound.search.refine import KernelFeedback, rocchio
from pixhound.search.request import Request
from pixhound.search.selection import EXACT, Selection, select, unknown_folders
from pixhound.search.snapshot import Snapshot
from pixhound.segments.block import Block
from pixhound.store.layout import Tables
from pixhound.vectors.index import unpadded

# A hit is only as sure as its least sure keyword.
_SURENESS = ("guess", "colour", "feedback", "tag", "").index


class Search:
    def __init__(self, request: Request, snapshot: Snapshot, tables: Tables) -> None:
        self.request, self.snapshot = request, snapshot
        self.fetched: Fetched = {}
        self.notes: list[str] = []
        self._text_parts: list[Part] = []
        if request.text:
            self._text_parts, notes = snapshot.keep(
                "terms", request.text, lambda: _read_text(request.text, snapshot, tables)
            )
            self.notes += notes
        self._keywords = [part for part in self._text_parts if isinstance(part, KeywordPart) and part.required]
        filters, tagged = request.filters, [part.term.text for part in self._keywords if part.term.tagged]
        if tagged and (len(self._text_parts) > 1 or request.like is not None or request.good or request.bad):
            # Beside other parts, `tag:` narrows the search first, so that no shortlist can miss its photos.
            filters = filters._replace(tags=(*filters.tags, *tagged))
        self.selections = select(snapshot, tables, filters)
        if filters.under:
            self.notes += unknown_folders(snapshot, filters.under)
        self._everything = select(snapshot, tables, NO_FILTERS)
        self._like = None if request.like is None else Example(tables, request.like)
        self._good = [Example(tables, image) for image in request.good]
        self._bad = [Example(tables, image) for image in request.bad]
        self.decodes = any(example.record is None for example in (self._like, *self._good, *self._bad) if example)
        self._left_out = self._like.id if self._like else None
        available = sum(selection.count for selection in self.selections)
        self.count = min(available, request.offset + (request.limit or available) + (self._left_out is not None))
        self.exact = request.exact or not request.limit

    def prepare(self) -> "Search":
        """Everything that may decode an image. It needs no transaction."""
        parts = self._text_parts
        if self._like or self._good or self._bad:
            parts = [*parts, self._example_part(self._descriptor())]
        by_neural = any(isinstance(part, TextLikeness) for part in parts) or self.request.by == "neural"
        if by_neural and self.snapshot.schema.neural and (waiting := self._unembedded()):
            self.notes.append(f"{waiting} photos have no neural embedding yet and rank last: run `pixhound index`")
        self.fusion = Fusion(parts, self.snapshot.settings.learned)
        return self

    def _unembedded(self) -> int:
        return sum(selection.unembedded for selection in self.selections)

    def _descriptor(self) -> str:
        by, has_neural = self.request.by, self.snapshot.schema.neural is not None
        if by == "neural" and not has_neural:
            raise UsageError(
                "this index has no neural descriptor: install the neural extra and run `pixhound index --neural`"
            )
        if by or not has_neural:
            return by or self.snapshot.settings.by
        if waiting := self._unembedded():
            self.notes.append(f"{waiting} photos have no neural embedding yet, so {self.snapshot.settings.by} was used")
        return self.snapshot.settings.by if waiting else "neural"

    def _example_part(self, by: str) -> Part:
        schema, space, settings = self.snapshot.schema, self.snapshot.spaces[by], self.snapshot.settings
        point = self._like.vector(schema, by) if self._like else None
        if self._good or self._bad:
            good, bad = ([example.vector(schema, by) for example in marks] for marks in (self._good, self._bad))
            if (self.request.refine or settings.refine) == "kernel":
                good_ids = [example.id for example in self._good if example.id]
                return KernelFeedback(by, space, good if point is None else [point, *good], bad, good_ids)
            point = rocchio(
                self._stand_in(by, good) if point is None else point, good, bad, self.request.rocchio, space
            )
        elif by == "scene" and point is not None:
            point = expanded(point, self._left_out, self._everything, self.request.exact)
        assert point is not None
        label = "marks" if self._good or self._bad else "example"
        if by == "texture" and settings.largest_classes:
            return LargestClasses(label, space, point, settings.largest_classes)
        # Distances vary far less than shares and probabilities do, so beside those they would hardly count.
        return Likeness(label, by, space, point, emphasis=4 if self._text_parts and settings.learned else 1)

    def _stand_in(self, by: str, good: list[NDArray[Any]]) -> NDArray[Any]:
        """What Rocchio moves when there is no example: the middle of the text's best hits, or of the good marks."""
        vectors = good
        if self._text_parts or not good:
            fusion = Fusion(self._text_parts, self.snapshot.settings.learned)
            best = rank(fusion, self.selections, 20, self.request.exact, {})  # whatever the limit
            found = zip(best.selections, best.rows[:, None], strict=True)
            vectors = [self.selections[at].segment.vectors[by].take(row)[0] for at, row in found] or good
        space = self.snapshot.spaces[by]
        return space.settle(np.mean(vectors, axis=0), vectors[0]) if vectors else np.zeros(space.dimensions)

    def hits(self) -> Hits:
        request, hits = self.request, Hits()
        hits.notes = tuple(self.notes)
        if not self.count:
            return hits
        best = rank(self.fusion, self.selections, self.count, self.exact, self.fetched)
        scores = self.fusion.scores(best.raw)
        page = (best.ids != (self._left_out or 0)).nonzero()[0][request.offset :][: request.limit or None]
        if request.min_score:
            page = page[scores[page] >= request.min_score]
        best = best.pick(page)
        if len(self.selections) == 1:
            hits += self._dress(self.selections[0], best, scores[page])
            return hits
        placed: dict[int, Hit] = {}
        for at, selection in enumerate(self.selections):
            if len(here := np.flatnonzero(best.selections == at)):
                placed.update(
                    zip(here.tolist(), self._dress(selection, best.pick(here), scores[page[here]]), strict=True)
                )
        hits += [placed[position] for position in range(len(page))]
        return hits

    def _dress(self, selection: Selection, best: Ranking, scores: NDArray[Any]) -> list[Hit]:
        segment = selection.segment
        hits = list(map(Hit, best.ids.tolist(), segment.paths.of(best.rows), scores.tolist()))
        for hit in hits:
            hit._origin = self.snapshot.origin
        if self._keywords:
            matches = [part.matches(segment, best.rows) for part in self._keywords]
            alike = all(each == matches[0] for each in matches)
            least_sure = matches[0] if alike else [min(each, key=_SURENESS) for each in zip(*matches, strict=True)]
            for hit, match in zip(hits, least_sure, strict=True):
                hit.match = match
        if self.request.explain:
            block = Block(segment, best.rows)
            parts = {part.label: part.score(block).clip(0, 1).tolist() for part in self.fusion.parts}
            for position, hit in enumerate(hits):
                hit.parts = {label: values[position] for label, values in parts.items()}
        return hits


def _read_text(text: str, snapshot: Snapshot, tables: Tables) -> tuple[list[Part], list[str]]:
    terms = parse(text, snapshot.lexicon(tables).known, "describe" if snapshot.schema.neural else "refuse")
    if not terms:
        raise UsageError(f"the query {text!r} holds no colour or keyword")
    return _parts_of(terms, snapshot, tables)


def _parts_of(terms: tuple[Term, ...], snapshot: Snapshot, tables: Tables) -> tuple[list[Part], list[str]]:
    lexicon, neural, learned = snapshot.lexicon(tables), snapshot.schema.neural, snapshot.settings.learned
    palette = snapshot.descriptors.colour.palette
    parts: list[Part] = []
    notes = []
    for term in terms:
        if isinstance(term, Colour):
            parts.append(ColourPart(term, palette, strict=learned))
            if term.name and term.name not in palette.names:
                notes.append(f"this index's palette has no {term.name}, so its nearest colour was used")
        elif isinstance(term, Word):
            meaning = lexicon.require(term.text, term.tagged)
            if meaning.vocabulary is not None:
                require_shipped_scene_model(snapshot.schema)
            parts.append((LearnedKeyword if learned else WeightedLinks)(term, meaning, snapshot, tables))
            if meaning.stands_in:
                notes.append(f"there is no keyword {term.text!r}, so {meaning.keywords[0]!r} was used")
            if term.place and not meaning.colours:
                notes.append(f"{term.text!r} has no linked colours, so its place was not used")
        elif isinstance(term, Either):
            tag = _parts_of((term.word._replace(tagged=True),), snapshot, tables)[0][0]
            others, more = _parts_of(term.others, snapshot, tables)
            assert isinstance(tag, KeywordPart)
            parts.append(TagOrTerms(tag, Fusion(others, learned)))
            notes += more
        elif isinstance(term, FreeText) and neural:
            parts.append(TextLikeness(term.text, neural.embed_text(term.text), neural.typical_match))
    weighted = [part for part in parts if isinstance(part, WeightedLinks)]
    for part in weighted:
        part.heaviest_sum = sum(other.heaviest for other in weighted)
    return parts, notes


def fetch_together(searches: list[Search]) -> None:
    """Give FAISS in one batch the searches that ask the same index the same way."""
    batches: dict[tuple[Selection, str, float, int], list[Search]] = defaultdict(list)
    for search in searches:
        parts = search.fusion.parts
        if len(parts) == 1 and parts[0].by_distance and parts[0].descriptor and search.count <= APPROXIMATE_DEPTH:
            for selection in (each for each in search.selections if not each.is_narrow):
                effort = selection.effort(EXACT if search.exact else parts[0].effort)
                batches[selection, parts[0].descriptor, effort, search.count].append(search)
    for (selection, descriptor, effort, count), batch in batches.items():
        points = np.array([search.fusion.parts[0].anchors[0] for search in batch])
        index = selection.segment.vectors[descriptor]
        found = index.nearest(points, count + SPARE, selection.bitmap, effort, usable_cores())
        for search, distances, rows in zip(batch, *found, strict=True):
            search.fetched[selection.segment] = unpadded(distances, rows)
