"""What a source of photos must do. It answers in the terms of `os.scandir` and `os.stat`, and raises OSError."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import DirEntry, stat_result
from stat import S_ISDIR
from typing import BinaryIO, NamedTuple


class Item(NamedTuple):
    """A file or folder, for a source that has no `os.DirEntry` or `os.stat_result` to give. It stands in for both."""

    name: bytes
    st_mode: int  # stat.S_IFREG or stat.S_IFDIR
    st_size: int = 0
    st_mtime_ns: int = 0
    st_ctime_ns: int = 0  # any number that changes when the content does
    st_ino: int = 0
    st_dev: int = 0

    def stat(self) -> "Item":
        return self

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return S_ISDIR(self.st_mode)

    def is_symlink(self) -> bool:
        return False


Status = stat_result | Item


class Source(ABC):
    """A place where photos are kept. A key names a file or folder there: an absolute path or a URL, as bytes."""

    @abstractmethod
    def claims(self, key: bytes) -> bool:
        """Whether the key is one of this source's. It must not read anything to find out."""

    @abstractmethod
    def list(self, folder: bytes) -> Sequence[DirEntry[bytes] | Item]:
        """Everything directly in a folder."""

    @abstractmethod
    def stat(self, key: bytes, follow_links: bool = True) -> Status:
        """Raises FileNotFoundError only if it is sure that nothing is there."""

    @abstractmethod
    def open(self, key: bytes) -> tuple[BinaryIO, Status]:
        """A seekable file, and the status of the very bytes that it gives."""

    def expect(self, key: bytes, size: int) -> None:  # noqa: B027
        """This much of a file will soon be read, so a slow source may start on it while other files are decoded."""

    def resolve(self, key: bytes) -> bytes:
        """The key with any links followed."""
        return key
