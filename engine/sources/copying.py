"""Copies photos out of their sources."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pixhound.common.text import printable
from pixhound.errors import PixhoundError
from pixhound.sources.access import digest_at, digest_of, open_file, status_of


def _names(name: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(name)
    return (f"{stem} ({number}){suffix}" if number > 1 else name for number in count(1))


def _copy(file: BinaryIO, size: int, modified: int, targets: Iterator[Path]) -> Path:
    digest = digest_of(file)
    while True:
        try:
            copy = (target := next(targets)).open("xb")
        except FileExistsError:
            with contextlib.suppress(OSError):
                if (
                    (status := status_of(bytes(target)))
                    and status.st_size == size
                    and digest_at(bytes(target)) == digest
                ):
                    return target
            continue
        try:
            with copy:
                file.seek(0)
                shutil.copyfileobj(file, copy)
        except BaseException:
            target.unlink()
            raise
        with contextlib.suppress(OSError):  # some drives keep no times
            os.utime(target, ns=(modified, modified))
        return target


def copy_into(keys: list[bytes], folder: Path) -> tuple[list[Path], list[tuple[bytes, str]]]:
    """The copies, and the keys that could not be read, with their causes."""
    copies, failures = [], []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for key in keys:
            try:
                file, status = open_file(key)
            except OSError as error:
                failures.append((key, str(error.strerror)))
                continue
            with file:
                targets = (folder / name for name in _names(os.fsdecode(os.path.basename(key))))
                copies.append(_copy(file, status.st_size, status.st_mtime_ns, targets))
    except OSError as error:
        raise PixhoundError(f"cannot copy into {printable(folder)}: {error.strerror}") from None
    return copies, failures
