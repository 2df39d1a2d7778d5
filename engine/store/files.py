"""Writes a store under another name and then renames it, so that a store that exists is always whole."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lmdb

from pixhound.store.faults import reporting
from pixhound.store.lock import indexer_lock
from pixhound.store.tables import Tables
from pixhound.store.transaction import DATA, FORMAT, MOST_TABLES, TABLES

LOCKS = "lock.mdb"
UNFINISHED = "data.mdb.new"
SPARE_MAP = 64 << 20  # address space beyond the file, so that few writes have to grow the map


def create_store(folder: Path, fill: Callable[[Tables], None]) -> None:
    with reporting(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with indexer_lock(folder):
            if not (folder / DATA).exists():
                with new_store(folder, fill):
                    put_in_place(folder)


@contextlib.contextmanager
def new_store(folder: Path, fill: Callable[[Tables], None], like: Path | None = None) -> Iterator[None]:
    """Write a store, with room for a copy of the one in `like`. It is deleted unless it is put in place meanwhile."""
    file, old = folder / UNFINISHED, (like or folder) / DATA
    room = SPARE_MAP + (3 * old.stat().st_size if old.exists() else 0)
    path: Any = os.fsencode(file)
    file.unlink(missing_ok=True)
    try:
        environment = lmdb.open(path, room, subdir=False, lock=False, max_dbs=MOST_TABLES, mode=0o644)
        with environment, environment.begin(write=True) as transaction:
            tables = Tables(environment, transaction, {})
            for table in TABLES:
                tables.create(table)
            fill(tables)
            tables.set("format", FORMAT)
            tables.set("identity", tables.get("identity") or os.urandom(8).hex())
        yield
    finally:
        file.unlink(missing_ok=True)


def put_in_place(folder: Path) -> None:
    """The lock file describes the old data. It goes first, so that the two are never paired wrongly."""
    with contextlib.suppress(OSError):  # there may be no old file, and only root may give a file away
        status = (folder / DATA).stat()
        os.chmod(folder / UNFINISHED, status.st_mode)
        os.chown(folder / UNFINISHED, status.st_uid, status.st_gid)
    (folder / LOCKS).unlink(missing_ok=True)
    (folder / UNFINISHED).replace(folder / DATA)
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)  # or a power cut could bring the old file back, and lose later commits
    os.close(descriptor)
