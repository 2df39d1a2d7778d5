"""Changes to the collection that read no photo: retire, remove and relocate."""

import os
from typing import Any

from pixhound.errors import NotIndexedError, PixhoundError, UsageError
from pixhound.keywords.links import has_user_work, pass_on
from pixhound.paths import AnyPath, canonical, lineage, literal, within
from pixhound.records import REMOVED
from pixhound.results import printable
from pixhound.store.layout import Tables


def retire(tables: Tables, ids: list[int]) -> None:
    """A photo that was copied, indexed and only then deleted has moved too: its tags go to the later copy."""
    for id in ids:
        if record := tables.record(id, features=True):
            tables.put_record(record._replace(retired=True), record)
            if has_user_work(tables, id) and not os.path.exists(record.file.path):
                for heir in [other for other in tables.copies(record.content.digest, False) if other > id][-1:]:
                    pass_on(tables, id, heir)


def _as_indexed(tables: Tables, typed: AnyPath) -> bytes:
    """The path as typed if photos are indexed there, since it may have become a link to somewhere else."""
    resolved, own = canonical(typed), literal(typed)
    return own if own != resolved and tables.ids_under(own) else resolved


def _forget_notes(tables: Tables, paths: list[bytes]) -> dict[str, dict[bytes, Any]]:
    forgotten = {
        table: {noted: note for path in paths for noted, note in tables.notes(table, path).items()}
        for table in ("rules", "folders", "failures")
    }
    for table, notes in forgotten.items():
        for noted in notes:
            tables.set_note(table, noted, None)
    tops = set(paths)
    tables.set("offline", [root for root in tables.get("offline", []) if tops.isdisjoint(lineage(os.fsencode(root)))])
    return forgotten


def remove(tables: Tables, typed: list[AnyPath]) -> int:
    """Forget the photos at or below each path, and keep refreshes from bringing them back."""
    paths, ids = [_as_indexed(tables, path) for path in typed], set()
    for path in paths:
        found = tables.ids_under(path)
        if not (found or tables.notes("rules", path) or tables.notes("failures", path)):
            raise NotIndexedError(f"nothing is indexed at {printable(path)}")
        ids.update(found)
    rules = _forget_notes(tables, paths)["rules"]
    for removed in [*paths, *(below for below, rule in rules.items() if rule == REMOVED)]:
        tables.set_note("rules", removed, REMOVED)
    retire(tables, sorted(ids))
    return len(ids)


def relocate(tables: Tables, former: AnyPath, new: bytes) -> int:
    """Rewrite the paths at or below `former`."""
    if not (ids := tables.ids_under(old := _as_indexed(tables, former))):
        raise NotIndexedError(f"nothing is indexed at {printable(old)}")
    if old == new or b"/" in (old, new):
        raise UsageError("relocate needs two different paths, neither of them /")
    if not any(os.path.isfile(new + record.file.path[len(old) :]) for record in tables.records(ids)):
        raise PixhoundError(f"none of the photos indexed at {printable(old)} is at the same place at {printable(new)}")
    if within(new, old) or within(old, new):  # out of the way first, so that none is taken for an occupant
        for id in ids:
            _rewrite(tables, id, old, old, retired=True)
    for id in ids:
        _rewrite(tables, id, old, new, retired=False)
    _move_notes(tables, old, new)
    return len(ids)


def _rewrite(tables: Tables, id: int, old: bytes, new: bytes, retired: bool) -> None:
    record = tables.record(id, features=True)
    assert record
    path = new + record.file.path[len(old) :]
    if not retired and (occupant := tables.record_at(path)):  # the new place has been indexed already
        pass_on(tables, occupant.id, id)
        retire(tables, [occupant.id])
    tables.put_record(record._replace(file=record.file._replace(path=path), retired=retired), record)


def _move_notes(tables: Tables, old: bytes, new: bytes) -> None:
    """Whatever was kept out stays out, and nothing becomes a root that did not lie in one."""
    above = [rule for path in lineage(old) if (rule := tables.note("rules", path)) is not None]
    moved = _forget_notes(tables, [old])
    if above and above[0] != REMOVED:
        moved["rules"][old] = [pattern for rule in above if rule != REMOVED for pattern in rule]
    before, after = os.fsdecode(old), os.fsdecode(new)
    for table, notes in moved.items():
        for path, note in notes.items():
            path = new + path[len(old) :]
            if table == "rules" and note != REMOVED:
                there = tables.note("rules", path)
                patterns = [after + each[len(before) :] if each.startswith(before + "/") else each for each in note]
                note = sorted({*patterns, *(there if isinstance(there, list) else ())})
            tables.set_note(table, path, note)
