"""A file's bytes, and the digest by which they are recognised under any name."""

import io
import os
import stat
from typing import BinaryIO

from xxhash import xxh3_128, xxh3_128_digest

READ_AT_ONCE = 32 << 20


def open_file(path: bytes) -> tuple[BinaryIO, os.stat_result]:
    """A regular file's bytes, in memory unless it is huge. Never blocks on a pipe. Raises OSError."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        if status.st_size > READ_AT_ONCE:
            return open(os.dup(descriptor), "rb"), status
        data = os.read(descriptor, status.st_size)
        while len(data) < status.st_size and (more := os.read(descriptor, status.st_size)):
            data += more
        return io.BytesIO(data), status
    finally:
        os.close(descriptor)


def digest_of(file: BinaryIO) -> bytes:
    if hasattr(file, "getvalue"):
        return xxh3_128_digest(file.getvalue())
    digest = xxh3_128()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.digest()


def digest_at(path: bytes) -> bytes:
    """Raises OSError."""
    with open_file(path)[0] as file:
        return digest_of(file)
