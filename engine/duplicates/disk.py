"""The indexed files as they are on disk at this moment. Nothing is said of a file that has not just been read."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pixhound.sources.access import digest_at, is_link, source_of, status_of
from pixhound.sources.listing import EXTENSIONS, extension, list_folder
from pixhound.store.records import Record

# It has no device number, because one file has two of those on a share that is mounted twice.
Identity = tuple[int, int, int]  # inode, size, and the time of the last change

_NAMED_AS_COPY = re.compile(rb"(?<![a-z])(copy|kopie|copie|copia|backup|duplicate|trash)(?![a-z])|\(\d{1,2}\)", re.I)


class Copy(NamedTuple):
    """A file that has been read, and holds the bytes that were indexed."""

    record: Record
    identity: Identity
    companions: frozenset[bytes]  # the digests of its sidecars, and of any video or note with its name


def identity_of(path: bytes) -> Identity | None:
    """A source that has no inodes has no links either, so there the key itself tells files apart."""
    status = status_of(path)
    return None if status is None else (status.st_ino or hash(path), status.st_size, status.st_ctime_ns)


class Disk:
    """Reads files, and remembers which could not be compared."""

    def __init__(self) -> None:
        self.changed: set[int] = set()
        self.missing: set[int] = set()
        self.unreadable: set[int] = set()
        self._companions_in = lru_cache(maxsize=256)(_companions_in)

    def _holds_its_content(self, record: Record) -> bool:
        try:
            if digest_at(record.file.path) == record.content.digest:
                return True
            self.changed.add(record.id)
        except OSError:
            self.missing.add(record.id)
        return False

    def survey(self, records: Iterable[Record]) -> None:
        """Note which of these files have changed or gone, reading only those whose stamps say that they may have."""
        stamps_in = lru_cache(maxsize=256)(_stamps_in)
        for record in records:
            folder, name = os.path.split(record.file.path)
            if (stamps := stamps_in(folder)) is None:
                self.missing.add(record.id)
            elif stamps.get(name) != record.file.stamp:
                self._holds_its_content(record)

    def copies(self, records: list[Record], preferred: Identity | None = None) -> list[Copy]:
        """The files that still hold one content, the one to keep first. Links to a file count once."""
        found = [
            Copy(record, identity, self._companions(record.file.path))
            for record in records
            if (identity := identity_of(record.file.path)) and self._holds_its_content(record)
        ]
        self.missing.update({record.id for record in records} - self.changed - {copy.record.id for copy in found})

        def claim(copy: Copy) -> tuple[int, ...]:
            path = copy.record.file.path
            marks = len(_NAMED_AS_COPY.findall(path))
            age = copy.record.file.modified, copy.record.id
            return copy.identity != preferred, is_link(path), -len(copy.companions), marks, *age

        found.sort(key=claim)
        # "E 2.jpg" or "E - Kopia.jpg" comes after "E.jpg", whatever the language and their ages.
        stems = {_stem(copy.record.file.path) for copy in found}
        found.sort(key=lambda copy: (*claim(copy)[:4], _extends_another(_stem(copy.record.file.path), stems)))
        distinct: dict[Identity, Copy] = {}
        for copy in found:
            distinct.setdefault(copy.identity, copy)
        return list(distinct.values())

    def _companions(self, path: bytes) -> frozenset[bytes]:
        folder, name = os.path.split(path)
        by_stem, digests = self._companions_in(folder), set()
        for companion in {*by_stem.get(name.lower(), ()), *by_stem.get(_stem(name), ())}:
            try:
                digests.add(digest_at(os.path.join(folder, companion)))
            except OSError:  # what it holds is not known, so no other file has it
                digests.add(os.path.join(folder, companion))
        return frozenset(digests)

    def notes(self) -> tuple[str, ...]:
        causes = {
            "changed since indexing: run `pixhound index`": self.changed,
            "offline or missing: connect any drive, or run `pixhound index`": self.missing,
            "too large or damaged to decode in full": self.unreadable,
        }
        return tuple(
            f"{len(ids):,} {'file was' if len(ids) == 1 else 'files were'} not compared, being {cause}"
            for cause, ids in causes.items()
            if ids
        )


def _stem(path: bytes) -> bytes:
    return os.path.splitext(os.path.basename(path))[0].lower()


def _extends_another(stem: bytes, stems: set[bytes]) -> bool:
    return any(stem[:cut] in stems or stem[cut:] in stems for cut in range(1, len(stem)))


def _stamps_in(folder: bytes) -> dict[bytes, int] | None:
    try:
        return list_folder(folder, None).stamps
    except OSError:
        return None


def _companions_in(folder: bytes) -> dict[bytes, list[bytes]]:
    """A folder's files that are not images, under each start of their names that ends at a dot."""
    by_stem = defaultdict(list)
    with contextlib.suppress(OSError):
        for entry in source_of(folder).list(folder):
            if extension(entry.name) not in EXTENSIONS and not entry.is_dir():
                for dot in re.finditer(rb"\.", entry.name):
                    by_stem[entry.name[: dot.start()].lower()].append(entry.name)
    return by_stem
