"""Lists one folder's photos, with a stamp for each that changes when the photo or its sidecar does."""

import errno
import os
import re
import struct
from collections.abc import Callable, Container
from stat import S_ISREG
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from pixhound.sources.access import is_link, source_of, status_of
from pixhound.sources.base import Status

RAW = frozenset(
    b"3fr arw cr2 cr3 crw dcr dng erf iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f".split()
)
EXTENSIONS = RAW | frozenset(b"jpg jpeg jpe jfif mpo png apng webp avif heic heif hif gif bmp dib tif tiff".split())

# Folders that NAS boxes and Windows fill with thumbnails and deleted files.
_HOUSEKEEPING = frozenset([b"@eaDir", b"@Recycle", b"#recycle", b"#snapshot", b"$RECYCLE.BIN", b"lost+found"])
_TAKEOUT_STEM = re.compile(rb"(.+?)(?:-edited)?(\(\d+\))?", re.DOTALL)
_LONGEST_IN_TAKEOUT = 46
_STATE = struct.Struct("<qqq")
_LOW_63_BITS = (1 << 63) - 1


class Listing(NamedTuple):
    stamps: dict[bytes, int]  # by file name
    sidecars: dict[bytes, list[bytes]]  # sidecar names, by photo name
    folders: list[bytes]
    problems: dict[bytes, str]  # by name; an indexed photo with one of these names may still exist
    empty: bool  # but for hidden entries

    def add_file(self, name: bytes, status: Status) -> None:
        if S_ISREG(status.st_mode):
            self.stamps[name] = xxh3_64_intdigest(name + _state(status))
        else:
            self.problems[name] = "not a regular file"

    def add_sidecars(self, folder: bytes, find: Callable[[bytes], list[bytes]]) -> None:
        """`find` gives the files that may stand for a sidecar's name, which can differ from it in letter case."""
        for name in self.stamps:
            for sidecar in (found for wanted in _sidecar_names(name) for found in find(wanted)):
                if status := status_of(os.path.join(folder, sidecar)):
                    self.sidecars.setdefault(name, []).append(sidecar)
                    self.stamps[name] = xxh3_64_intdigest(_state(status), self.stamps[name])


def _sidecar_names(name: bytes) -> list[bytes]:
    """darktable writes `a.jpg.xmp` and Lightroom `a.xmp`. Google Takeout has several ways, and cuts long names."""
    stem, _, suffix = name.rpartition(b".")
    parts = _TAKEOUT_STEM.fullmatch(stem)
    original, number = (parts[1] + b"." + suffix, parts[2] or b"") if parts else (name, b"")
    takeout = [(original + ending)[:_LONGEST_IN_TAKEOUT] + number for ending in (b"", b".supplemental-metadata")]
    return [name + b".xmp", stem + b".xmp", *(each + b".json" for each in dict.fromkeys([*takeout, name, stem]))]


def extension(name: bytes) -> bytes:
    return name.rpartition(b".")[2].lower()


def _state(status: Status) -> bytes:
    """The change time is there because photo managers can rewrite keywords and keep both size and modification time."""
    return _STATE.pack(status.st_size, status.st_mtime_ns & _LOW_63_BITS, status.st_ctime_ns & _LOW_63_BITS)


def _why_not(key: bytes, error: OSError) -> str:
    if error.errno == errno.ELOOP:
        return "a loop of links"
    return "a link to nothing" if error.errno == errno.ENOENT and is_link(key) else str(error.strerror)


def list_folder(folder: bytes, skip: Callable[[bytes], bool] | None, named: Container[bytes] = ()) -> Listing:
    """List a folder, less hidden entries and those that `skip` rejects, unless they are `named`. Raises OSError."""
    entries = source_of(folder).list(folder)
    listing = Listing({}, {}, [], {}, all(entry.name.startswith(b".") for entry in entries))
    sidecars: dict[bytes, list[bytes]] = {}
    for entry in entries:
        name = entry.name
        stem, _, suffix = name.lower().rpartition(b".")
        if suffix in (b"xmp", b"json"):
            sidecars.setdefault(name.lower(), []).append(name)
        if (name[:1] == b"." or (skip and skip(name))) and name not in named:
            continue
        try:
            if entry.is_dir(follow_symlinks=False):
                if name not in _HOUSEKEEPING or name in named:
                    listing.folders.append(name)
            elif (stem and suffix in EXTENSIONS) or name in named:
                listing.add_file(name, entry.stat())
            elif entry.is_symlink() and entry.stat() and entry.is_dir():  # stat raises for a link to nothing
                listing.problems[name] = "a link to a folder is not followed: index it by name"
        except OSError as error:
            listing.problems[name] = _why_not(os.path.join(folder, name), error)
    if sidecars:
        listing.add_sidecars(folder, lambda wanted: sorted(sidecars.get(wanted.lower(), ())))
    return listing


def list_files(folder: bytes, names: list[bytes]) -> Listing:
    """The same for named files only, without reading the rest of what may be a huge folder."""
    listing = Listing({}, {}, [], {}, False)
    for name in names:
        key = os.path.join(folder, name)
        try:
            listing.add_file(name, source_of(key).stat(key))
        except OSError as error:
            if not isinstance(error, FileNotFoundError) or is_link(key):
                listing.problems[name] = _why_not(key, error)
    listing.add_sidecars(folder, lambda wanted: sorted({wanted, wanted.replace(b".xmp", b".XMP")}))
    return listing
