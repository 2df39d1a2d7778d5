"""Failures of LMDB or the disk, each as one clear line."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import lmdb

from pixhound.common.text import printable
from pixhound.errors import StoreError
from pixhound.store.transaction import DATA

_DAMAGE = (lmdb.InvalidError, lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.VersionMismatchError)
_SHORT_WRITE = ("Input/output error", "No space left on device", "File too large")  # in LMDB's words


def damaged(folder: Path, cause: str) -> StoreError:
    return StoreError(f"the index in {printable(folder)} is damaged ({cause}): restore {DATA} from a backup")


def explain(folder: Path, error: Exception) -> StoreError:
    cause = error.strerror if isinstance(error, OSError) else str(error).rpartition(": ")[2]
    if isinstance(error, _DAMAGE):
        return damaged(folder, str(cause))
    if cause in _SHORT_WRITE:
        cause = f"{cause} (is the disk full?); everything committed so far is safe"
    return StoreError(f"cannot use the index in {printable(folder)}: {cause}")


@contextlib.contextmanager
def reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except (lmdb.Error, OSError) as error:
        raise explain(folder, error) from error
