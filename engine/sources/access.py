"""Reaches any key through the source that claims it."""

import contextlib
import io
from stat import S_ISDIR, S_ISLNK
from typing import BinaryIO

from xxhash import xxh3_128, xxh3_128_digest

from pixhound.sources.base import Source, Status
from pixhound.sources.local import LocalFiles

SOURCES: list[Source] = [LocalFiles()]  # the first that claims a key serves it
READ_AT_ONCE = 32 << 20


def source_of(key: bytes) -> Source:
    for source in SOURCES:
        if source.claims(key):
            return source
    raise OSError(0, "pixhound cannot read this kind of URL")


def status_of(key: bytes, follow_links: bool = True) -> Status | None:
    """None if it is missing or out of reach."""
    try:
        return source_of(key).stat(key, follow_links)
    except OSError:
        return None


def exists(key: bytes) -> bool:
    """True even for a link to nothing."""
    return status_of(key, follow_links=False) is not None


def is_folder(key: bytes) -> bool:
    return (status := status_of(key)) is not None and S_ISDIR(status.st_mode)


def is_link(key: bytes) -> bool:
    return (status := status_of(key, follow_links=False)) is not None and S_ISLNK(status.st_mode)


def open_file(key: bytes) -> tuple[BinaryIO, Status]:
    """A file's bytes, in memory unless it is huge. Raises OSError."""
    file, status = source_of(key).open(key)
    if status.st_size > READ_AT_ONCE:
        return file, status
    with file:
        return io.BytesIO(file.read(status.st_size)), status


def expect(key: bytes) -> None:
    """Let its source start fetching a file that will soon be read. What is wrong with it is for the reading to say."""
    with contextlib.suppress(OSError):
        source_of(key).expect(key, READ_AT_ONCE)


def digest_of(file: BinaryIO) -> bytes:
    """The hash by which a file's bytes are recognised under any name."""
    if hasattr(file, "getvalue"):
        return xxh3_128_digest(file.getvalue())
    digest = xxh3_128()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.digest()


def digest_at(key: bytes) -> bytes:
    """Raises OSError."""
    with open_file(key)[0] as file:
        return digest_of(file)
