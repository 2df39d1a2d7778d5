"""The one pass that gives photos the descriptors and fields that they lack. It can stop at any moment, and go on."""

import os
import time
from collections import defaultdict
from functools import cache, partial

from pixhound.descriptors.base import Descriptor
from pixhound.indexing.extract import Extract, Extracted
from pixhound.indexing.jobs import Failure, Job, Jobs
from pixhound.indexing.pool import Pool
from pixhound.indexing.quarantine import find_killers
from pixhound.indexing.writer import COMMIT_EVERY, shorten_tail
from pixhound.keywords.links import follow_file
from pixhound.results import Problem, Report
from pixhound.schema.schema import Schema, read_schema
from pixhound.sources.access import exists
from pixhound.sources.keys import lineage, shown
from pixhound.sources.listing import list_folder
from pixhound.store.environment import Store
from pixhound.store.tables import Tables

_Task = tuple[tuple[Descriptor, ...], str | None]  # what one reading of a file is for, with any table of fields
_SUSPECT_SIDE = 1024  # no descriptor wants a photo larger than this


def fill_in(store: Store, pool: Pool, suspects: list[bytes], report: Report) -> None:
    with store.read() as tables:
        tasks = _tasks(tables, read_schema(tables))
    for (descriptors, fields), jobs in tasks:
        is_slow = any(each.is_optional for each in descriptors)
        killers = find_killers([job for job in jobs if job.path in suspects], [], _SUSPECT_SIDE)
        jobs = Jobs(job for job in jobs if all(job.path != killer.path for killer in killers))
        work = Extract([each.for_photos(len(jobs)) for each in descriptors], fields)
        waiting: list[Extracted | Failure] = [*killers]
        committed_at = time.monotonic()
        # An optional descriptor's model is on this machine alone.
        for results in pool.results("embedding" if is_slow else "completing", work, jobs, local=is_slow):
            waiting += results
            if time.monotonic() - committed_at >= COMMIT_EVERY:
                _commit(store, waiting, report, is_slow)
                waiting, committed_at = [], time.monotonic()
        _commit(store, waiting, report, is_slow)


def _tasks(tables: Tables, schema: Schema) -> list[tuple[_Task, Jobs]]:
    """The photos that can be reached, grouped by what they lack. The slow descriptors come last, each on its own."""
    offline = set(map(os.fsencode, tables.get("offline", [])))
    fatal = {path for path, note in tables.notes("failures").items() if Failure(path, *note).kind == "fatal"}
    optional = [each for each in schema.current.values() if each.is_optional]
    quick: dict[_Task, Jobs] = defaultdict(Jobs)
    slow: dict[_Task, Jobs] = defaultdict(Jobs)
    sidecars_in = cache(_sidecars_in)
    for record in (record for id in tables.ids_in("incomplete") if (record := tables.record(int(id)))):
        if record.file.path in fatal or (offline and not offline.isdisjoint(lineage(record.file.path))):
            continue
        job, held = Job(record.file.path, record.file.stamp), tables.attributes_of(record.id)
        descriptors = tuple(each for each in schema.ordinary if each.table not in held)
        fields = None if schema.fields_table in held else schema.fields_table
        if fields:
            folder, name = os.path.split(job.path)
            job = job._replace(sidecars=tuple(sidecars_in(folder).get(name, ())))
        if descriptors or fields:
            quick[descriptors, fields].append(job)
        for descriptor in (each for each in optional if each.table not in held):
            slow[(descriptor,), None].append(job)
    return [*quick.items(), *slow.items()]


def _sidecars_in(folder: bytes) -> dict[bytes, list[bytes]]:
    try:
        return list_folder(folder, None).sidecars
    except OSError:
        return {}


def _commit(store: Store, results: list[Extracted | Failure], report: Report, is_slow: bool) -> None:
    """A file that has gone is no failure here: it waits for its drive, or for the refresh that drops it."""
    results = [item for item in results if isinstance(item, Extracted) or exists(item.path)]
    stored = store.write(partial(_store, results=results))
    report.embedded += stored if is_slow else 0
    report.completed += 0 if is_slow else stored
    failed = (Problem(shown(item.path), item.cause) for item in results if isinstance(item, Failure))
    report.skipped = list(dict.fromkeys([*report.skipped, *failed]))
    read = (item for item in results if isinstance(item, Extracted))
    report.damaged_metadata += [Problem(shown(item.file.path), item.problem) for item in read if item.problem]
    shorten_tail(store)


def _store(tables: Tables, results: list[Extracted | Failure]) -> int:
    stored = 0
    for item in results:
        if isinstance(item, Failure):
            tables.set_note("failures", item.path, item.note)
        elif (record := tables.record_at(item.file.path)) and item.is_of(record):
            tables.put_attributes(record, item.attributes)
            # An earlier release may have read other keywords. Without the table of fields, none were read now.
            if any(table.startswith("fields.") for table in item.attributes):
                follow_file(tables, record.id, item.keywords, remove=item.has_all_keywords)
            stored += 1
    return stored
