"""Opens, grows and guards the LMDB environment of an index folder."""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from pixhound.common.text import printable
from pixhound.errors import StoreError
from pixhound.store import files
from pixhound.store.faults import damaged, explain, reporting
from pixhound.store.files import LOCKS, UNFINISHED
from pixhound.store.lock import LOCK_FILE, PATIENCE, files_lock, indexer_lock
from pixhound.store.tables import Tables
from pixhound.store.transaction import DATA, FORMAT, MOST_TABLES, OLDEST_READ_AS_IT_IS, TABLES

Result = TypeVar("Result")

# What may stand in a folder that is about to become an index.
_HARMLESS = {UNFINISHED, LOCK_FILE, ".DS_Store", "lost+found"}

# LMDB forbids two environments on one file in a process, so all Collections on a folder share one Store.
_open_stores: "weakref.WeakValueDictionary[tuple[int, int], Store]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


class OlderFormatError(Exception):
    """The store must be migrated before it can be opened. Its argument is the inode of the file."""


def open_store(folder: Path) -> "Store | None":
    """The store in a folder, or None if there is no index yet and one could be made there."""
    try:
        if not (folder / DATA).exists():
            others = set(os.listdir(folder)) - _HARMLESS if folder.exists() else set()
            if not others:
                return None
            if DATA not in others:
                raise StoreError(f"{printable(folder)} holds other files and no pixhound index: choose an empty folder")
        status = (folder / DATA).stat()
    except OSError as error:
        raise StoreError(f"cannot use {printable(folder)} as an index: {error.strerror}") from None
    with _opening:
        if (store := _open_stores.get(key := (status.st_dev, status.st_ino))) is None:
            store = _open_stores[key] = Store(folder)
        elif not store.is_current():
            store.follow(folder)
        return store


def _inode(path: bytes) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def replaced(folder: Path) -> StoreError:
    return StoreError(
        f"the index in {printable(folder)} has been replaced or moved since it was opened, so the ids of its photos "
        "may mean others now: open it again, or restart `pixhound serve`"
    )


class Store:
    """Transactions on one index, from any thread. They must not nest."""

    def __init__(self, folder: Path) -> None:
        self._environment: lmdb.Environment | None = None
        self._writable = False
        self._data_inode = _inode(os.fsencode(folder / DATA))
        self._forget_threads()
        self.follow(folder)

    def follow(self, folder: Path) -> None:
        """Open the store's file again, in the folder where it now is."""
        self.folder = folder
        self._data_path, self._locks_path = os.fsencode(folder / DATA), os.fsencode(folder / LOCKS)
        with reporting(folder):
            self._reopen(writable=False)

    def is_current(self) -> bool:
        """Whether its folder still holds the very files that it has open."""
        return (_inode(self._data_path), _inode(self._locks_path)) == (self._data_inode, self._locks_inode)

    def _forget_threads(self) -> None:
        self._process = os.getpid()
        self._gate = threading.Condition(threading.Lock())
        self._active = 0
        self._reopening = False

    def _open(self, writable: bool, at_least: int = 0) -> None:
        """Start read-only, since opening tables for writing would wait for any other process's write."""
        with files_lock(self.folder, exclusive=False):
            if _inode(self._data_path) != self._data_inode:
                raise replaced(self.folder)
            self._open_files(writable, at_least)
            self._locks_inode = _inode(self._locks_path)

    def _open_files(self, writable: bool, at_least: int) -> None:
        data, lock = self.folder / DATA, self.folder / LOCKS
        if (size := data.stat().st_size) == 0:
            raise damaged(self.folder, f"{DATA} is empty")
        if self._environment is not None:
            self._environment.close()
            self._environment = None
        path: Any = os.fsencode(self.folder)
        environment = lmdb.open(
            path,
            max(size + size // 4 + files.SPARE_MAP, at_least),
            readonly=not writable,
            lock=os.access(lock if lock.exists() else self.folder, os.W_OK),
            create=False,
            mode=0o644,
            max_dbs=MOST_TABLES,
            max_readers=1024,
        )
        try:
            self._refuse_cut_short(environment)
            self._handles = self._open_tables(environment)
            environment.reader_check()  # a killed reader would otherwise pin old pages for ever
        except BaseException:
            environment.close()
            raise
        self._environment, self._writable = environment, writable

    def _refuse_cut_short(self, environment: lmdb.Environment) -> None:
        """Reading past the end would be SIGBUS. Pages that are missing but free do no harm."""
        if self._missing_bytes(environment) > 0:
            from lmdb.verify import VerifyError, verify

            with contextlib.suppress(VerifyError):
                if not verify(os.fspath(self.folder)) or self._missing_bytes(environment) <= 0:  # type: ignore[no-untyped-call]
                    return
            raise damaged(self.folder, f"{DATA} is cut short")

    def _open_tables(self, environment: lmdb.Environment) -> dict[str, Any]:
        try:
            meta = environment.open_db(b"meta", create=False)
            with environment.begin() as transaction:
                version = int(transaction.get(b"format", b"", db=meta))
                names = [name.decode() for name in transaction.cursor().iternext(values=False)]
        except (lmdb.NotFoundError, lmdb.IncompatibleError, lmdb.ReadonlyError, ValueError):
            raise StoreError(
                f"{printable(self.folder)} holds another program's database, not a pixhound index"
            ) from None
        if version < OLDEST_READ_AS_IT_IS:
            raise OlderFormatError(self._data_inode)
        if version > FORMAT:
            raise StoreError(
                f"the index in {printable(self.folder)} has format {version}, not {FORMAT}: upgrade pixhound"
            )
        self._list_of_tables = environment.open_db()
        return {
            name: environment.open_db(name.encode(), create=False, **TABLES.get(name, {})) for name in {*TABLES, *names}
        }

    def _missing_bytes(self, environment: lmdb.Environment) -> int:
        needed = (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]
        return needed - (self.folder / DATA).stat().st_size

    def _reopen(self, writable: bool, at_least: int = 0) -> None:
        """A new map ends all of this process's transactions, so hold new ones back and wait for the rest."""
        with self._gate:
            self._gate.wait_for(lambda: not self._reopening)
            self._reopening = True
            try:
                self._gate.wait_for(lambda: not self._active)
                self._open(writable or self._writable, at_least)
            finally:
                self._reopening = False
                self._gate.notify_all()

    def _begin(self, write: bool) -> tuple[lmdb.Environment, "lmdb.Transaction[bytes]"]:
        if self._process != os.getpid():  # an environment cannot be used after a fork
            self._forget_threads()
            self._open(self._writable)
        while True:
            with self._gate:
                while self._reopening:
                    self._gate.wait()
                self._active += 1
            try:
                if self._environment is not None and (self._writable or not write):
                    transaction = self._environment.begin(write=write)
                    if transaction.stat(self._list_of_tables)["entries"] == len(self._handles):
                        return self._environment, transaction
                    transaction.abort()  # there is a new table to open
            except lmdb.MapResizedError:  # another process has grown the store
                pass
            except BaseException:
                self._end()
                raise
            self._end()
            self._reopen(write)

    def _end(self) -> None:
        with self._gate:
            self._active -= 1
            if self._reopening:
                self._gate.notify_all()

    @contextlib.contextmanager
    def read(self) -> Iterator[Tables]:
        try:
            environment, transaction = self._begin(write=False)
            try:
                yield Tables(environment, transaction, self._handles)
            finally:
                transaction.abort()
                self._end()
        except lmdb.Error as error:
            raise explain(self.folder, error) from error

    def write(self, change: Callable[[Tables], Result]) -> Result:
        """Commit `change` durably, or nothing. It runs again if the map must grow, so it may have no other effect."""
        with reporting(self.folder):
            while True:
                environment, transaction = self._begin(write=True)
                try:
                    with transaction:
                        if not self.is_current():  # the change would go to a file that nobody reads
                            raise replaced(self.folder)
                        result = change(tables := Tables(environment, transaction, self._handles))
                        if tables.photos_changed:
                            tables.count_up("generation")
                    self._fill_out(environment)
                    return result
                except lmdb.MapFullError:
                    size = environment.info()["map_size"]
                finally:
                    self._end()
                self._reopen(True, size + size // 2)

    @contextlib.contextmanager
    def sole_indexer(self, patience: float = PATIENCE) -> Iterator[None]:
        with indexer_lock(self.folder, patience):
            # A writer killed as it committed can leave its last commit hidden from readers until the next write.
            self.write(lambda _: None)
            yield

    def rewrite(self, change: Callable[[Tables], None]) -> None:
        """Copy what the store holds, with a change, into a new file that takes its place. Needs the indexer lock.

        LMDB leaves deleted bytes in its free pages and in the slack of others, even in a compacted copy.
        """

        def copy(old: Tables) -> None:
            def fill(new: Tables) -> None:
                old.copy_to(new)
                new.count_up("rewrites")
                change(new)

            with files.new_store(self.folder, fill), files_lock(self.folder, exclusive=True):
                files.put_in_place(self.folder)

        self.write(copy)  # inside a write, so that no tag is added to the old file meanwhile

    def _fill_out(self, environment: lmdb.Environment) -> None:
        """LMDB may leave its last free pages unwritten, which looks like truncation and costs a full check."""
        if self.is_current() and self._missing_bytes(environment) > 0:
            with contextlib.suppress(lmdb.Error, OSError), environment.begin(write=True):
                if (missing := self._missing_bytes(environment)) > 0:
                    os.truncate(self.folder / DATA, (self.folder / DATA).stat().st_size + missing)

    def verify(self) -> None:
        """Walk every page of the file."""
        from lmdb.verify import verify

        if problems := verify(os.fspath(self.folder)):  # type: ignore[no-untyped-call]
            raise damaged(self.folder, problems[0])
