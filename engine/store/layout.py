"""The key layout. No other file knows it; docs/format.md describes it."""

import json
import os
import struct
from collections.abc import Iterable, Iterator
from typing import Any

import lmdb
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_128_digest

from pixhound.paths import within
from pixhound.records import Link, Record
from pixhound.store import codec

FORMAT = 2
DATA = "data.mdb"
MOST_TABLES = 64
_FIXED = {"dupsort": True, "dupfixed": True}
TABLES: dict[str, dict[str, Any]] = {
    "meta": {},  # name -> JSON or raw bytes
    "photos": {},  # id -> record
    "files": _FIXED,  # folder -> name hash, stamp, id of each live photo
    "contents": _FIXED,  # digest -> retired, name hash, id
    "pending": {},  # ids changed since the segments were written
    "embeddings": {},  # id -> neural vector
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

_ID = struct.Struct(">I")
_FILE = struct.Struct(">8sQI")
_LINK = struct.Struct(">IdB")
LINK_ROWS = np.dtype([("id", ">u4"), ("weight", ">f8"), ("flags", "u1")])
_KEY_PREFIX = 480  # LMDB's keys end at 511 bytes


def _path_key(path: bytes) -> bytes:
    return path if len(path) <= _KEY_PREFIX else path[:_KEY_PREFIX] + xxh3_128_digest(path)


def _file_entry(record: Record) -> tuple[bytes, bytes]:
    folder, _, name = record.file.path.rpartition(b"/")
    return _path_key(folder or b"/"), _FILE.pack(xxh3_64_digest(name), record.file.stamp, record.id)


def _content_prefix(retired: bool, path: bytes) -> bytes:
    return bytes([retired]) + xxh3_64_digest(path.rpartition(b"/")[2])[:3]


def _content_entry(record: Record) -> tuple[bytes, bytes]:
    return record.content.digest, _content_prefix(record.retired, record.file.path) + _ID.pack(record.id)


class Tables:
    """One transaction's view of the store."""

    def __init__(self, transaction: "lmdb.Transaction[bytes]", handles: dict[str, Any]) -> None:
        self._txn = transaction
        self._db = handles
        self.photos_changed = False
        # While these are not None, they gather each link and each keyword's colours as they were before a change.
        self.replaced_links: dict[tuple[str, int], Link | None] | None = None
        self.replaced_colours: dict[str, list[str] | None] | None = None

    @property
    def version(self) -> int:
        return self._txn.id()

    @property
    def origin(self) -> int:
        """The same for every state of one index, and different for any other."""
        return int(self.get("identity"), 16)

    def size(self, table: str) -> int:
        return self._txn.stat(self._db[table])["entries"]

    def clear(self, table: str) -> None:
        self._txn.drop(self._db[table], delete=False)

    def copy_to(self, other: "Tables") -> None:
        for table in self._db:
            for key, value in self._cursor(table):
                other._txn.put(key, value, append=not TABLES[table], db=other._db[table])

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

    # Photos

    def record(self, id: int, features: bool = False) -> Record | None:
        value = self._txn.get(_ID.pack(id), db=self._db["photos"]) if 0 <= id < 1 << 32 else None
        return None if value is None else codec.decode(id, value, features)

    def raw_records(self, ids: Iterable[int] | None = None) -> Iterator[tuple[int, bytes]]:
        """Records for `codec`: those with these ids, or all, in order."""
        cursor = self._cursor("photos")
        for key, value in cursor if ids is None else cursor.getmulti(map(_ID.pack, ids)):
            yield int.from_bytes(key), value

    def records(self, ids: Iterable[int] | None = None, features: bool = False) -> Iterator[Record]:
        return (codec.decode(id, value, features) for id, value in self.raw_records(ids))

    def put_record(self, record: Record, old: Record | None) -> None:
        """Write a record, with its features, in place of `old`."""
        put, db, key = self._txn.put, self._db, _ID.pack(record.id)
        if old is not None:
            self._txn.delete(*_content_entry(old), db=db["contents"])
            self._txn.delete(*_file_entry(old), db=db["files"])
            if old.content.digest != record.content.digest:
                self._txn.delete(key, db=db["embeddings"])
        put(key, codec.encode(record), append=old is None, db=db["photos"])
        put(*_content_entry(record), db=db["contents"])
        if not record.retired:
            put(*_file_entry(record), db=db["files"])
        put(key, b"", db=db["pending"])
        self.photos_changed = True

    def erase_record(self, record: Record) -> None:
        self._txn.delete(*_content_entry(record), db=self._db["contents"])
        self._txn.delete(*_file_entry(record), db=self._db["files"])
        for table in ("photos", "embeddings", "pending", "heirs", "waiting", "removed_links"):
            self._txn.delete(_ID.pack(record.id), db=self._db[table])
        self.photos_changed = True

    def is_listed(self, record: Record) -> bool:
        """Whether both look-up tables agree with a record."""
        by_path = self._cursor("files").set_key_dup(*_file_entry(record))
        return by_path != record.retired and self._cursor("contents").set_key_dup(*_content_entry(record))

    def file_at(self, path: bytes) -> tuple[int, int] | None:
        """The stamp and id of the live photo at a path."""
        folder, _, name = path.rpartition(b"/")
        value = self._value_starting("files", _path_key(folder or b"/"), xxh3_64_digest(name), _FILE.size)
        return None if value is None else _FILE.unpack(value)[1:]

    def record_at(self, path: bytes, features: bool = False) -> Record | None:
        found = self.file_at(path)
        return None if found is None else self.record(found[1], features)

    def stamps_in(self, folder: bytes) -> dict[int, int]:
        """The id for each stamp of the live photos directly in a folder."""
        rows = self._fixed_values("files", _path_key(folder), _FILE.size).view("V8,>u8,>u4").ravel()
        return dict(zip(rows["f1"].tolist(), rows["f2"].tolist(), strict=True))

    def folders_under(self, top: bytes) -> Iterator[bytes]:
        """The folders that hold live photos, at or below `top`."""
        cursor, prefix = self._cursor("files"), top[:_KEY_PREFIX]
        found = cursor.set_range(prefix)
        while found and (folder := cursor.key()).startswith(prefix):
            if len(folder) > _KEY_PREFIX:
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

    def pending(self) -> NDArray[np.uint32]:
        return np.frombuffer(b"".join(self._cursor("pending").iternext(values=False)), ">u4").astype(np.uint32)

    def embedding(self, id: int) -> bytes | None:
        return self._txn.get(_ID.pack(id), db=self._db["embeddings"])

    def set_embedding(self, id: int, vector: bytes) -> None:
        self._txn.put(_ID.pack(id), vector, db=self._db["embeddings"])
        self._txn.put(_ID.pack(id), b"", db=self._db["pending"])
        self.photos_changed = True

    # Keywords and links

    def keywords(self) -> dict[str, list[str]]:
        """Every keyword, with the colours that the table links to it."""
        return {key.decode(): value.decode().split() for key, value in self._cursor("keywords")}

    def set_keyword(self, keyword: str, colours: list[str] | None) -> None:
        if self.replaced_colours is not None:
            self.replaced_colours.setdefault(keyword, self.colours_of(keyword))
        if colours is None:
            self._txn.delete(keyword.encode(), db=self._db["keywords"])
        else:
            self._txn.put(keyword.encode(), " ".join(colours).encode(), db=self._db["keywords"])

    def add_keyword(self, keyword: str) -> None:
        if self.colours_of(keyword) is None:
            self.set_keyword(keyword, [])

    def colours_of(self, keyword: str) -> list[str] | None:
        value = self._txn.get(keyword.encode(), db=self._db["keywords"])
        return None if value is None else value.decode().split()

    def forget_if_unused(self, keyword: str) -> None:
        if not (self.colours_of(keyword) or self.has_links(keyword)):
            self.set_keyword(keyword, None)

    def has_links(self, keyword: str) -> bool:
        return self._txn.get(keyword.encode(), db=self._db["links"]) is not None

    def linked_keywords(self) -> frozenset[str]:
        return frozenset(key.decode() for key in self._cursor("links").iternext_nodup())

    def keywords_in_use(self) -> dict[str, list[str]]:
        """Those that have colours or links. A tag that has been taken off its last photo has neither."""
        linked = self.linked_keywords()
        return {keyword: colours for keyword, colours in self.keywords().items() if colours or keyword in linked}

    def links(self, keyword: str) -> NDArray[Any]:
        """A keyword's links as LINK_ROWS, by id."""
        return self._fixed_values("links", keyword.encode(), _LINK.size).view(LINK_ROWS).ravel()

    def link(self, keyword: str, id: int) -> Link | None:
        if (value := self._value_starting("links", keyword.encode(), _ID.pack(id), _LINK.size)) is None:
            return None
        return Link.from_flags(*_LINK.unpack(value)[1:])

    def links_of(self, id: int) -> dict[str, Link]:
        cursor = self._cursor("photo_keywords")
        keywords = [value.decode() for value in cursor.iternext_dup()] if cursor.set_key(_ID.pack(id)) else []
        return {keyword: link for keyword in keywords if (link := self.link(keyword, id))}

    def linked_ids(self) -> frozenset[int]:
        return frozenset(map(int.from_bytes, self._cursor("photo_keywords").iternext_nodup()))

    def set_link(self, keyword: str, id: int, link: Link | None) -> None:
        name = keyword.encode()
        if (old := self.link(keyword, id)) == link:
            return
        if self.replaced_links is not None:
            self.replaced_links.setdefault((keyword, id), old)
        if old:
            self._txn.delete(name, _LINK.pack(id, old.weight, old.flags), db=self._db["links"])
        if link is None:
            self._txn.delete(_ID.pack(id), name, db=self._db["photo_keywords"])
        else:
            self.add_keyword(keyword)
            self._txn.put(name, _LINK.pack(id, link.weight, link.flags), db=self._db["links"])
            self._txn.put(_ID.pack(id), name, db=self._db["photo_keywords"])

    def put_links_away(self, id: int) -> None:
        """Keep a removed photo's links where no list, count, suggestion or export sees them."""
        links = self.links_of(id)
        for keyword in links:
            self.set_link(keyword, id, None)
            self.forget_if_unused(keyword)
        self.set_entry("removed_links", id, {name: [link.weight, link.flags] for name, link in links.items()} or None)

    def bring_links_back(self, id: int) -> None:
        for keyword, link in (self.entry("removed_links", id) or {}).items():
            self.set_link(keyword, id, Link.from_flags(*link))
        self.set_entry("removed_links", id, None)

    # The tables keyed by a number: heirs, waiting, removed_links and history

    def entry(self, table: str, number: int) -> Any:
        value = self._txn.get(_ID.pack(number), db=self._db[table])
        return None if value is None else json.loads(value)

    def set_entry(self, table: str, number: int, entry: Any) -> None:
        """Store a JSON value under a number; None deletes it."""
        if entry is None:
            self._txn.delete(_ID.pack(number), db=self._db[table])
        else:
            self._txn.put(_ID.pack(number), json.dumps(entry).encode(), db=self._db[table])

    def numbers(self, table: str) -> list[int]:
        return list(map(int.from_bytes, self._cursor(table).iternext(values=False)))

    # The tables keyed by path: rules, folders and failures

    def note(self, table: str, path: bytes) -> Any:
        value = self._txn.get(_path_key(path), db=self._db[table])
        return None if value is None else json.loads(value.partition(b"\0")[2])

    def set_note(self, table: str, path: bytes, note: Any) -> None:
        """Store a JSON value under a path; None deletes it."""
        if note is None:
            self._txn.delete(_path_key(path), db=self._db[table])
        else:
            self._txn.put(_path_key(path), b"%b\0%b" % (path, json.dumps(note).encode()), db=self._db[table])

    def notes(self, table: str, top: bytes = b"/") -> dict[bytes, Any]:
        cursor, prefix, found = self._cursor(table), top[:_KEY_PREFIX], {}
        for key, value in cursor if cursor.set_range(prefix) else ():
            if not key.startswith(prefix):
                break
            path, _, note = value.partition(b"\0")
            if within(path, top):
                found[path] = json.loads(note)
        return found
