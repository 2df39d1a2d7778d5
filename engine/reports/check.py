"""Verifies a whole index by what the store says of itself, so that it needs none of the models that made it."""

import contextlib
import json
import os
from collections import Counter
from itertools import islice

from pixhound.common.text import printable
from pixhound.errors import StoreError
from pixhound.folder.handle import IndexFolder
from pixhound.results import Checked
from pixhound.segments.catalogue import damaged_files, write_segments
from pixhound.store.codec import FeatureSpec
from pixhound.store.tables import Tables

_CHUNK = 4096


def check(folder: IndexFolder) -> Checked:
    store = folder.store
    writable = not folder.readonly and os.access(folder.path, os.W_OK)
    with folder.changing_photos() if writable else contextlib.nullcontext():
        if writable:  # inside a write, so that no other process changes pages under the walk
            store.write(lambda _: store.verify())
        else:
            store.verify()
        with store.read() as tables:
            try:
                _check_tables(tables)
            except Exception as error:  # a damaged record can fail to decode in any way
                advice = "save your tags with `pixhound keywords export`"
                raise StoreError(f"the index is damaged ({error}): {advice}") from None
            photos, damaged = tables.size("files"), damaged_files(store, tables)
        if damaged:
            write_segments(folder.writable(), verify=True)
    return Checked(photos, damaged)


def _check_tables(tables: Tables) -> None:
    """Every record and attribute must decode, and every entry of another table must belong to a record."""
    specs, former = tables.get("attributes"), tables.get("former", {})
    linked, records = tables.linked_ids(), tables.records()
    expected = Counter({"contents": tables.size("photos")})
    while chunk := list(islice(records, _CHUNK)):
        if unlisted := next((record for record in chunk if not tables.is_listed(record)), None):
            raise ValueError(f"the record of {printable(unlisted.file.path)} disagrees with the look-up tables")
        ids, live = [record.id for record in chunk], {record.id for record in chunk if not record.retired}
        links, complete = sum(len(tables.links_of(id)) for id in linked.intersection(ids)), set(live)
        for table, spec in (former | specs).items():
            values = tables.attribute(table, ids)
            if table.startswith("descriptor."):
                FeatureSpec(**spec).decode(list(values.values()))
            else:
                json.loads(b"[%b]" % b",".join(values.values()))
            expected[table] += len(values)
            complete.intersection_update(live if table in former else values)
        expected.update(files=len(live), incomplete=len(live - complete), links=links, photo_keywords=links)
    for table, count in expected.items():
        if tables.size(table) != count:
            raise ValueError(f"table {table} has {tables.size(table)} entries where {count} are expected")
