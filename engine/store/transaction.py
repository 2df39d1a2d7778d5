"""The list of tables, and those that hold plain JSON. docs/format.md describes them all."""

import json
import struct
from typing import Any

import lmdb
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from pixhound.sources.keys import within

FORMAT = 3
OLDEST_READ_AS_IT_IS = 2  # format 3 only adds to it
DATA = "data.mdb"
MOST_TABLES = 128
_FIXED = {"dupsort": True, "dupfixed": True}
# Every store has these. Each descriptor adds a table from id to bytes, and so do the fields together.
TABLES: dict[str, dict[str, Any]] = {
    "meta": {},  # name -> JSON or raw bytes
    "photos": {},  # id -> record
    "files": _FIXED,  # folder -> name hash, stamp, id of each live photo
    "contents": _FIXED,  # digest -> retired, name hash, id
    "pending": {},  # ids changed since the segments were written
    "incomplete": {},  # ids of the live photos that lack some attribute
    "keywords": {},  # keyword -> its colours
    "links": _FIXED,  # keyword -> id, weight, flags
    "photo_keywords": {"dupsort": True},  # id -> keywords
    "rules": {},  # path -> JSON: a root with its excludes, or a removal
    "folders": {},  # path -> JSON: which directory stood there
    "failures": {},  # path -> JSON: why the file was not indexed
    "heirs": {},  # id -> JSON: the id of the photo that gets its tags when its file goes
    "waiting": {},  # id -> JSON: true, if its file has gone and no other photo has its tags
    "removed_links": {},  # id -> JSON: the links of a removed photo
    "history": {},  # number -> JSON: what a change of keywords replaced
}

ID = struct.Struct(">I")
KEY_PREFIX = 480  # LMDB's keys end at 511 bytes


def path_key(path: bytes) -> bytes:
    return path if len(path) <= KEY_PREFIX else path[:KEY_PREFIX] + xxh3_128_digest(path)


class Transaction:
    def __init__(
        self, environment: lmdb.Environment, transaction: "lmdb.Transaction[bytes]", handles: dict[str, Any]
    ) -> None:
        self._environment, self._txn, self._db = environment, transaction, handles
        self.photos_changed = False

    @property
    def version(self) -> int:
        return self._txn.id()

    @property
    def origin(self) -> int:
        """The same for every state of one index, and different for any other."""
        return int(self.get("identity"), 16)

    def size(self, table: str) -> int:
        return self._txn.stat(self._db[table])["entries"]

    def create(self, table: str) -> None:
        handle = self._environment.open_db(table.encode(), self._txn, **TABLES.get(table, {}))
        self._db = self._db | {table: handle}  # a copy, since other transactions cannot use the handle yet

    def clear(self, table: str) -> None:
        self._txn.drop(self._db[table], delete=False)

    def copy_to(self, other: "Transaction") -> None:
        for table in self._db:
            other.create(table)
            other._cursor(table).putmulti(self._cursor(table), append=not TABLES.get(table))

    def _cursor(self, table: str) -> "lmdb.Cursor[bytes]":
        return self._txn.cursor(self._db[table])

    def _fixed_values(self, table: str, key: bytes, size: int) -> NDArray[np.uint8]:
        found = self._cursor(table).getmulti([key], dupdata=True, dupfixed_bytes=size, keyfixed=True)
        return np.frombuffer(found, np.uint8).reshape(-1, len(key) + size)[:, len(key) :].copy()

    def _value_starting(self, table: str, key: bytes, prefix: bytes, size: int) -> bytes | None:
        cursor = self._cursor(table)
        found = cursor.set_range_dup(key, prefix.ljust(size, b"\0")) and cursor.value().startswith(prefix)
        return cursor.value() if found else None

    # Named values

    def blob(self, name: str) -> bytes | None:
        return self._txn.get(name.encode(), db=self._db["meta"])

    def set_blob(self, name: str, value: bytes) -> None:
        self._txn.put(name.encode(), value, db=self._db["meta"])

    def get(self, name: str, default: Any = None) -> Any:
        value = self.blob(name)
        return default if value is None else json.loads(value)

    def set(self, name: str, value: Any) -> None:
        self.set_blob(name, json.dumps(value).encode())

    def count_up(self, name: str) -> int:
        value = int(self.blob(name) or 0) + 1
        self.set_blob(name, b"%d" % value)
        return value

    # The tables keyed by a number: heirs, waiting, removed_links and history

    def entry(self, table: str, number: int) -> Any:
        value = self._txn.get(ID.pack(number), db=self._db[table])
        return None if value is None else json.loads(value)

    def set_entry(self, table: str, number: int, entry: Any) -> None:
        """Store a JSON value under a number; None deletes it."""
        if entry is None:
            self._txn.delete(ID.pack(number), db=self._db[table])
        else:
            self._txn.put(ID.pack(number), json.dumps(entry).encode(), db=self._db[table])

    def numbers(self, table: str) -> list[int]:
        return list(map(int.from_bytes, self._cursor(table).iternext(values=False)))

    # The tables keyed by path: rules, folders and failures

    def note(self, table: str, path: bytes) -> Any:
        value = self._txn.get(path_key(path), db=self._db[table])
        return None if value is None else json.loads(value.partition(b"\0")[2])

    def set_note(self, table: str, path: bytes, note: Any) -> None:
        """Store a JSON value under a path; None deletes it."""
        if note is None:
            self._txn.delete(path_key(path), db=self._db[table])
        else:
            self._txn.put(path_key(path), b"%b\0%b" % (path, json.dumps(note).encode()), db=self._db[table])

    def notes(self, table: str, top: bytes = b"") -> dict[bytes, Any]:
        """Those at and below `top`, or all."""
        cursor, prefix, found = self._cursor(table), top[:KEY_PREFIX], {}
        for key, value in cursor if cursor.set_range(prefix or b"\0") else ():
            if not key.startswith(prefix):
                break
            path, _, note = value.partition(b"\0")
            if not top or within(path, top):
                found[path] = json.loads(note)
        return found
