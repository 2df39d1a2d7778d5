"""Compares folders with the index: what to read, what has gone, and what is only out of reach."""

import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from pixhound.indexing.jobs import Failure, Job, Jobs
from pixhound.indexing.rules import Rules
from pixhound.sources.access import exists, is_folder, source_of, status_of
from pixhound.sources.keys import lineage, parent, resolved, resolver
from pixhound.sources.listing import Listing, list_files, list_folder
from pixhound.store.environment import Store
from pixhound.store.tables import Tables

_FEW_PATHS = 64


class Plan:
    """Made without writing anything. With no paths given, it covers every root.

    The paths given become roots, unless `as_roots` is false.
    """

    def __init__(
        self, store: Store, given: list[bytes], exclude: list[str], retry_failed: bool, as_roots: bool = True
    ) -> None:
        self._as_roots = as_roots
        self._store, self._retry_failed = store, retry_failed
        self.new = Jobs()
        self.changed: dict[int, Job] = {}  # by the id of the photo at that path
        self.gone: list[int] = []
        self.unchanged = 0
        self.failures: dict[bytes, Failure] = {}  # problems of the walk, and earlier failures that still stand
        self.offline: list[bytes] = []
        self._visited: set[bytes] = set()
        self._unreadable: set[bytes] = set()
        self._named_only: dict[bytes, set[int]] = {}  # folders of which only named files were seen, with their ids
        with store.read() as tables:
            self._stored = {table: _notes_about(tables, table, given) for table in ("rules", "folders", "failures")}
            own_folder = resolved(os.fsencode(store.folder))
            self._rules = Rules(tables, self._stored["rules"], given, exclude, own_folder)
            self._folders = dict(self._stored["folders"])
            self._offline_before = [os.fsencode(path) for path in tables.get("offline", [])]
            self._erased_before = set(tables.get("erased", []))
        self._scope, self.new_roots = set(given), self._rules.new_roots
        walked = self._survey(list(filter(self._in_scope, self._rules.roots)))
        self._forget_unseen_folders()
        self._find_gone(walked)

    @property
    def jobs(self) -> Iterator[Job]:
        return chain(self.new, self.changed.values())

    @property
    def fatal(self) -> list[bytes]:
        """The files that have crashed or hung a decoder before."""
        return [path for path, note in self._stored["failures"].items() if Failure(path, *note).kind == "fatal"]

    def earlier_failure(self, path: bytes) -> Failure | None:
        note = self._stored["failures"].get(path)
        return note and Failure(path, *note)

    def _in_scope(self, path: bytes) -> bool:
        return not self._scope or not self._scope.isdisjoint(lineage(path))

    def _survey(self, roots: list[bytes]) -> list[bytes]:
        """Compare each root that can be reached. Returns those that are folders."""
        files, walked, resolve = defaultdict(list), [], resolver()
        for root in roots:
            folder, name = os.path.split(root)
            if root in self._visited or self._out_of_reach(root):
                continue
            target = resolved(root) if is_folder(root) else resolve(root)
            if target != root and self._rules.reaches(target):
                self._give_way(root)
            elif not exists(root) and next(filter(exists, lineage(root)), None) in self._visited:
                del self._rules.by_path[root]  # deleted from inside another root
            elif folder in self._visited:
                continue
            elif is_folder(root):
                self._walk(root)
                walked.append(root)
            elif self._is_named_file(root):
                files[folder].append(name)
            else:
                self._go_offline(root)
        for folder, names in files.items():
            self._compare_named(folder, names)
        return walked

    def _give_way(self, root: bytes) -> None:
        """A root has become a link into another. Its photos move there as they are met, and then it has no use."""
        if self._has_photos(root) or self._is_photo(root):
            self._go_offline(root)
        else:
            del self._rules.by_path[root]

    def _is_named_file(self, root: bytes) -> bool:
        """A root that is a file; or that was one, and has gone from a folder that is still there."""
        if self._has_photos(root):
            return False
        return exists(root) or (self._is_photo(root) and _has_entries(parent(root)))

    def _forget_unseen_folders(self) -> None:
        for path, (_, _, was_mounted) in list(self._folders.items()):
            if path not in self._visited and self._in_scope(path) and not self._out_of_reach(path):
                if was_mounted and not exists(path) and self._has_photos(path):
                    self._go_offline(path)
                else:
                    del self._folders[path]

    def _find_gone(self, walked: list[bytes]) -> None:
        """Add the photos of the folders that the walk no longer met."""
        with self._store.read() as tables:
            self.gone += [found[1] for root in walked if (found := tables.file_at(root))]  # a file has become a folder
            for folder in {folder for root in walked for folder in tables.folders_under(root)} - self._visited:
                if not self._out_of_reach(folder):
                    self.gone += set(tables.stamps_in(folder).values()) - self._named_only.get(folder, set())
        self.gone = sorted(set(self.gone))

    def _out_of_reach(self, path: bytes) -> bool:
        return bool(self._unreadable) and not self._unreadable.isdisjoint(lineage(path))

    def _go_offline(self, path: bytes) -> None:
        self.offline.append(path)
        self._unreadable.add(path)

    def _is_photo(self, path: bytes) -> bool:
        with self._store.read() as tables:
            return tables.file_at(path) is not None or path in self._stored["failures"]

    def _has_photos(self, folder: bytes) -> bool:
        with self._store.read() as tables:
            return next(tables.folders_under(folder), None) is not None

    def _walk(self, root: bytes) -> None:
        source, above = source_of(root), status_of(parent(root))
        stack = [(root, above.st_dev if above else 0)]
        while stack:
            folder, device_above = stack.pop()
            try:
                status = source.stat(folder)
                listing = list_folder(folder, self._rules.skipper(folder), self._rules.named_in(folder))
            except OSError as error:
                self._fail(folder, str(error.strerror))
                continue
            identity = [status.st_dev, status.st_ino, status.st_dev != device_above]
            # An emptied folder is the same directory as before. Unmounting a drive uncovers another one.
            if listing.empty and (folder == root or self._is_another(folder, identity)) and self._has_photos(folder):
                self._go_offline(folder)
                continue
            self._folders[folder] = identity
            self._visited.add(folder)
            with self._store.read() as tables:
                self._compare(tables, folder, listing, tables.stamps_in(folder))
            stack += [(os.path.join(folder, name), status.st_dev) for name in sorted(listing.folders, reverse=True)]

    def _is_another(self, folder: bytes, identity: list[Any]) -> bool:
        """Whether another directory stands at a path. A drive that is mounted again gets new numbers."""
        if (before := self._folders.get(folder)) is None:
            return True
        (device, inode, is_mounted), (old_device, old_inode, was_mounted) = identity, before
        if is_mounted or was_mounted:
            return bool(identity != before)
        return bool(device == old_device and inode != old_inode)

    def _compare_named(self, folder: bytes, names: list[bytes]) -> None:
        listing = list_files(folder, names)
        with self._store.read() as tables:
            indexed = dict(filter(None, (tables.file_at(os.path.join(folder, name)) for name in names)))
            self._named_only[folder] = set(indexed.values())
            self._compare(tables, folder, listing, indexed)
        for name in set(names) - listing.stamps.keys() - listing.problems.keys():
            del self._rules.by_path[os.path.join(folder, name)]

    def _compare(self, tables: Tables, folder: bytes, listing: Listing, indexed: dict[int, int]) -> None:
        """`indexed` holds the id for each stored stamp."""
        differing = sorted(name for name, stamp in listing.stamps.items() if indexed.pop(stamp, None) is None)
        self.unchanged += len(listing.stamps) - len(differing)
        unaccounted = set(indexed.values())
        for name in [*differing, *listing.problems]:
            path = os.path.join(folder, name)
            _, id = (unaccounted and tables.file_at(path)) or (0, 0)
            unaccounted.discard(id)
            if name in listing.problems:
                self._fail(path, listing.problems[name])
                continue
            job = Job(path, listing.stamps[name], tuple(listing.sidecars.get(name, ())))
            failure = self.earlier_failure(path)
            if failure and failure.stamp == job.stamp and failure.kind != "passing" and not self._retry_failed:
                self.failures[path] = failure
            elif id:
                self.changed[id] = job
            else:
                self.new.append(job)
        self.gone += unaccounted

    def _fail(self, path: bytes, cause: str) -> None:
        self.failures[path] = Failure(path, 0, cause, "passing")
        self._unreadable.add(path)

    def _still_stands(self, path: bytes, note: list[Any]) -> bool:
        """Whether an earlier failure stays noted although this run has not met it."""
        unseen = not self._in_scope(path) or self._out_of_reach(os.path.dirname(path))
        return unseen or (Failure(path, *note).kind == "fatal" and exists(path))

    def _note_changes(self) -> list[tuple[str, bytes, Any]]:
        failures = {path: note for path, note in self._stored["failures"].items() if self._still_stands(path, note)}
        failures |= {path: failure.note for path, failure in self.failures.items()}
        rules = self._rules.by_path if self._as_roots else self._stored["rules"]
        return [
            (table, path, notes.get(path))
            for table, notes in {"rules": rules, "folders": self._folders, "failures": failures}.items()
            for path in notes.keys() | self._stored[table].keys()
            if notes.get(path) != self._stored[table].get(path)
        ]

    def commit(self) -> None:
        """Remember the roots, the folders as they stand, and the problems met."""
        changes = self._note_changes()
        offline = sorted({*self.offline, *(path for path in self._offline_before if not self._in_scope(path))})

        def write(tables: Tables) -> None:
            for change in changes:
                tables.set_note(*change)
            tables.set("offline", list(map(os.fsdecode, offline)))
            tables.set("erased", sorted(self._rules.erased.hashes))

        if changes or offline != self._offline_before or self._rules.erased.hashes != self._erased_before:
            self._store.write(write)


def _notes_about(tables: Tables, table: str, given: list[bytes]) -> dict[bytes, Any]:
    """The notes at, above and below the given paths, without reading a whole table for one new photo."""
    if not given or len(given) > _FEW_PATHS:
        return tables.notes(table)
    above = {path: note for top in given for path in lineage(top) if (note := tables.note(table, path)) is not None}
    return above | {path: note for top in given for path, note in tables.notes(table, top).items()}


def _has_entries(folder: bytes) -> bool:
    try:
        return bool(source_of(folder).list(folder))
    except OSError:
        return False
