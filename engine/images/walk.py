"""Lists one folder's photos, with a stamp for each that changes when the photo or its sidecar does."""

import errno
import os
import stat
import struct
from collections.abc import Callable, Container
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from pixhound.images.formats import EXTENSIONS

# Folders that NAS boxes and Windows fill with thumbnails and deleted files.
_HOUSEKEEPING = frozenset([b"@eaDir", b"@Recycle", b"#recycle", b"#snapshot", b"$RECYCLE.BIN", b"lost+found"])
# The change time is there because photo managers can rewrite keywords and keep both size and modification time.
_pack = struct.Struct("<qqq").pack
_LOW_64 = (1 << 63) - 1


class Listing(NamedTuple):
    stamps: dict[bytes, int]  # by file name
    sidecars: dict[bytes, list[bytes]]  # sidecar names, by photo name
    folders: list[bytes]
    problems: dict[bytes, str]  # by name; an indexed photo with one of these names may still exist
    empty: bool  # but for hidden entries


def _state(status: os.stat_result) -> bytes:
    return _pack(status.st_size, status.st_mtime_ns & _LOW_64, status.st_ctime_ns & _LOW_64)


def _add_sidecars(listing: Listing, folder: bytes, name: bytes, find: Callable[[bytes], list[bytes]]) -> None:
    """digiKam and darktable write `a.jpg.xmp`; Lightroom writes `a.xmp`."""
    for sidecar in find(name) + find(name.rpartition(b".")[0]):
        try:
            state = _state(os.stat(os.path.join(folder, sidecar)))
        except OSError:
            continue
        listing.sidecars.setdefault(name, []).append(sidecar)
        listing.stamps[name] = xxh3_64_intdigest(state, listing.stamps[name])


def _why_not(path: bytes, error: OSError) -> str:
    if error.errno == errno.ELOOP:
        return "a loop of links"
    return "a link to nothing" if error.errno == errno.ENOENT and os.path.islink(path) else str(error.strerror)


def list_folder(folder: bytes, skip: Callable[[bytes], bool] | None, named: Container[bytes] = ()) -> Listing:
    """List a folder, less hidden entries and those that `skip` rejects, unless they are `named`. Raises OSError."""
    with os.scandir(folder) as scan:
        entries = list(scan)
    listing = Listing({}, {}, [], {}, all(entry.name.startswith(b".") for entry in entries))
    stamps = listing.stamps
    sidecars: dict[bytes, list[bytes]] = {}
    for entry in entries:
        name = entry.name
        stem, _, extension = name.rpartition(b".")
        extension = extension.lower()
        if extension == b"xmp":
            sidecars.setdefault(stem.lower(), []).append(name)
        if (name[0] == 46 or (skip and skip(name))) and name not in named:  # 46 is "."
            continue
        try:
            if entry.is_dir(follow_symlinks=False):
                if name not in _HOUSEKEEPING or name in named:
                    listing.folders.append(name)
            elif (stem and extension in EXTENSIONS) or name in named:
                status = entry.stat()
                if stat.S_ISREG(status.st_mode):
                    stamps[name] = xxh3_64_intdigest(name + _state(status))
                else:
                    listing.problems[name] = "not a regular file"
            elif entry.is_symlink() and stat.S_ISDIR(entry.stat().st_mode):
                listing.problems[name] = "a link to a folder is not followed: index it by name"
        except OSError as error:
            listing.problems[name] = _why_not(entry.path, error)
    if sidecars:
        for name in stamps:
            _add_sidecars(listing, folder, name, lambda stem: sorted(sidecars.get(stem.lower(), ())))
    return listing


def list_files(folder: bytes, names: list[bytes]) -> Listing:
    """The same for named files only, without reading the rest of what may be a huge folder."""
    listing = Listing({}, {}, [], {}, False)
    for name in names:
        path = os.path.join(folder, name)
        try:
            status = os.stat(path)
        except OSError as error:
            if error.errno != errno.ENOENT or os.path.islink(path):
                listing.problems[name] = _why_not(path, error)
            continue
        if stat.S_ISREG(status.st_mode):
            listing.stamps[name] = xxh3_64_intdigest(name + _state(status))
            _add_sidecars(listing, folder, name, lambda stem: [stem + b".XMP", stem + b".xmp"])
        else:
            listing.problems[name] = "not a regular file"
    return listing
