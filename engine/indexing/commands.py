"""`index` and `train` from their arguments to their report."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pixhound.cores import usable_cores
from pixhound.errors import PixhoundError, UsageError
from pixhound.folder import IndexFolder
from pixhound.indexing.jobs import Runner
from pixhound.indexing.plan import Plan
from pixhound.indexing.rules import refuse_missing
from pixhound.indexing.run import Run, describe_plan
from pixhound.paths import AnyPath, canonical, literal
from pixhound.records import REMOVED
from pixhound.results import Report, printable
from pixhound.store.environment import Store

_MOST_WORKERS = 1024


def named_paths(folder: IndexFolder, typed: list[AnyPath]) -> list[bytes]:
    """A root that has since become a link stays that root, with its excludes. Other links give their targets."""
    paths = [(canonical(path), literal(path)) for path in typed]
    roots = set()
    if folder.exists() and (linked := [own for resolved, own in paths if own != resolved]):
        with folder.store.read() as tables:
            roots = {own for own in linked if tables.note("rules", own) not in (None, REMOVED)}
    return list(dict.fromkeys(own if own in roots else resolved for resolved, own in paths))


@contextlib.contextmanager
def _running(store: Store, workers: int | None, scheduler: Any, progress: bool) -> Iterator[Run]:
    with contextlib.ExitStack() as stack:

        def runner() -> Runner:
            from pixhound.indexing.workers import Threads

            if scheduler is None:
                return Threads(workers or usable_cores(), store.folder)
            from pixhound.indexing.cluster import Cluster, connect

            return Cluster(stack.enter_context(connect(scheduler)) if isinstance(scheduler, str) else scheduler)

        yield Run(store, runner, progress)


def _check_workers(workers: int | None) -> None:
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= _MOST_WORKERS):
        raise UsageError(f"workers is a number from 1 to {_MOST_WORKERS}, not {workers!r}")


def index(
    folder: IndexFolder,
    paths: list[bytes],
    exclude: list[str],
    retry_failed: bool,
    neural: bool | str,
    workers: int | None,
    scheduler: Any,
    progress: bool,
) -> Report:
    _check_workers(workers)
    if not folder.exists():
        refuse_missing(paths)  # before an index is made for nothing
    if neural:
        from pixhound.neural.files import require_extra

        require_extra()
    with folder.changing_photos(create=bool(paths)) as store, _running(store, workers, scheduler, progress) as run:
        report = run.refresh(Plan(store, paths, exclude, retry_failed))
        with store.read() as tables:
            has_neural = tables.get("neural") is not None
        if neural or has_neural:
            from pixhound.indexing.embed import embed_missing

            # On this machine even beside a cluster: the model is here.
            with _running(store, workers, None, progress) as local:
                embed_missing(local, neural, run.suspects, report)
        return run.finish(report)


def catch_up(folder: IndexFolder, paths: list[bytes]) -> None:
    """Refresh some indexed files, without making roots of them."""
    with folder.changing_photos() as store, _running(store, None, None, False) as run:
        run.refresh(Plan(store, paths, [], retry_failed=False, as_roots=False))


def dry_run(folder: IndexFolder, paths: list[bytes], exclude: list[str], retry_failed: bool) -> Report:
    with tempfile.TemporaryDirectory() as scratch:
        if paths and not folder.exists():
            folder = IndexFolder(Path(scratch), False, None, {})
            folder.writable(create=True)
        store = folder.store
        report = describe_plan(Plan(store, paths, exclude, retry_failed), dry=True)
        with store.read() as tables:
            report.photos = tables.size("files")
        return report


def train(folder: IndexFolder, workers: int | None, scheduler: Any, progress: bool) -> Report:
    from pixhound.indexing import train

    _check_workers(workers)
    with folder.changing_photos() as store, _running(store, workers, scheduler, progress) as run:
        plan = Plan(store, [], [], retry_failed=False)
        with store.read() as tables:
            offline = list(filter(tables.has_photos_at, plan.offline))
        if offline:
            raise PixhoundError(f"training reads every photo again, but {printable(offline[0])} is offline")
        report = run.refresh(plan)
        train.train(run)
        return run.finish(report)
