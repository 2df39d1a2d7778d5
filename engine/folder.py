"""A collection's hold on its index folder: opened when first needed, and made at the first write."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from pixhound.colour_words import starting_table
from pixhound.errors import StoreError
from pixhound.results import printable
from pixhound.search.snapshot import Snapshots
from pixhound.segments.catalogue import write_segments
from pixhound.segments.schema import read_settings, write_new_schema
from pixhound.settings import Settings, choose
from pixhound.store.environment import Store, create_store, open_store
from pixhound.store.layout import Tables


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
        self.exists()

    def close(self) -> None:
        self._opened = None

    def exists(self) -> bool:
        if self._opened is None and (store := open_store(self.path)):
            with store.read() as tables:
                self.settings = choose(self._preset, self._changes, read_settings(tables))
            self._opened = store, Snapshots(store, may_repair=not self.readonly)
        return self._opened is not None

    def _open(self) -> tuple[Store, Snapshots]:
        if not self.exists() or self._opened is None:
            raise StoreError(f"there is no index in {printable(self.path)}: make one with `pixhound index FOLDER`")
        return self._opened

    @property
    def store(self) -> Store:
        return self._open()[0]

    @property
    def snapshots(self) -> Snapshots:
        return self._open()[1]

    def writable(self, create: bool = False) -> Store:
        if self.readonly:
            raise StoreError(f"the index in {printable(self.path)} is open read-only")
        if create and not self.exists():
            create_store(self.path, self._fill)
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
