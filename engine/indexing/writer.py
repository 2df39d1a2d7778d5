"""The one writer: stores each result as it comes from the workers, and commits every few seconds."""

import time
from collections import Counter
from functools import partial

from pixhound.indexing.extract import Extracted
from pixhound.indexing.identity import Outcome, Placer
from pixhound.indexing.jobs import Failure
from pixhound.indexing.plan import Plan
from pixhound.indexing.upkeep import follow_removal, retire
from pixhound.keywords.links import follow_file, has_user_work
from pixhound.results import Problem
from pixhound.segments.catalogue import write_segments
from pixhound.sources.keys import shown
from pixhound.store.environment import Store
from pixhound.store.tables import Tables

COMMIT_EVERY = 2.0  # seconds
_LARGEST_COMMIT = 8192
# During a long run the tail goes into a segment at this length, so that searches beside it stay quick.
_LONGEST_TAIL = 25_000


def shorten_tail(store: Store) -> None:
    with store.read() as tables:
        is_long = tables.size("pending") >= _LONGEST_TAIL
    if is_long:
        write_segments(store, merge=False)


class Writer:
    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._plan, self._placer = store, plan, Placer(plan)
        self.counts: Counter[str] = Counter()
        self.failures: list[Failure] = []
        self.damaged_metadata: list[Problem] = []
        self._gone = set(plan.gone)
        self._waiting: list[Extracted | Failure] = []
        self._committed_at = time.monotonic()

    def add(self, results: list[Extracted | Failure]) -> None:
        self._waiting += results
        if len(self._waiting) >= _LARGEST_COMMIT or time.monotonic() - self._committed_at >= COMMIT_EVERY:
            self.commit()
            shorten_tail(self._store)

    def commit(self) -> None:
        batch, self._waiting = self._waiting, []
        outcomes = self._store.write(lambda tables: [self._write(tables, item) for item in batch]) if batch else []
        for item, (outcome, id) in zip(batch, outcomes, strict=True):
            if failure := _failure_of(item):
                self.failures.append(failure)
            if isinstance(item, Extracted) and item.problem and outcome != "kept out":
                self.damaged_metadata.append(Problem(shown(item.file.path), item.problem))
            if outcome == "restored":
                outcome = "moved" if id in self._gone or id in self._plan.changed else "added"
            if outcome == "removed":
                self._gone.add(id)
            else:
                self._gone.discard(id)
            self.counts[outcome] += 1
        self._committed_at = time.monotonic()

    def finish(self) -> None:
        self.commit()
        self.counts["removed"] = len(self._gone)
        for (old, new), photos in self._placer.removals_moved.items():
            self.counts["added"] -= self._store.write(partial(follow_removal, old=old, new=new, photos=photos))

    def _write(self, tables: Tables, item: Extracted | Failure) -> Outcome:
        path = item.path if isinstance(item, Failure) else item.file.path
        if failure := _failure_of(item):
            tables.set_note("failures", failure.path, failure.note)
        elif self._plan.earlier_failure(path):
            tables.set_note("failures", path, None)
        if isinstance(item, Extracted):
            outcome, id = self._placer.place(tables, item)
            if outcome != "kept out" and (outcome != "added" or item.keywords):
                changed = follow_file(tables, id, item.keywords, remove=item.has_all_keywords)
                outcome = "updated" if changed and outcome == "unchanged" else outcome
            return outcome, id
        # It may be half-written, and what comes next under this name must find the tags.
        here = self._placer.record_at(tables, path)
        if here is None or item.kind == "passing" or has_user_work(tables, here.id):
            return "failed", 0
        retire(tables, [here.id])
        return "removed", here.id


def _failure_of(item: Extracted | Failure) -> Failure | None:
    return item if isinstance(item, Failure) else item.sidecar_failure
