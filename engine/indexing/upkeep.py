"""Changes to the collection that read no photo: retire, remove, erase and relocate."""

import os
from typing import Any

from pixhound.common.text import printable
from pixhound.errors import NotIndexedError, PixhoundError, UsageError
from pixhound.indexing.rules import ErasedPaths, moved_rule
from pixhound.keywords import history
from pixhound.keywords.links import has_user_work, pass_on
from pixhound.segments.catalogue import forget_segments
from pixhound.sources.access import exists, status_of
from pixhound.sources.keys import AnyPath, canonical, lineage, literal, within
from pixhound.store.records import REMOVED, Attributes, Record, State
from pixhound.store.tables import Tables

STAND_IN = 1  # the stamp of a record that has no links of its own, and shares its heir's if its file returns
_LONGEST_SUCCESSION = 100


def retire(tables: Tables, ids: list[int]) -> None:
    """Note that these photos' files have gone. Their tags wait, until `settle` or the picture's return places them."""
    for record in list(tables.records(ids)):
        tables.put_record(record._replace(state=State.GONE), record)
        if has_user_work(tables, record.id):
            tables.set_entry("waiting", record.id, True)


def bring_back(tables: Tables, record: Record, former: Record, attributes: Attributes) -> None:
    """Make a retired record live again, with its own tags or, if it only stood in for another, with that one's."""
    tables.put_record(record, former, attributes)
    tables.bring_links_back(record.id)
    if former.file.stamp == STAND_IN and (heir := _last_heir(tables, record.id)):
        pass_on(tables, heir.id, record.id)
    tables.set_entry("waiting", record.id, None)


def _last_heir(tables: Tables, id: int) -> Record | None:
    """The photo that now has a record's tags, or should get them. Heirs may have had heirs of their own."""
    heir = None
    for _ in range(_LONGEST_SUCCESSION):
        if (successor := tables.record(tables.entry("heirs", heir.id if heir else id) or 0)) is None:
            break
        if successor.id == id or not (heir := successor).retired:
            break
    return heir


def placeable(tables: Tables, offline: list[bytes]) -> dict[int, int]:
    """The photos whose tags can go to another, each with that other: an identical file, or the one kept in its place.

    Deleting every spare copy in a root leaves it empty, which looks like an unplugged drive, so those count too.
    """
    out_of_reach = {id for root in offline for id in tables.ids_under(root)} if tables.size("heirs") else set()
    spares = [id for id in tables.numbers("heirs") if id in out_of_reach] if out_of_reach else []
    found = {}
    for record in tables.records([*tables.numbers("waiting"), *spares]):
        if (heir := _last_heir(tables, record.id)) and not heir.retired:
            found[record.id] = heir.id
        elif record.retired and (copies := tables.copies(record.content.digest, False)):
            found[record.id] = copies[-1]
    return found


def settle(tables: Tables, heirs: dict[int, int]) -> None:
    """Pass on the tags that `placeable` found a place for."""
    for id, heir in heirs.items():
        pass_on(tables, id, heir)
        tables.set_entry("heirs", id, heir if tables.entry("waiting", id) else None)
        tables.set_entry("waiting", id, None)


def waiting_photos(tables: Tables) -> list[Record]:
    return [record for record in tables.records(tables.numbers("waiting")) if has_user_work(tables, record.id)]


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


def remove(tables: Tables, typed: list[AnyPath], erase: bool) -> int:
    """Forget the photos at or below each path, and keep refreshes from bringing them back."""
    paths = [_as_indexed(tables, path) for path in typed]
    tops = set(paths)
    # Photos whose files have gone are listed by no path, so only those with tags are sought, unless all trace must go.
    retired = tables.records(None if erase else tables.numbers("waiting"))
    absent = [record for record in retired if record.retired and not tops.isdisjoint(lineage(record.file.path))]
    live = {path: tables.ids_under(path) for path in paths}
    for path in paths:
        known = live[path] or tables.notes("rules", path) or tables.notes("failures", path)
        if not (known or any(within(record.file.path, path) for record in absent)):
            raise NotIndexedError(f"nothing is indexed at {printable(path)}")
    ids = {id for found in live.values() for id in found}
    every = ids | {record.id for record in absent}
    _erase(tables, paths, every) if erase else _hide(tables, paths, every)
    return len(every if erase else ids)


def _hide(tables: Tables, paths: list[bytes], ids: set[int]) -> None:
    rules = _forget_notes(tables, paths)["rules"]
    for removed in [*paths, *(below for below, rule in rules.items() if rule == REMOVED)]:
        tables.set_note("rules", removed, REMOVED)
    for record in list(tables.records(sorted(ids))):
        copies = [id for id in tables.copies(record.content.digest, False) if id not in ids]
        if copies and has_user_work(tables, record.id) and not status_of(record.file.path):
            pass_on(tables, record.id, copies[-1])  # it has moved, and only its old name is being forgotten
        tables.put_record(record._replace(state=State.REMOVED), record)
        tables.put_links_away(record.id)
        tables.set_entry("waiting", record.id, None)
        tables.set_entry("heirs", record.id, None)
    history.forget(tables, ids)


def _erase(tables: Tables, paths: list[bytes], ids: set[int]) -> None:
    """Earlier versions of the photos, and their earlier names, go with them."""
    digests = {record.content.digest for record in tables.records(sorted(ids))}
    earlier = {id for digest in digests for id in tables.copies(digest, True, most=1 << 30)}
    for id in tables.numbers("heirs"):
        if tables.entry("heirs", id) in ids:
            tables.set_entry("heirs", id, None)
            earlier |= {record.id for record in tables.records([id]) if record.retired}
    records = list(tables.records(sorted(ids | earlier)))
    for record in records:
        tables.put_links_away(record.id)
        tables.erase_record(record)
    history.forget(tables, ids | earlier)
    _forget_notes(tables, paths)
    for record in records:
        if tables.note("rules", record.file.path) == REMOVED:
            tables.set_note("rules", record.file.path, None)
            paths = [*paths, record.file.path]
    ErasedPaths(tables).add(tables, [path for path in paths if exists(path)])
    forget_segments(tables)
    tables.set("erased_bytes_remain", True)


def follow_removal(tables: Tables, old: bytes, new: bytes, photos: list[bytes]) -> int:
    """A removed folder's photos have turned up in `new`. Keep all of that out, if it is the folder itself.

    Returns how many other photos that takes out again.
    """
    others = set(tables.ids_under(new))
    if others and os.path.basename(old) != os.path.basename(new):
        return 0
    if isinstance(tables.note("rules", new), list):  # a root
        return 0
    for path in photos:  # one rule for the folder serves them all, and naming the folder lifts it
        tables.set_note("rules", path, None)
    _hide(tables, [new], others)
    return len(others)


def relocate(tables: Tables, former: AnyPath, new: bytes) -> int:
    """Rewrite the paths at or below `former`."""
    old = _as_indexed(tables, former)
    if not (ids := tables.ids_under(old)):
        if isinstance(tables.note("rules", old), list) and (moved := tables.ids_under(new)):
            _move_notes(tables, old, new)  # indexing the new place has already followed the photos
            return len(moved)
        raise NotIndexedError(f"nothing is indexed at {printable(old)}")
    if old == new or b"/" in (old, new):
        raise UsageError("relocate needs two different paths, neither of them /")
    if not any(status_of(new + record.file.path[len(old) :]) for record in tables.records(ids)):
        raise PixhoundError(f"none of the photos indexed at {printable(old)} is at the same place at {printable(new)}")
    if within(new, old) or within(old, new):  # out of the way first, so that none is taken for an occupant
        for id in ids:
            _rewrite(tables, id, old, old, retired=True)
    for id in ids:
        _rewrite(tables, id, old, new, retired=False)
    _move_notes(tables, old, new)
    settle(tables, placeable(tables, []))
    return len(ids)


def _rewrite(tables: Tables, id: int, old: bytes, new: bytes, retired: bool) -> None:
    record = tables.record(id)
    assert record
    path = new + record.file.path[len(old) :]
    if not retired and (occupant := tables.record_at(path)):  # the new place has been indexed already
        retire(tables, [occupant.id])
    state = State.GONE if retired else State.LIVE
    tables.put_record(record._replace(file=record.file._replace(path=path), state=state), record)


def _move_notes(tables: Tables, old: bytes, new: bytes) -> None:
    """Whatever was kept out stays out, and nothing becomes a root that did not lie in one."""
    above = [rule for path in lineage(old) if (rule := tables.note("rules", path)) is not None]
    moved = _forget_notes(tables, [old])
    if above and above[0] != REMOVED:
        moved["rules"][old] = [pattern for rule in above if rule != REMOVED for pattern in rule]
    for table, notes in moved.items():
        for path, note in notes.items():
            path = new + path[len(old) :]
            tables.set_note(
                table, path, moved_rule(note, tables.note(table, path), old, new) if table == "rules" else note
            )
