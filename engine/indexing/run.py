"""An indexing run from start to end. The caller holds the indexer lock."""

import os
import time

from pixhound.indexing.jobs import Failure, Jobs
from pixhound.indexing.plan import Plan
from pixhound.indexing.pool import Pool
from pixhound.indexing.upkeep import placeable, retire, settle, waiting_photos
from pixhound.indexing.workers import suspects
from pixhound.results import Problem, Report
from pixhound.schema.schema import read_schema, update_schema
from pixhound.segments.catalogue import write_segments
from pixhound.sources.keys import shown
from pixhound.store.environment import Store
from pixhound.store.records import Attributes, Content
from pixhound.store.tables import Tables


class Run:
    """The modules that decode are imported only if there is something to read, so an idle refresh is quick."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self._store, self._pool, self._started = store, pool, time.monotonic()
        self._suspects = suspects(store.folder)
        self.report = Report()
        self.adopt({})

    def adopt(self, models: dict[str, bytes]) -> None:
        """Take on new models, and whatever this release makes differently. `complete` then describes the photos."""
        with self._store.read() as tables:
            self.schema = read_schema(tables)
        if models or self.schema.stale:
            self._store.write(lambda tables: update_schema(tables, models))
            write_segments(self._store)
            self.adopt({})

    def refresh(self, plan: Plan) -> None:
        killers = self._find_killers(plan)
        plan.commit()
        if plan.gone:
            self._store.write(lambda tables: retire(tables, plan.gone))
        self.report = describe_plan(plan, dry=False)
        if plan.new or plan.changed or plan.gone or killers:
            self._read_files(plan, killers)
        self._settle(plan)

    def _settle(self, plan: Plan) -> None:
        """Place the tags that can be placed, and forget that a root is offline once its photos have all moved."""
        with self._store.read() as tables:
            heirs, noted = placeable(tables, plan.offline), tables.get("offline", [])
            offline = [root for root in noted if tables.has_photos_at(os.fsencode(root))]

        def write(tables: Tables) -> None:
            settle(tables, heirs)
            tables.set("offline", offline)

        if heirs or offline != noted:
            self._store.write(write)
        with self._store.read() as tables:
            self.report.offline = [shown(root) for root in plan.offline if tables.has_photos_at(root)]
            self.report.waiting = len(waiting_photos(tables))

    def complete(self) -> Report:
        """Give every photo that can be reached whatever it lacks, and finish the report."""
        write_segments(self._store)  # so that searches are quick meanwhile
        with self._store.read() as tables:
            has_work = tables.size("incomplete") > 0
        if has_work:
            from pixhound.indexing.completion import fill_in

            fill_in(self._store, self._pool, self._suspects, self.report)
            write_segments(self._store)
        with self._store.read() as tables:
            self.report.photos, self.report.incomplete = tables.size("files"), tables.size("incomplete")
        self.report.seconds = time.monotonic() - self._started
        return self.report

    def _find_killers(self, plan: Plan) -> list[Failure]:
        paths = {*self._suspects, *plan.fatal}
        doubted = [job for job in plan.jobs if job.path in paths] if paths else []
        if not doubted:
            return []
        from pixhound.indexing.quarantine import find_killers

        return find_killers(doubted, plan.jobs, self.schema.settings.working_side)

    def _read_files(self, plan: Plan, killers: list[Failure]) -> None:
        from pixhound.indexing.extract import Extract
        from pixhound.indexing.train import better_codebook
        from pixhound.indexing.writer import Writer

        writer = Writer(self._store, plan)
        writer.add([*killers])
        writer.commit()
        dead = {failure.path for failure in killers}
        jobs = Jobs(job for job in plan.jobs if job.path not in dead)
        if jobs and (codebook := better_codebook(self._store, self._pool, jobs)):
            self.adopt({"texture": codebook})
        with self._store.read() as tables:
            may_know = tables.size("contents") > 0 and self._pool.is_local
        work = Extract(self.schema.ordinary, self.schema.fields_table, self._known if may_know else None)
        try:
            for results in self._pool.results("indexing", work, jobs):
                writer.add(results)
        except KeyboardInterrupt:
            writer.commit()
            raise
        writer.finish()
        for name in ("added", "updated", "moved", "removed", "unchanged"):
            setattr(self.report, name, getattr(self.report, name) + writer.counts[name])
        failed = [Problem(shown(failure.path), failure.cause) for failure in writer.failures]
        self.report.skipped = sorted(self.report.skipped + failed, key=str)
        self.report.damaged_metadata += writer.damaged_metadata

    def _known(self, digest: bytes) -> tuple[Content, Attributes] | None:
        """What is stored for some bytes, so that a moved, touched or copied file is not decoded again."""
        with self._store.read() as tables:
            if not tables.has_content(digest):
                return None
            record = next(tables.records(tables.copies(digest, False, most=1) or tables.copies(digest, True, most=1)))
            attributes = tables.attributes_of(record.id)
        return (record.content, attributes) if all(each.table in attributes for each in self.schema.ordinary) else None


def describe_plan(plan: Plan, dry: bool) -> Report:
    """What the walk alone has shown. A dry run reads no file, so it counts a move as one added and one removed."""
    report = Report(unchanged=plan.unchanged, offline=list(map(shown, plan.offline)))
    report.skipped = [Problem(shown(path), failure.cause) for path, failure in sorted(plan.failures.items())]
    if dry:
        report.added, report.updated, report.removed = len(plan.new), len(plan.changed), len(plan.gone)
    return report
