"""Changes to the collection that read no photo: remove, relocate and check."""

import os

from pixhound.errors import NotIndexedError, PixhoundError, StoreError, UsageError
from pixhound.indexing.plan import REMOVED
from pixhound.keywords.links import pass_on
from pixhound.paths import AnyPath, canonical, lineage, within
from pixhound.results import printable
from pixhound.segments.schema import read_schema
from pixhound.store.layout import Tables


def retire(tables: Tables, ids: list[int]) -> None:
    for id in ids:
        if record := tables.record(id, features=True):
            tables.put_record(record._replace(retired=True), record)


def _forget_notes(tables: Tables, path: bytes) -> dict[str, dict[bytes, object]]:
    forgotten = {table: tables.notes(table, path) for table in ("rules", "folders", "failures")}
    for table, notes in forgotten.items():
        for noted in notes:
            tables.set_note(table, noted, None)
    tables.set("offline", [root for root in tables.get("offline", []) if not within(os.fsencode(root), path)])
    return forgotten


def remove(tables: Tables, paths: list[bytes]) -> int:
    """Forget the photos at or below each path, and keep refreshes from bringing them back."""
    ids = set()
    for path in paths:
        found = tables.ids_under(path)
        if not (found or tables.notes("rules", path) or tables.notes("failures", path)):
            raise NotIndexedError(f"nothing is indexed at {printable(path)}")
        ids.update(found)
    for path in paths:
        rules = _forget_notes(tables, path)["rules"]
        for removed in [path, *(below for below, rule in rules.items() if rule == REMOVED)]:
            tables.set_note("rules", removed, REMOVED)
    retire(tables, sorted(ids))
    return len(ids)


def relocate(tables: Tables, former: AnyPath, new: bytes) -> int:
    """Rewrite the paths at or below `former`."""
    old = os.path.abspath(os.path.expanduser(os.fsencode(former)))  # it may be a link to the new place by now
    ids = tables.ids_under(old) or tables.ids_under(old := canonical(former))
    if not ids:
        raise NotIndexedError(f"nothing is indexed at {printable(old)}")
    if not os.path.exists(new):
        raise PixhoundError(f"cannot relocate to {printable(new)}: no such file or folder")
    if old == new or b"/" in (old, new):
        raise UsageError("relocate needs two different paths, neither of them /")
    records = list(tables.records(ids))
    if not any(os.path.exists(new + record.file.path[len(old) :]) for record in records):
        raise PixhoundError(
            f"none of the photos indexed under {printable(old)} is at the same place under {printable(new)}"
        )
    retire(tables, ids if within(new, old) or within(old, new) else [])  # so that none is taken for an occupant
    for id in ids:
        record = tables.record(id, features=True)
        assert record
        path = new + record.file.path[len(old) :]
        occupant = tables.record_at(path)  # the new place may have been indexed already
        if occupant:
            pass_on(tables, occupant.id, id)
            retire(tables, [occupant.id])
        tables.put_record(record._replace(file=record.file._replace(path=path), retired=False), record)
    inherited = [rule for above in lineage(old) if (rule := tables.note("rules", above)) not in (None, REMOVED)]
    for table, notes in _forget_notes(tables, old).items():
        for path, note in notes.items():
            tables.set_note(table, new + path[len(old) :], note)
    tables.set_note("rules", new, sorted({pattern for rule in inherited for pattern in rule}))
    return len(ids)


def check_records(tables: Tables) -> None:
    """Every record must decode and be listed, every list entry have a record, and every link a photo."""
    schema, live, total, links = read_schema(tables), 0, 0, 0
    size, codebook = schema.descriptors.dtype.itemsize, schema.descriptors.codebook_number
    try:
        for record in tables.records(features=True):
            whole = record.retired or (len(record.content.features), record.content.codebook) == (size, codebook)
            if not (whole and tables.is_listed(record)):
                raise ValueError(f"the record of {printable(record.file.path)} disagrees with the look-up tables")
            live, total, links = live + (not record.retired), total + 1, links + len(tables.links_of(record.id))
        counted = {"files": live, "contents": total, "links": links, "photo_keywords": links}
        for table, count in counted.items():
            if tables.size(table) != count:
                raise ValueError(f"table {table} has {tables.size(table)} entries where {count} are expected")
    except Exception as error:  # a damaged record can fail to decode in any way
        raise StoreError(f"the index is damaged ({error}): save your tags with `pixhound keywords export`") from None
