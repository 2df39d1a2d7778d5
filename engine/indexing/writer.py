"""The one writer: gives each result its record, following photos that have moved, and commits every few seconds."""

import os
import time
from collections import Counter

import numpy as np

from pixhound.images.content import digest_at
from pixhound.indexing.extract import Extracted
from pixhound.indexing.jobs import Failure
from pixhound.indexing.plan import Plan
from pixhound.indexing.upkeep import retire
from pixhound.keywords.links import follow_file, has_user_work, pass_on
from pixhound.paths import resolver
from pixhound.records import Record
from pixhound.segments.catalogue import write_segments
from pixhound.segments.schema import read_schema
from pixhound.store.environment import Store
from pixhound.store.layout import Tables

COMMIT_EVERY = 2.0  # seconds
_LARGEST_COMMIT = 8192
_EDITED = 0.97  # a correlation of outlines
# During a long run the tail goes into a segment at this length, so that searches beside it stay quick.
_LONGEST_TAIL = 25_000

_Outcome = tuple[str, int]  # what became of a result, and the id of its photo


class Writer:
    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._plan = store, plan
        self.counts: Counter[str] = Counter()
        self.failures: list[Failure] = []
        self._retired = set(plan.gone)
        self._waiting: list[Extracted | Failure] = []
        self._held: list[Extracted | Failure] = []
        self._displaced: dict[bytes, int] = {}  # the photo that each path held before this run
        self._resolve = resolver()
        self._committed_at = time.monotonic()
        self._changed_paths = {job.path for job in plan.changed.values()}
        self._changed_by_digest: dict[bytes, list[int]] = {}
        with store.read() as tables:
            for record in tables.records(plan.changed):
                self._changed_by_digest.setdefault(record.content.digest, []).append(record.id)

    def add(self, results: list[Extracted | Failure]) -> None:
        self._waiting += results
        if len(self._waiting) >= _LARGEST_COMMIT or time.monotonic() - self._committed_at >= COMMIT_EVERY:
            self.commit()
            with self._store.read() as tables:
                long_tail = tables.size("pending") >= _LONGEST_TAIL
            if long_tail:
                write_segments(self._store, merge=False)

    def commit(self, last: bool = False) -> None:
        batch, self._waiting = self._waiting, []
        outcomes = (
            self._store.write(lambda tables: [self._place(tables, item, last) for item in batch]) if batch else []
        )
        for item, (outcome, id) in zip(batch, outcomes, strict=True):
            if outcome == "held":
                self._held.append(item)
                continue
            if failure := _failure_of(item):
                self.failures.append(failure)
            if outcome == "restored":
                outcome = "moved" if id in self._retired else "added"
            if outcome == "removed":
                self._retired.add(id)
            else:
                self._retired.discard(id)
            self.counts[outcome] += 1
        self._committed_at = time.monotonic()

    def finish(self) -> None:
        self.commit()
        self._waiting, self._held = self._held, []
        self.commit(last=True)
        self.counts["removed"] = len(self._retired)

    def _place(self, tables: Tables, item: Extracted | Failure, last: bool) -> _Outcome:
        path = item.path if isinstance(item, Failure) else item.file.path
        here = tables.record_at(path, features=True) if path in self._changed_paths else None
        if failure := _failure_of(item):
            tables.set_note("failures", failure.path, failure.note)
        elif self._plan.earlier_failure(path):
            tables.set_note("failures", path, None)
        if isinstance(item, Extracted):
            return self._record(tables, item, here, last)
        # It may be half-written, and what comes next under this name must find the tags.
        if here is None or item.kind == "passing" or has_user_work(tables, here.id):
            return "failed", 0
        retire(tables, [here.id])
        return "removed", here.id

    def _record(self, tables: Tables, item: Extracted, here: Record | None, last: bool) -> _Outcome:
        """Write a photo's record. `here` is the one that its path held before."""
        if here and here.content.digest == item.content.digest:
            old: Record | None = here
            outcome = "unchanged" if here.file[:3] == item.file[:3] else "updated"
        elif old := self._former_self(tables, item):
            retire(tables, [here.id] if here else [])
            self._displaced |= {each.file.path: each.id for each in (here, None if old.retired else old) if each}
            outcome = "restored" if old.retired else "moved"
        elif here and not last and has_user_work(tables, here.id):
            # Was it edited, or has the tagged photo been renamed and another put in its place? Later files will tell.
            return "held", 0
        else:
            old, outcome = here, "updated" if here else "added"
        record = Record(old.id if old else tables.count_up("last_id"), item.file, item.content)
        tables.put_record(record, old)
        if former_id := self._displaced.get(item.file.path):
            self._share_if_edited(tables, former_id, record)
        keywords = (*item.content.keywords, *item.sidecar_keywords)
        if (old or keywords) and follow_file(tables, record.id, keywords, remove=item.sidecar_failure is None):
            outcome = "updated" if outcome == "unchanged" else outcome
        return outcome, record.id

    def _share_if_edited(self, tables: Tables, former_id: int, record: Record) -> None:
        """A photo that was backed up and then edited looks renamed and replaced, except that the two are alike."""
        if has_user_work(tables, former_id) and (former := tables.record(former_id, features=True)):
            descriptors = read_schema(tables).descriptors
            ours, theirs = (descriptors.unpack(each.content.features)["outline"].ravel() for each in (record, former))
            if min(ours.std(), theirs.std()) > 0 and np.corrcoef(ours, theirs)[0, 1] > _EDITED:
                pass_on(tables, former_id, record.id)

    def _former_self(self, tables: Tables, item: Extracted) -> Record | None:
        """The record of this very content, if its file has gone, is this one, or now holds something else."""
        path, digest = item.file.path, item.content.digest
        if not tables.has_content(digest):
            return None
        if retired := tables.copies(digest, True, like=path) or tables.copies(digest, True, most=1):
            former = min(tables.records(retired), key=lambda record: record.file.path != path)
            # A photo that was removed but is still on disk has not moved here.
            if former.file.path == path or not (os.path.exists(former.file.path) and _still_holds(former)):
                return former
        for record in tables.records(tables.copies(digest, False, like=path)):
            if record.file.path != path and self._resolve(record.file.path) == path:  # a link stands where it was
                return record
        for record in tables.records(self._changed_by_digest.get(digest, [])[:8]):
            if record.content.digest == digest and record.file.path in self._changed_paths and not _still_holds(record):
                return record
        return None


def _failure_of(item: Extracted | Failure) -> Failure | None:
    return item if isinstance(item, Failure) else item.sidecar_failure


def _still_holds(record: Record) -> bool:
    try:
        return digest_at(record.file.path) == record.content.digest
    except OSError:
        return True
