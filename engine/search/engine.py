"""From a request to hits: bind its text and examples, select rows, rank them, and make the page."""

from collections import defaultdict
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.cores import usable_cores
from pixhound.descriptors.base import Descriptor
from pixhound.errors import UsageError
from pixhound.query.requests import SearchRequest
from pixhound.query.tree import And
from pixhound.results import Hit, Hits
from pixhound.search.binding import bind_text, note_on_missing_neural
from pixhound.search.conditions import EVERYTHING, field_named, select
from pixhound.search.examples import Example
from pixhound.search.expand import expanded
from pixhound.search.likeness import LargestClasses, like_example
from pixhound.search.planner import APPROXIMATE_DEPTH, EXTRA_NEIGHBOURS, Fetched, Ranking, rank
from pixhound.search.policy import policy_of
from pixhound.search.refine import like_marks, rocchio
from pixhound.search.scorer import LIKELY, Scorer, Scores
from pixhound.search.selection import Selection
from pixhound.search.sorting import sort_by
from pixhound.search.widening import WITNESSES
from pixhound.segments.block import Block
from pixhound.segments.build import APPROXIMATE_FROM
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables
from pixhound.vectors.index import unpadded

_FIRST_PAGE = 20  # the hits whose middle Rocchio moves when there is no example, whatever the limit


class Search:
    """Making one reads all that it needs from the store. `prepare` and `hits` then need no transaction."""

    def __init__(self, request: SearchRequest, snapshot: Snapshot, tables: Tables) -> None:
        self._request, self._snapshot, schema = request, snapshot, snapshot.schema
        self.fetched: Fetched = {}
        text, condition = bind_text(request.text or "", request.visual, snapshot, tables), request.condition
        self._text, self.query = text, text.root.unfiltered
        if text.tags and (len(text.root.terms) > 1 or request.has_examples):
            # Beside other terms, `tag:` narrows the search first, so that no shortlist can miss its photos.
            condition = And(condition.children + text.tags)
        selected = select(condition, snapshot, tables)
        narrowed = (selection.narrowed(text.root.filters) for selection in selected.selections)
        self.selections, self._notes = [each for each in narrowed if each.count], text.notes + selected.notes
        named = tuple(field_named(schema, name).name for name in request.fields if name != "all")
        self._shown = tuple(schema.fields) if "all" in request.fields else named
        self._order = request.sort or text.sort or ""
        self._sort = self._order and field_named(schema, self._order.removeprefix("-")).name
        self._fields = selected.fields.union(named, text.reads, [self._sort] if self._sort else ())
        self._left_out: int | None = None
        self.decodes = False
        if request.has_examples:
            self._read_examples(tables)
        available = sum(selection.count for selection in self.selections)
        self.count = min(available, request.offset + (request.limit or available) + (self._left_out is not None))
        self.exact = request.exact or not request.limit
        self.is_large = any(len(each.segment) >= APPROXIMATE_FROM for each in self.selections)

    def _read_examples(self, tables: Tables) -> None:
        request, schema = self._request, self._snapshot.schema
        self._by = self._choose_descriptor()
        self._everything = select(EVERYTHING, self._snapshot, tables).selections
        self._like = None if request.like is None else Example(tables, request.like, schema, [self._by])
        self._good = [Example(tables, image, schema, [self._by]) for image in request.good]
        self._bad = [Example(tables, image, schema, [self._by]) for image in request.bad]
        self.decodes = not all(example.features for example in (self._like, *self._good, *self._bad) if example)
        self._left_out = self._like.id if self._like else None

    def _choose_descriptor(self) -> Descriptor:
        """The one asked for; else the neural one, once every photo has it; else the preset's."""
        descriptors, usual = self._snapshot.schema.descriptors, self._snapshot.settings.by
        by = "colour" if self._request.by == "color" else self._request.by
        if by is None and "neural" in descriptors:
            if not (lacking := sum(each.count - each.having("neural").count for each in self.selections)):
                return descriptors["neural"]
            self._notes.append(note_on_missing_neural(lacking, usual))
        if (chosen := descriptors.get(by or usual)) and chosen.is_searchable:
            return chosen
        if by == "neural":
            raise UsageError("this index has no neural descriptor: install the extra and run `pixhound index --neural`")
        choices = ", ".join(name for name, each in descriptors.items() if each.is_searchable)
        raise UsageError(f"by is one of {choices}, not {by!r}")

    def prepare(self) -> "Search":
        """Everything that may decode an image."""
        if self._request.has_examples:
            example = self._example_scorer()
            example.label = "marks" if self._good or self._bad else "example"
            self.query = type(self.query)([*self.query.children, example])
        self._notes += self._snapshot.notes_on_lacking(self.query.descriptors | self._fields)
        return self

    def _example_scorer(self) -> Scorer:
        request, by, settings = self._request, self._by, self._snapshot.settings
        point: Any = self._like.vector(by) if self._like else None
        good, bad = ([example.vector(by) for example in marks] for marks in (self._good, self._bad))
        if (good or bad) and (request.refine or settings.refine) == "kernel":
            good_ids = [example.id for example in self._good if example.id]
            return like_marks(by, good if point is None else [point, *good], bad, good_ids)
        if good or bad:
            start = self._middle_of_first_page(good) if point is None else point
            point = rocchio(start, good, bad, (request.alpha, request.beta, request.gamma), by.space)
        elif by.expands_queries:
            point = expanded(by, point, self._left_out, self._everything, request.exact)
        if by.name == "texture" and settings.largest_classes:
            return LargestClasses(by, point)
        return like_example(by, point, policy_of(settings).example_emphasis if self.query.children else 1)

    def _middle_of_first_page(self, good: list[NDArray[Any]]) -> NDArray[Any]:
        """Of the text's best hits; or of the good marks, if there is no text or it finds nothing."""
        vectors, name, space = good, self._by.name, self._by.space
        if self.query.children or not good:
            best = rank(self.query, self.selections, _FIRST_PAGE, self._request.exact, {})
            found = zip(best.selections, best.rows[:, None], strict=True)
            vectors = [self.selections[at].segment.vectors[name].take(row)[0] for at, row in found] or good
        return space.project(np.mean(vectors, axis=0), vectors[0]) if vectors else np.zeros(space.dimensions)

    def hits(self) -> Hits:
        request, hits = self._request, Hits()
        hits.notes, hits.fields = tuple(dict.fromkeys(self._notes)), self._shown
        hits.reading = self._text.reading
        if not self.count:
            return hits
        if self._sort:
            descending, least = self._order.startswith("-"), LIKELY if request.min_score is None else request.min_score
            best = sort_by(self._sort, descending, self.query, self.selections, self.count, least)
            if request.min_score is None and len(best.ids) < self.count and self.query.children:
                hits.notes += (
                    f"only the photos that score {LIKELY} or more were sorted: a lower min_score gives more",
                )
        else:
            best = rank(self.query, self.selections, self.count, self.exact, self.fetched)
        scores = self.query.scores_from(best.raw)
        is_guessing = self._text.is_guessing and not request.has_examples
        if is_guessing and not self._sort and len(scores) and scores[0] < LIKELY:
            hits.notes += ("no photo is likely to fit, so these are only the best guesses",)
        page = (best.ids != (self._left_out or 0)).nonzero()[0][request.offset :][: request.limit or None]
        if request.min_score:
            page = page[scores[page] >= request.min_score]
        best, scores = best.pick(page), scores[page]
        if len(self.selections) == 1:
            hits += self._make_hits(self.selections[0], best, scores)
            return hits
        by_segment = [best.selections == position for position in range(len(self.selections))]
        made = [
            iter(self._make_hits(selection, best.pick(own), scores[own]))
            for selection, own in zip(self.selections, by_segment, strict=True)
        ]
        hits += [next(made[position]) for position in best.selections.tolist()]
        return hits

    def _make_hits(self, selection: Selection, best: Ranking, scores: Scores) -> list[Hit]:
        segment, rows = selection.segment, best.rows
        if not len(rows):
            return []
        matches = self._text.root.matches(segment, rows) or repeat("")
        source = repeat((self._snapshot.origin, segment.metadata))
        hits = list(map(Hit, best.ids.tolist(), segment.keys(rows), scores.tolist(), matches, source, rows.tolist()))
        if self._request.explain:
            block = Block(segment, rows)
            parts = {
                term.label: [1.0] * len(rows) if term.is_filter else term.score(block).clip(0, 1).tolist()
                for term in dict.fromkeys([*self._text.root.terms, *self.query.children])
            }
            for position, hit in enumerate(hits):
                hit.parts = {label: values[position] for label, values in parts.items()}
        return hits


def fetch_together(searches: list[Search]) -> None:
    """Give FAISS in one batch the searches that ask one index for exact neighbours."""
    batches: dict[tuple[Selection, str, int], list[tuple[Search, NDArray[Any]]]] = defaultdict(list)
    for search in searches:
        if (guide := search.query.guide) and guide.decides and search.count <= APPROXIMATE_DEPTH:
            for selection in search.selections:
                is_exact = search.exact or not selection.segment.vectors[guide.descriptor].approximate
                if is_exact and not selection.is_narrow and guide.descriptor not in selection.segment.lacking:
                    batches[selection, guide.descriptor, max(search.count, WITNESSES)].append(
                        (search, guide.anchors[0])
                    )
    for (selection, descriptor, count), batch in batches.items():
        index, points = selection.segment.vectors[descriptor], np.array([point for _, point in batch])
        found = index.nearest(points, count + EXTRA_NEIGHBOURS, selection.bitmap, usable_cores())
        for (search, _), distances, rows in zip(batch, *found, strict=True):
            search.fetched[selection.segment] = unpadded(distances, rows)
