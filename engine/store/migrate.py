"""Brings a store of format 1 up to date, in one transaction: it happens whole or not at all, and reads no photo."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import lmdb

from pixhound.errors import StoreError
from pixhound.paths import lineage
from pixhound.records import FROM_FILE, REMOVED, State
from pixhound.store.environment import LOCKS, OPENING
from pixhound.store.faults import reporting
from pixhound.store.layout import DATA, FORMAT, MOST_TABLES, TABLES, Tables
from pixhound.store.lock import indexer_lock


class StandIn:
    """A migrated copy in a temporary folder, which answers for an index that cannot be changed."""

    def __init__(self, original: Path, cause: str) -> None:
        self.cause, self._original, self._state = cause, original, _state(original)
        self.folder = Path(tempfile.mkdtemp(prefix="pixhound-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        with reporting(self.folder):
            with OPENING, _environment(original, readonly=True) as environment:
                environment.copy(os.fspath(self.folder))
            _upgrade(self.folder)

    def is_current(self) -> bool:
        return _state(self._original) == self._state


def _state(folder: Path) -> tuple[int, int] | None:
    try:
        status = (folder / DATA).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def migrate(folder: Path, readonly: bool) -> StandIn | None:
    """Migrate the store in place if that can be done; else return a stand-in for it."""
    if readonly:
        return StandIn(folder, "it is open read-only")
    try:
        with indexer_lock(folder), reporting(folder):
            _upgrade(folder)
    except StoreError as error:
        return StandIn(folder, str(error))
    return None


def _environment(folder: Path, readonly: bool) -> lmdb.Environment:
    path: Any = os.fsencode(folder)
    room = 3 * (folder / DATA).stat().st_size + (64 << 20)
    locking = os.access(folder / LOCKS if (folder / LOCKS).exists() else folder, os.W_OK)
    return lmdb.open(path, room, readonly=readonly, lock=locking, create=False, mode=0o644, max_dbs=MOST_TABLES)


def _upgrade(folder: Path) -> None:
    with OPENING, _environment(folder, readonly=False) as environment, environment.begin(write=True) as transaction:
        handles = {name: environment.open_db(name.encode(), transaction, **flags) for name, flags in TABLES.items()}
        tables = Tables(transaction, handles)
        if tables.get("format") == 1:  # or another process has just done it
            _sort_retired(tables)
            tables.set("identity", os.urandom(8).hex())
            tables.set("format", FORMAT)


def _sort_retired(tables: Tables) -> None:
    """Format 1 did not tell a photo that the user removed from one whose file had gone."""
    rules = tables.notes("rules")
    for id in [record.id for record in tables.records() if record.retired]:
        record = tables.record(id, features=True)
        assert record
        links = tables.links_of(id)
        if next((rules[path] for path in lineage(record.file.path) if path in rules), None) == REMOVED:
            tables.put_record(record._replace(state=State.REMOVED), record)
            tables.put_links_away(id)
        elif any(link != FROM_FILE for link in links.values()):
            tables.set_entry("waiting", id, True)
