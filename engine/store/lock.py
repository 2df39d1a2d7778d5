"""Locks between processes."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pixhound.common.text import printable
from pixhound.errors import BusyError
from pixhound.store.faults import reporting

LOCK_FILE = "indexer.lock"
PATIENCE = 3.0  # seconds


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.contextmanager
def indexer_lock(folder: Path, patience: float = PATIENCE) -> Iterator[None]:
    """Held by whoever changes photo records or segments. Tags and searches do not need it."""
    with reporting(folder):
        descriptor = os.open(folder / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o644)
    try:
        deadline = time.monotonic() + patience
        while not _take(descriptor):
            if time.monotonic() >= deadline:
                raise BusyError(f"another run is indexing into {printable(folder)}: try again when it ends")
            time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def files_lock(folder: Path, exclusive: bool) -> Iterator[None]:
    """Keeps the store's two files from being opened while they are being replaced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)
