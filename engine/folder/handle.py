"""A collection's hold on its index folder: opened when first needed, and made at the first write."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from pixhound.colour.table import starting_table
from pixhound.common.settings import Settings, choose
from pixhound.common.text import printable
from pixhound.errors import StoreError
from pixhound.schema.schema import read_settings, write_new_schema
from pixhound.segments.catalogue import write_segments
from pixhound.segments.snapshot import Snapshots
from pixhound.store.environment import OlderFormatError, Store, open_store, replaced
from pixhound.store.files import create_store
from pixhound.store.migrate import StandIn, migrate
from pixhound.store.tables import Tables
from pixhound.store.transaction import DATA


def default_folder() -> Path:
    if folder := os.environ.get("PIXHOUND_INDEX"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_data_path("pixhound") / "index"


class IndexFolder:
    def __init__(self, path: Path, readonly: bool, preset: str | None, changes: dict[str, int]) -> None:
        self.path, self.readonly = path, readonly
        self._preset, self._changes = preset, changes
        self.settings: Settings = choose(preset, changes)
        self._opened: tuple[Store, Snapshots] | None = None
        self._stand_in: StandIn | None = None
        self._identity, self._rewrites, self._inode = b"", 0, 0  # of the index as it was opened
        self._opening = threading.Lock()
        self.exists()

    def close(self) -> None:
        self._opened = self._stand_in = None

    def exists(self) -> bool:
        """Whether there is an index. Raises StoreError if the one that was open has been replaced or moved."""
        if not self._is_current():
            with self._opening:
                if not self._is_current():
                    self._open_again()
        return self._opened is not None

    def _is_current(self) -> bool:
        if self._opened is None or self._stand_in:
            return self._stand_in is not None and self._stand_in.is_current()
        store = self._opened[0]
        if store.folder != self.path or not store.is_current():
            return False
        with store.read() as tables:  # another index may have been copied over this one's file
            return tables.blob("identity") == self._identity

    def _open_again(self) -> None:
        """Ids keep their meaning only if this is the same file, or a rewritten copy of it."""
        stand_in = None
        try:
            store = open_store(self.path)
        except OlderFormatError as older:
            stand_in = migrate(self.path, older.args[0], self.readonly)
            store = open_store(stand_in.folder if stand_in else self.path)
        if store is None:
            if self._opened:
                raise replaced(self.path)
            return
        with store.read() as tables:
            identity, rewrites = tables.blob("identity") or b"", tables.get("rewrites", 0)
            stored, migrated_from = read_settings(tables), tables.get("migrated_from")
        inode = (self.path / DATA).stat().st_ino
        is_same = identity == self._identity and (inode == self._inode or rewrites > self._rewrites)
        if self._opened and not (migrated_from == self._inode if self._stand_in else is_same):
            raise replaced(self.path)
        self.settings = choose(self._preset, self._changes, stored)
        self._identity, self._rewrites, self._inode, self._stand_in = identity, rewrites, inode, stand_in
        self._opened = store, Snapshots(store, may_repair=not self.readonly or stand_in is not None)

    def require(self) -> tuple[Store, Snapshots]:
        if not self.exists() or self._opened is None:
            raise StoreError(f"there is no index in {printable(self.path)}: make one with `pixhound index FOLDER`")
        return self._opened

    @property
    def store(self) -> Store:
        return self.require()[0]

    @property
    def snapshots(self) -> Snapshots:
        return self.require()[1]

    def writable(self, create: bool = False) -> Store:
        if self.readonly:
            raise StoreError(f"the index in {printable(self.path)} is open read-only")
        if create and not self.exists():
            create_store(self.path, self._fill)
        if self.exists() and self._stand_in:  # whatever stopped the migration may have passed
            with self._opening:
                self._open_again()
            if self._stand_in:
                raise StoreError(f"the index cannot be changed until it is migrated: {self._stand_in.cause}")
        return self.store

    def _fill(self, tables: Tables) -> None:
        write_new_schema(tables, self.settings)
        for keyword, colours in starting_table(self.settings.palette).items():
            tables.set_keyword(keyword, colours)

    @contextlib.contextmanager
    def changing_photos(self, create: bool = False) -> Iterator[Store]:
        """Holds the indexer lock, and brings the segments up to date afterwards."""
        store = self.writable(create)
        with store.sole_indexer():
            yield store
            write_segments(store)
            with store.read() as tables:
                has_traces = tables.get("erased_bytes_remain", False)
            if has_traces:
                store.rewrite(lambda tables: tables.set("erased_bytes_remain", False))
