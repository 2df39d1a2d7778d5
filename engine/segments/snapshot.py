"""One committed state of the index, with what searches work out from it kept until the next commit."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

from pixhound.common.text import counted
from pixhound.errors import StoreError
from pixhound.segments.catalogue import Catalogue, LostSegmentError, write_segments
from pixhound.store.environment import Store
from pixhound.store.tables import Tables

Value = TypeVar("Value")

# Reading a text, fetching its links and applying filters can each take longer than the search, and paging repeats them.
_MOST_KEPT = {"lexicon": 1, "text": 256, "links": 256, "selection": 8}


class Snapshot:
    def __init__(self, catalogue: Catalogue, version: int, origin: int) -> None:
        self.catalogue, self.version, self.origin = catalogue, version, origin
        self.schema, self.settings = catalogue.schema, catalogue.schema.settings
        self._incomplete = {name for segment in catalogue.alive for name in segment.lacking}
        self._kept: dict[str, dict[Hashable, Any]] = {kind: {} for kind in _MOST_KEPT}

    def notes_on_lacking(self, names: set[str]) -> list[str]:
        """Which of some descriptors and fields have not been given to every photo yet."""
        counts = {name: self.count_lacking(name) for name in sorted(names & self._incomplete)}
        return [
            f"the {name} {'field' if name in self.schema.fields else 'vector'} is missing for {counted(count, 'photo')}"
            ": connect any drive, and run `pixhound index`"
            for name, count in counts.items()
            if count
        ]

    def count_lacking(self, name: str) -> int:
        masks = ((segment.lacking.get(name), alive) for segment, alive in self.catalogue.alive.items())
        return sum(int((mask if alive is None else mask & alive).sum()) for mask, alive in masks if mask is not None)

    def forget_queries(self) -> None:
        for kind in self._kept.keys() - {"lexicon"}:
            self._kept[kind].clear()

    def keep(self, kind: str, key: Hashable, make: Callable[[], Value]) -> Value:
        kept = self._kept[kind]
        if (value := kept.get(key)) is None:
            if len(kept) >= _MOST_KEPT[kind]:
                kept.clear()
            value = kept[key] = make()
        return value


class Snapshots:
    """Hands out the current snapshot together with a transaction that sees the same state."""

    def __init__(self, store: Store, may_repair: bool) -> None:
        self._store = store
        self._may_repair = may_repair
        self._latest: Snapshot | None = None
        self._loading = threading.Lock()

    @contextlib.contextmanager
    def current(self) -> Iterator[tuple[Snapshot, Tables]]:
        # A segment file can vanish because an indexer has just merged it, so look again before repairing anything.
        for attempt in range(4):
            with self._store.read() as tables:
                try:
                    snapshot = self._of(tables, files=attempt < 3)
                except LostSegmentError:
                    pass
                else:
                    yield snapshot, tables
                    return
            if attempt == 1 and self._may_repair:
                with contextlib.suppress(StoreError), self._store.sole_indexer(patience=0):
                    write_segments(self._store)

    def _of(self, tables: Tables, files: bool) -> Snapshot:
        version = tables.version
        if (latest := self._latest) and latest.version == version:
            return latest
        with self._loading:
            if (latest := self._latest) and latest.version == version:
                return latest
            catalogue = latest.catalogue if latest else None
            if catalogue is None or catalogue.generation != tables.blob("generation"):
                catalogue = Catalogue(self._store, tables, catalogue, files)
            snapshot = Snapshot(catalogue, version, tables.origin)
            if latest is None or latest.version < version:
                self._latest = snapshot
            return snapshot
