"""Files on this machine, or on a share that it has mounted."""

import os
import stat
from collections.abc import Sequence
from typing import BinaryIO

from pixhound.sources.base import Source, Status


class LocalFiles(Source):
    def claims(self, key: bytes) -> bool:
        return key.startswith(b"/") or b"://" not in key

    def list(self, folder: bytes) -> Sequence[os.DirEntry[bytes]]:
        with os.scandir(folder) as entries:
            return list(entries)

    def stat(self, key: bytes, follow_links: bool = True) -> Status:
        return os.stat(key, follow_symlinks=follow_links)

    def open(self, key: bytes) -> tuple[BinaryIO, Status]:
        descriptor = os.open(key, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe would otherwise wait for its writer
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            os.close(descriptor)
            raise OSError(0, "not a regular file")
        return open(descriptor, "rb"), status

    def expect(self, key: bytes, size: int) -> None:
        if hasattr(os, "posix_fadvise"):  # macOS has none
            with self.open(key)[0] as file:
                os.posix_fadvise(file.fileno(), 0, size, os.POSIX_FADV_WILLNEED)

    def resolve(self, key: bytes) -> bytes:
        return os.path.realpath(key)
