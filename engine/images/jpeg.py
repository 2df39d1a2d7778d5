"""A JPEG's header."""

from collections.abc import Iterator
from typing import BinaryIO

START_OF_SCAN = 0xDA
_WITHOUT_LENGTH = {0x00, 0x01, *range(0xD0, 0xDA)}
_MOST_STEPS = 100_000  # markers and stray bytes


def segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each marker's code and data, from the file's position up to the first scan, after which it leaves the file."""
    previous = b""
    for _ in range(_MOST_STEPS):
        if not (byte := file.read(1)):
            return
        if previous == b"\xff" and byte != b"\xff" and (code := byte[0]) not in _WITHOUT_LENGTH:
            yield code, file.read(max(0, int.from_bytes(file.read(2)) - 2))
            if code == START_OF_SCAN:
                return
        previous = byte
