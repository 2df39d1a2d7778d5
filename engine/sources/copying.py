"""Copies photos out of their sources."""

import contextlib
import os
import shutil
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pixhound.common.text import printable
from pixhound.errors import PixhoundError
from pixhound.sources.access import digest_at, digest_of, open_file


class _Namesakes:
    """The files in the folder that have one name, with or without a number."""

    def __init__(self, folder: Path, name: str) -> None:
        stem, suffix = os.path.splitext(name)
        self._untried = (folder / (f"{stem} ({number}){suffix}" if number > 1 else name) for number in count(1))
        self._by_content: dict[bytes, Path] = {}

    def copy(self, file: BinaryIO, modified: int) -> Path:
        digest = digest_of(file)
        while digest not in self._by_content:
            try:
                _write_new(target := next(self._untried), file, modified)
                self._by_content[digest] = target
            except FileExistsError:
                with contextlib.suppress(OSError):
                    self._by_content.setdefault(digest_at(bytes(target)), target)
        return self._by_content[digest]


def _write_new(target: Path, file: BinaryIO, modified: int) -> None:
    copy = target.open("xb")
    try:
        with copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
    except BaseException:
        target.unlink()
        raise
    with contextlib.suppress(OSError):  # some drives keep no times
        os.utime(target, ns=(modified, modified))


def copy_into(keys: list[bytes], folder: Path) -> tuple[list[Path], list[tuple[bytes, str]]]:
    """The copies, and the keys that could not be read, with their causes."""
    copies, failures, namesakes = [], [], cache(partial(_Namesakes, folder))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for key in keys:
            try:
                file, status = open_file(key)
            except OSError as error:
                failures.append((key, str(error.strerror)))
                continue
            with file:
                copies.append(namesakes(os.fsdecode(os.path.basename(key))).copy(file, status.st_mtime_ns))
    except OSError as error:
        raise PixhoundError(f"cannot copy into {printable(folder)}: {error.strerror}") from None
    return copies, failures
