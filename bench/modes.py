"""Queries of every mode for one collection, and their times and recall."""

import contextlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from pixhound.bench import measure
from pixhound.bench.report import Row
from pixhound.collection import Collection
from pixhound.colour.palette import PALETTES
from pixhound.colour.regions import PLACES
from pixhound.errors import NotIndexedError, UsageError
from pixhound.query import words

Query = dict[str, Any]

_EXAMPLES = 2000


class Queries:
    """Each is as a user might ask it of this collection."""

    def __init__(self, photos: Collection) -> None:
        self._photos, self.random = photos, np.random.default_rng(0)
        self.colour_names = PALETTES[(info := photos.info()).settings["palette"]].names
        self._descriptors = [name for name in ("scene", "colour", "texture", "neural") if name in info.descriptors]
        known = photos.keywords.list()
        built_in = [each.keyword for each in known if each.built_in and not each.photos]
        self._words = built_in or [each.keyword for each in known if each.colours]
        self._placeable = [each.keyword for each in known if each.colours and each.keyword in self._words]
        self._tags = [each.keyword for each in known if each.photos]
        self.hits = self._some_photos()
        self.paths = [photo.key for photo in self.hits]

    def _some_photos(self) -> list[Any]:
        """By their ids, since listing them all would take longer than the queries."""
        found, last = [], self._photos.search(offset=len(self._photos) - 1, limit=1)[0]
        for id in self.random.choice(last.id, min(last.id, _EXAMPLES), replace=False).tolist():
            with contextlib.suppress(NotIndexedError):
                found.append(self._photos.photo(id + 1))
        return found or [self._photos.photo(last)]

    def pick(self, choices: list[Any]) -> Any:
        return choices[self.random.integers(len(choices))]

    def colour(self) -> str:
        """Two in three are placed."""
        return f"{self.pick(self.colour_names)} {self.pick([*PLACES, *[''] * 5])}".strip()

    def colours(self) -> str:
        return ", ".join(dict.fromkeys(self.colour() for _ in range(self.random.integers(1, 4))))

    def word(self) -> str:
        return f'"{self.pick(self._words)}"'

    def keywords(self) -> str:
        """A word alone, a word in a place, or two words."""
        kind = self.random.integers(3)
        if kind == 1 and self._placeable:
            return f'"{self.pick(self._placeable)}" {self.pick(list(PLACES))}'
        return ", ".join(dict.fromkeys(self.word() for _ in range(2 if kind == 2 else 1)))

    def example(self) -> str:
        return str(self.pick(self.paths))

    def _filter(self) -> Query:
        photo = self.pick(self.hits)
        taken, folder = self._photos.describe(photo).metadata["taken"], os.path.dirname(photo.key)
        choices: list[Query] = [{"date": taken[:4]}, {"date": taken[:7]}, {"where": f"size >= {photo.size}"}]
        choices += [{"under": folder}, {"under": os.path.dirname(folder)}]
        return dict(self.pick(choices + ([{"tag": self.pick(self._tags[:20])}] if self._tags else [])))

    def _marks(self) -> Query:
        marks = list(map(os.fspath, self._photos.search(like=(like := self.example()), limit=10)))
        return {"like": like, "good": marks[::2], "bad": marks[1::2]}

    def _known(self, kind: str) -> str:
        """A text for something that one of the photos has."""
        for _ in range(200):
            photo = self.pick(self.hits)
            fields = self._photos.describe(photo).metadata
            folder, name = os.path.split(photo.key)
            texts = {
                "name": f'"{name}"',
                "folder": f"folder {max(words.split(os.path.basename(folder).lower()), key=len, default='')}",
                "date": f"from {fields['taken'][: self.pick([4, 7])]}",
                "place": "country" in fields and f"in {fields['country']}",
                "camera": "camera" in fields and f"taken with a {fields['camera']}",
                "look": self.pick(["black and white", "sepia", "blurry", "panoramas"]),
            }
            if text := texts[kind]:
                return str(text)
        raise UsageError(f"no photo has a {kind}")

    def modes(self) -> dict[str, Callable[[], Query]]:
        def by(name: str) -> Callable[[], Query]:
            return lambda: {"like": self.example(), "by": name}

        def known(kind: str, subject: bool) -> Callable[[], Query]:
            return lambda: {"text": f"{self.word()}, " * subject + self._known(kind)}

        modes = {f"example by {name}": by(name) for name in self._descriptors}
        modes |= {
            "words": lambda: {"text": self.keywords()},
            "colours": lambda: {"text": self.colours()},
            "tag": lambda: {"text": f'tag:"{self.pick(self._tags or [""])}"'},
            "or": lambda: {"text": f"{self.word()} or {self.word()}"},
            "not": lambda: {"text": f"{self.word()}, no {self.word()}"},
            "marks": self._marks,
            "example, filtered": lambda: {"like": self.example(), **self._filter()},
            "example and colour": lambda: {"like": self.example(), "text": self.colour()},
            "example and word": lambda: {"like": self.example(), "text": self.word()},
            "word and colour": lambda: {"text": f"{self.word()}, {self.colour()}"},
            "name pattern": lambda: {"glob": os.path.basename(self.example())[: self.random.integers(3, 9)] + "*"},
        }
        for kind in ("name", "folder", "date", "place", "camera", "look"):
            modes |= {kind: known(kind, False), f"word and {kind}": known(kind, True)}
        return modes

    def of_every_mode(self, count: int) -> dict[str, list[Query]]:
        """A mode that this collection cannot answer, such as "place" if no photo has one, is left out."""
        made = {}
        for name, make in self.modes().items():
            with contextlib.suppress(UsageError):
                self._photos.search(**make())
                made[name] = [make() for _ in range(count + measure.WARM_UP)]
        return made


def recall(photos: Collection, query: Query) -> float:
    """Of the exact first page. A hit that ties with its last counts as found."""
    exactly: Query = query | {"exact": True}
    truth = photos.search(**exactly)
    ids = {hit.id for hit in truth}
    return sum(hit.id in ids or hit.score == truth[-1].score for hit in photos.search(**query)) / len(ids) if ids else 1


def first_times(photos: Collection, queries: list[Query]) -> list[float]:
    """Milliseconds. Before each query, whatever earlier ones have left in a cache is dropped."""
    times = []
    for query in queries:
        with photos._folder.snapshots.current() as (snapshot, _):
            snapshot.forget_queries()
        times += measure.each(lambda query: photos.search(**query), [query])
    return times


def measured(photos: Collection, queries: list[Query], recall_queries: int, warm_up: int = measure.WARM_UP) -> Row:
    times = first_times(photos, queries)[warm_up:]
    recalls = [recall(photos, query) for query in queries[warm_up:][:recall_queries]]
    row = measure.spread(times, (50, 99)) | {"queries/s": 1000 / float(np.mean(times))}
    return row | ({"recall@20": float(np.mean(recalls)), "least": min(recalls)} if recalls else {})
