"""`index` and `train` from their arguments to their report."""

import tempfile
from pathlib import Path

from pixhound.common.text import printable
from pixhound.descriptors.neural import DEFAULT_MODEL, describe_model
from pixhound.errors import PixhoundError
from pixhound.folder.handle import IndexFolder
from pixhound.indexing.plan import Plan
from pixhound.indexing.pool import Pool
from pixhound.indexing.rules import refuse_missing
from pixhound.indexing.run import Run, describe_plan
from pixhound.results import Report
from pixhound.segments.catalogue import write_segments
from pixhound.sources.keys import AnyPath, canonical, literal
from pixhound.store.records import REMOVED


def named_paths(folder: IndexFolder, typed: list[AnyPath]) -> list[bytes]:
    """A root that has since become a link stays that root, with its excludes. Other links give their targets."""
    paths = [(canonical(path), literal(path)) for path in typed]
    roots = set()
    if folder.exists() and (linked := [own for resolved, own in paths if own != resolved]):
        with folder.store.read() as tables:
            roots = {own for own in linked if tables.note("rules", own) not in (None, REMOVED)}
    return list(dict.fromkeys(own if own in roots else resolved for resolved, own in paths))


def index(
    folder: IndexFolder, pool: Pool, paths: list[bytes], exclude: list[str], retry_failed: bool, neural: bool | str
) -> Report:
    """`neural` names a model, or is true for the index's own or else the default."""
    if not folder.exists():
        refuse_missing(paths)  # before an index is made for nothing
    if neural:
        from pixhound.neural.files import require_extra

        require_extra()
    with folder.changing_photos(create=bool(paths)) as store:
        plan, run = Plan(store, paths, exclude, retry_failed), Run(store, pool)
        run.refresh(plan)
        if isinstance(neural, str) or (neural and "neural" not in run.schema.current):
            write_segments(store)  # so that searches are quick while the model is fetched
            run.adopt({"neural": describe_model(neural if isinstance(neural, str) else DEFAULT_MODEL)})
        return run.complete()


def catch_up(folder: IndexFolder, paths: list[bytes]) -> None:
    """Refresh some indexed files, without making roots of them."""
    with folder.changing_photos() as store:
        Run(store, Pool(folder.path)).refresh(Plan(store, paths, [], retry_failed=False, as_roots=False))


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


def train(folder: IndexFolder, pool: Pool) -> Report:
    from pixhound.indexing.train import fit_codebook

    with folder.changing_photos() as store:
        plan = Plan(store, [], [], retry_failed=False)
        with store.read() as tables:
            if offline := list(filter(tables.has_photos_at, plan.offline)):
                raise PixhoundError(f"training reads every photo again, but {printable(offline[0])} is offline")
        (run := Run(store, pool)).refresh(plan)
        if not (codebook := fit_codebook(store, pool, [])):
            raise PixhoundError("there is no readable photo to train on: run `pixhound index` first")
        run.adopt({"texture": codebook})
        return run.complete()
