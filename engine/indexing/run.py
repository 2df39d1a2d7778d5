"""An indexing run from start to end. The caller holds the indexer lock."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pixhound.descriptors.features import Descriptors
from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.indexing.jobs import Failure, Job, Runner, Work
from pixhound.indexing.plan import Plan
from pixhound.indexing.upkeep import placeable, retire, settle, waiting_photos
from pixhound.indexing.workers import suspects
from pixhound.paths import as_path
from pixhound.records import Content
from pixhound.results import Problem, Report
from pixhound.segments.catalogue import write_segments
from pixhound.segments.schema import read_schema
from pixhound.store.environment import Store
from pixhound.store.layout import Tables


class Run:
    def __init__(self, store: Store, runner: Callable[[], Runner], progress: bool) -> None:
        self.store, self._make_runner, self._progress = store, runner, progress
        self._runner: Runner | None = None
        self._started = time.monotonic()
        self.suspects = suspects(store.folder)

    @property
    def runner(self) -> Runner:
        """Made when first needed, so that a refresh with nothing to do imports no decoder."""
        self._runner = self._runner or self._make_runner()
        return self._runner

    def results(self, label: str, work: Work, jobs: Sequence[Job], ahead: int = 32) -> Iterator[list[Any]]:
        with contextlib.ExitStack() as stack:
            bar = None
            if self._progress and jobs:
                from tqdm import tqdm

                bar = stack.enter_context(tqdm(desc=label, total=len(jobs), unit=" photos", leave=False))
            for results in stack.enter_context(contextlib.closing(self.runner.map(work, jobs, ahead))):
                yield results
                if bar:
                    bar.update(len(results))

    def refresh(self, plan: Plan) -> Report:
        killers = self._find_killers(plan)
        plan.commit()
        if plan.gone:
            self.store.write(lambda tables: retire(tables, plan.gone))
        report = describe_plan(plan, dry=False)
        with self.store.read() as tables:
            outdated = read_schema(tables).scene_model != shipped_vocabulary().scene_model
        if plan.jobs or plan.gone or killers or outdated:
            self._read_files(plan, killers, outdated, report)
        self._settle(plan, report)
        return report

    def _settle(self, plan: Plan, report: Report) -> None:
        """Place the tags that can be placed, and forget that a root is offline once its photos have all moved."""
        with self.store.read() as tables:
            heirs, noted = placeable(tables, plan.offline), tables.get("offline", [])
            offline = [root for root in noted if tables.has_photos_at(os.fsencode(root))]

        def write(tables: Tables) -> None:
            settle(tables, heirs)
            tables.set("offline", offline)

        if heirs or offline != noted:
            self.store.write(write)
        with self.store.read() as tables:
            report.offline = [as_path(root) for root in plan.offline if tables.has_photos_at(root)]
            report.waiting = len(waiting_photos(tables))

    def finish(self, report: Report) -> Report:
        write_segments(self.store)
        with self.store.read() as tables:
            report.photos = tables.size("files")
        report.seconds = time.monotonic() - self._started
        return report

    def _find_killers(self, plan: Plan) -> list[Failure]:
        by_path = {job.path: job for job in plan.jobs}
        fatal = [path for path in by_path if (failure := plan.earlier_failure(path)) and failure.kind == "fatal"]
        doubted = [by_path[path] for path in dict.fromkeys([*self.suspects, *fatal]) if path in by_path]
        if not doubted:
            return []
        from pixhound.indexing.quarantine import find_killers

        with self.store.read() as tables:
            settings = read_schema(tables).descriptors.settings
        return find_killers(doubted, plan.jobs, settings.working_side)

    def _read_files(self, plan: Plan, killers: list[Failure], outdated: bool, report: Report) -> None:
        from pixhound.indexing import train
        from pixhound.indexing.extract import Extract
        from pixhound.indexing.writer import Writer

        writer = Writer(self.store, plan)
        writer.add([*killers])
        writer.commit()
        dead = {failure.path for failure in killers}
        jobs = [job for job in plan.jobs if job.path not in dead]
        train.keep_current(self, jobs, outdated)
        with self.store.read() as tables:
            descriptors, may_know = read_schema(tables).descriptors, tables.size("contents") > 0
        try:
            if jobs:
                work = Extract(descriptors, self._known(descriptors) if may_know and self.runner.local else None)
                for results in self.results("indexing", work, jobs):
                    writer.add(results)
        except KeyboardInterrupt:
            writer.commit()
            raise
        writer.finish()
        for name in ("added", "updated", "moved", "removed", "unchanged"):
            setattr(report, name, getattr(report, name) + writer.counts[name])
        report.skipped = sorted(report.skipped + [Problem(as_path(item.path), item.cause) for item in writer.failures])

    def _known(self, descriptors: Descriptors) -> Callable[[bytes], Content | None]:
        """Finds what is stored for a digest, so that a moved, touched or copied file is not decoded again."""

        def known(digest: bytes) -> Content | None:
            with self.store.read() as tables:
                if tables.has_content(digest):
                    ids = tables.copies(digest, False, most=1) or tables.copies(digest, True, most=1)
                    content = next(tables.records(ids, features=True)).content
                    return content if content.codebook == descriptors.codebook_number else None
            return None

        return known


def describe_plan(plan: Plan, dry: bool) -> Report:
    """What the walk alone has shown. A dry run reads no file, so it counts a move as one added and one removed."""
    report = Report(unchanged=plan.unchanged, offline=list(map(as_path, plan.offline)))
    report.skipped = sorted(Problem(as_path(path), failure.cause) for path, failure in plan.failures.items())
    if dry:
        report.added, report.updated, report.removed = len(plan.new), len(plan.changed), len(plan.gone)
    return report
