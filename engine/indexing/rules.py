"""What belongs in the index: its roots with their exclude patterns, and the paths that were removed."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

from pixhound.common.text import printable
from pixhound.errors import PixhoundError
from pixhound.query.filters import glob_pattern
from pixhound.sources.access import digest_at, exists, is_folder
from pixhound.sources.keys import lineage, within
from pixhound.store.records import REMOVED
from pixhound.store.tables import Tables

_SAMPLE = 8  # photos by which a library is known at a new place


class ErasedPaths:
    """What `remove --erase` keeps out. A path is held only as a salted one-way hash."""

    def __init__(self, tables: Tables) -> None:
        self._salt: bytes = tables.blob("identity") or b""
        self.hashes = set(tables.get("erased", []))

    def _hash(self, path: bytes) -> str:
        return hashlib.blake2b(path, digest_size=8, key=self._salt).hexdigest()

    def __contains__(self, path: bytes) -> bool:
        return bool(self.hashes) and self._hash(path) in self.hashes

    def add(self, tables: Tables, paths: list[bytes]) -> None:
        tables.set("erased", sorted(self.hashes.union(map(self._hash, paths))))

    def discard(self, paths: list[bytes]) -> None:
        self.hashes.difference_update(map(self._hash, paths if self.hashes else ()))


class Rules:
    """The stored rules as a run changes them. It makes roots of the paths `given`, or renews all roots."""

    def __init__(
        self, tables: Tables, stored: dict[bytes, Any], given: list[bytes], exclude: list[str], index_folder: bytes
    ) -> None:
        self.by_path, self._index_folder = dict(stored), index_folder
        self._missing: dict[bytes, Any] | None = None
        self.erased = ErasedPaths(tables)
        self.erased.discard(given)
        self.new_roots = [path for path in given if self.by_path.get(path, REMOVED) == REMOVED]
        for path in filter(is_folder, self.new_roots):
            self._inherit(tables, path)
        for path in given or self.roots:
            patterns = self.by_path.get(path, REMOVED)
            if patterns == REMOVED and not (tables.file_at(path) or any(tables.folders_under(path))):
                refuse_missing([path])
            kept = [] if patterns == REMOVED or "" in exclude else patterns
            self.by_path[path] = sorted({*kept, *exclude} - {""})
        if given and any(exclude):
            self._drop_inner_roots(set(given), exclude)

    @property
    def roots(self) -> list[bytes]:
        return sorted(path for path, rule in self.by_path.items() if rule != REMOVED)

    def _inherit(self, tables: Tables, root: bytes) -> None:
        """If a new root holds a library that is no longer where it was, keep out what was kept out there."""
        for old, rule in self._missing_roots(tables).items():
            records = list(tables.records(tables.ids_under(old)[:_SAMPLE]))
            for new in (root, os.path.join(root, os.path.basename(old))):
                if any(_has_digest(new + each.file.path[len(old) :], each.content.digest) for each in records):
                    for path, below in (tables.notes("rules", old) | {old: rule}).items():
                        path = new + path[len(old) :]
                        if exists(path):
                            self.by_path[path] = moved_rule(below, self.by_path.get(path), old, new)

    def _missing_roots(self, tables: Tables) -> dict[bytes, Any]:
        if self._missing is None:
            rules = tables.notes("rules").items()
            self._missing = {path: rule for path, rule in rules if rule != REMOVED and not exists(path)}
        return self._missing

    def _drop_inner_roots(self, tops: set[bytes], exclude: list[str]) -> None:
        """A new pattern also shuts out what was once indexed by name below these roots."""
        for inner in set(self.roots) - tops:
            if top := next((above for above in lineage(inner) if above in tops), None):
                steps = (step for step in lineage(inner) if within(step, top) and step != top)
                if any(_excludes(exclude, top, step) for step in steps):
                    del self.by_path[inner]

    @cached_property
    def _by_folder(self) -> dict[bytes, dict[bytes, Any]]:
        by_folder: dict[bytes, dict[bytes, Any]] = defaultdict(dict)
        for path, rule in {**self.by_path, self._index_folder: REMOVED}.items():
            by_folder[os.path.dirname(path)][os.path.basename(path)] = rule
        return by_folder

    def reaches(self, path: bytes) -> bool:
        """Whether a refresh comes to a path."""
        for step in lineage(path):
            if step in self.by_path:
                return bool(self.by_path[step] != REMOVED)
            folder, name = os.path.split(step)
            if name.startswith(b".") or ((skip := self.skipper(folder)) and skip(name)):
                return False
        return False

    def named_in(self, folder: bytes) -> set[bytes]:
        """The names in a folder that are roots themselves."""
        return {name for name, rule in self._by_folder.get(folder, {}).items() if rule != REMOVED}

    def skipper(self, folder: bytes) -> Callable[[bytes], bool] | None:
        """Rejects the names in a folder that were removed, or that a root at or above it excludes."""
        removed = {name for name, rule in self._by_folder.get(folder, {}).items() if rule == REMOVED}
        roots = {root: rule for root in lineage(folder) if (rule := self.by_path.get(root)) and rule != REMOVED}
        if not (removed or roots or self.erased.hashes):
            return None
        prefix = os.path.join(folder, b"")

        def skip(name: bytes) -> bool:
            path = prefix + name
            return name in removed or path in self.erased or any(_excludes(r, top, path) for top, r in roots.items())

        return skip


def moved_rule(rule: Any, there: Any, old: bytes, new: bytes) -> Any:
    """A rule as it must read once its folder has gone from `old` to `new`, joined with the one that is `there`."""
    if rule == REMOVED:
        return rule
    before, after = os.fsdecode(old), os.fsdecode(new)
    patterns = [after + each[len(before) :] if each.startswith(before + "/") else each for each in rule]
    return sorted({*patterns, *(there if isinstance(there, list) else ())})


def _has_digest(path: bytes, digest: bytes) -> bool:
    try:
        return digest_at(path) == digest
    except OSError:
        return False


def _excludes(patterns: list[str], root: bytes, path: bytes) -> bool:
    """A pattern sees the path from its root down; an absolute one sees the whole path too."""
    below = os.fsdecode(path[len(root.rstrip(b"/")) :])
    return any(
        glob_pattern(pattern).match(below) or (pattern[0] == "/" and glob_pattern(pattern).match(os.fsdecode(path)))
        for pattern in patterns
        if pattern
    )


def refuse_missing(paths: list[bytes]) -> None:
    for path in paths:
        if not exists(path):
            raise PixhoundError(f"cannot index {printable(path)}: no such file or folder")
