"""The tables of photos: their records, their attributes, and the look-ups by path and by content."""

import os
import struct
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from pixhound.sources.keys import within
from pixhound.store import codec
from pixhound.store.records import Attributes, Record
from pixhound.store.transaction import FORMAT, ID, KEY_PREFIX, Transaction, path_key

_FILE = struct.Struct(">8sQI")


def _file_entry(record: Record) -> tuple[bytes, bytes]:
    folder, _, name = record.file.path.rpartition(b"/")
    return path_key(folder or b"/"), _FILE.pack(xxh3_64_digest(name), record.file.stamp, record.id)


def _content_prefix(retired: bool, path: bytes) -> bytes:
    return bytes([retired]) + xxh3_64_digest(path.rpartition(b"/")[2])[:3]


def _content_entry(record: Record) -> tuple[bytes, bytes]:
    return record.content.digest, _content_prefix(record.retired, record.file.path) + ID.pack(record.id)


class PhotoTables(Transaction):
    def record(self, id: int) -> Record | None:
        value = self._txn.get(ID.pack(id), db=self._db["photos"]) if 0 <= id < 1 << 32 else None
        return None if value is None else codec.decode(id, value)

    def records(self, ids: Iterable[int] | None = None) -> Iterator[Record]:
        """Those with these ids, or all, in order."""
        cursor = self._cursor("photos")
        for key, value in cursor if ids is None else cursor.getmulti(map(ID.pack, ids)):
            yield codec.decode(int.from_bytes(key), value)

    def put_record(self, record: Record, old: Record | None, attributes: Attributes | None = None) -> None:
        """Write a record in place of `old`. It keeps the attributes that are not given, unless its content is new."""
        if old is not None:
            self._unlist(old, self._attributes + self._former if old.content.digest != record.content.digest else [])
        self._txn.put(ID.pack(record.id), codec.encode(record), append=old is None, db=self._db["photos"])
        self._txn.put(*_content_entry(record), db=self._db["contents"])
        if not record.retired:
            self._txn.put(*_file_entry(record), db=self._db["files"])
        self.put_attributes(record, attributes or {})

    def erase_record(self, record: Record) -> None:
        by_id = ["photos", "incomplete", "pending", "heirs", "waiting", "removed_links"]
        self._unlist(record, by_id + self._attributes + self._former)
        self.photos_changed = True

    def _unlist(self, record: Record, tables_by_id: list[str]) -> None:
        self._txn.delete(*_content_entry(record), db=self._db["contents"])
        self._txn.delete(*_file_entry(record), db=self._db["files"])
        for table in tables_by_id:
            self._txn.delete(ID.pack(record.id), db=self._db[table])

    def is_listed(self, record: Record) -> bool:
        """Whether both look-up tables agree with a record."""
        by_path = self._cursor("files").set_key_dup(*_file_entry(record))
        return by_path != record.retired and self._cursor("contents").set_key_dup(*_content_entry(record))

    def file_at(self, path: bytes) -> tuple[int, int] | None:
        """The stamp and id of the live photo at a path."""
        folder, _, name = path.rpartition(b"/")
        value = self._value_starting("files", path_key(folder or b"/"), xxh3_64_digest(name), _FILE.size)
        return None if value is None else _FILE.unpack(value)[1:]

    def record_at(self, path: bytes) -> Record | None:
        found = self.file_at(path)
        return None if found is None else self.record(found[1])

    def stamps_in(self, folder: bytes) -> dict[int, int]:
        """The id for each stamp of the live photos directly in a folder."""
        rows = self._fixed_values("files", path_key(folder), _FILE.size).view("V8,>u8,>u4").ravel()
        return dict(zip(rows["f1"].tolist(), rows["f2"].tolist(), strict=True))

    def folders_under(self, top: bytes) -> Iterator[bytes]:
        """The folders that hold live photos, at or below `top`."""
        cursor, prefix = self._cursor("files"), top[:KEY_PREFIX]
        found = cursor.set_range(prefix)
        while found and (folder := cursor.key()).startswith(prefix):
            if len(folder) > KEY_PREFIX:
                folder = os.path.dirname(next(self.records(_FILE.unpack(cursor.value())[2:])).file.path)
            if within(folder, top):
                yield folder
            found = cursor.next_nodup()

    def has_photos_at(self, path: bytes) -> bool:
        return self.file_at(path) is not None or next(self.folders_under(path), None) is not None

    def ids_under(self, path: bytes) -> list[int]:
        """The live photo at a path, or those in and below a folder."""
        if found := self.file_at(path):
            return [found[1]]
        return sorted(id for folder in self.folders_under(path) for id in self.stamps_in(folder).values())

    def copies(self, digest: bytes, retired: bool, like: bytes | None = None, most: int = 64) -> list[int]:
        """Ids of the live, or the retired, records of one content; with `like`, those of that path's file name."""
        prefix, cursor = _content_prefix(retired, like or b"")[: 4 if like else 1], self._cursor("contents")
        ids: list[int] = []
        found = cursor.set_range_dup(digest, prefix.ljust(8, b"\0"))
        while found and len(ids) < most and cursor.value().startswith(prefix):
            ids.append(int.from_bytes(cursor.value()[4:]))
            found = cursor.next_dup()
        return ids

    def has_content(self, digest: bytes) -> bool:
        return self._txn.get(digest, db=self._db["contents"]) is not None

    def ids_in(self, table: str) -> NDArray[np.uint32]:
        """The ids in "pending" or "incomplete"."""
        return np.fromiter(map(int.from_bytes, self._cursor(table).iternext(values=False)), np.uint32)

    def live_ids(self) -> NDArray[np.uint32]:
        """Ascending."""
        entries = self._cursor("files").iternext(keys=False)
        return np.sort(np.fromiter((int.from_bytes(entry[-ID.size :]) for entry in entries), np.uint32))

    # Attributes

    @cached_property
    def _attributes(self) -> list[str]:
        """The tables in which every photo should have a value."""
        return list(self.get("attributes", {}))

    @cached_property
    def _former(self) -> list[str]:
        return list(self.get("former", {}))

    def declare(self, table: str, spec: dict[str, Any]) -> None:
        """List a new attribute, or a new way to make an old one. No photo has it then.

        A new table of fields replaces the others. As "former" ones, they serve each photo until it is read again.
        """
        self.create(table)
        self.clear(table)
        listed = self.get("attributes", {})
        if table.startswith("fields."):
            replaced = {name: listed.pop(name) for name in list(listed) if name.startswith("field")}
            self.set(
                "former", {name: each for name, each in (self.get("former", {}) | replaced).items() if name != table}
            )
            self.set("format", FORMAT)
        self.set("attributes", listed | {table: spec})
        self._attributes, self._former = list(self.get("attributes")), list(self.get("former", {}))
        self._cursor("incomplete").putmulti((ID.pack(id), b"") for id in self.live_ids())
        self.photos_changed = True

    def attribute(self, table: str, ids: Iterable[int]) -> dict[int, bytes]:
        """Its value for each of these photos that has one, in their order."""
        found = self._cursor(table).getmulti(map(ID.pack, ids)) if table in self._db else []
        return {int.from_bytes(key): value for key, value in found}

    def attributes_of(self, id: int) -> Attributes:
        values = {table: self._txn.get(ID.pack(id), db=self._db[table]) for table in self._attributes}
        return {table: value for table, value in values.items() if value is not None}

    def put_attributes(self, record: Record, attributes: Attributes) -> None:
        key, tables = ID.pack(record.id), self._attributes
        for table, value in attributes.items():
            # Appending packs pages fully. It is refused for any but a new last id.
            if not self._txn.put(key, value, append=True, db=self._db[table]):
                self._txn.put(key, value, db=self._db[table])
            for former in self._former if table.startswith("fields.") else ():
                self._txn.delete(key, db=self._db[former])
        if record.retired or len(attributes) == len(tables) or len(self.attributes_of(record.id)) == len(tables):
            self._txn.delete(key, db=self._db["incomplete"])
        else:
            self._txn.put(key, b"", db=self._db["incomplete"])
        self._txn.put(key, b"", db=self._db["pending"])
        self.photos_changed = True
