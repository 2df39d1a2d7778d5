"""What belongs in the index: its roots with their exclude patterns, and the paths that were removed."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

from pixhound.errors import PixhoundError
from pixhound.paths import lineage, within
from pixhound.query.filters import glob_pattern
from pixhound.records import REMOVED
from pixhound.results import printable
from pixhound.store.layout import Tables


class Rules:
    """The stored rules as a run changes them. It makes roots of the paths `given`, or renews all roots."""

    def __init__(
        self, tables: Tables, stored: dict[bytes, Any], given: list[bytes], exclude: list[str], index_folder: bytes
    ) -> None:
        self.by_path, self._index_folder = dict(stored), index_folder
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
        if not (removed or roots):
            return None
        prefix = os.path.join(folder, b"")
        return lambda name: name in removed or any(_excludes(rule, root, prefix + name) for root, rule in roots.items())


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
        if not os.path.lexists(path):
            raise PixhoundError(f"cannot index {printable(path)}: no such file or folder")
