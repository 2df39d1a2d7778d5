"""One directory of a TIFF structure, which is what EXIF is.

Pillow's reader takes several times as long, refuses the RAW formats' headers, and keeps a tag's bytes to itself.
"""

import math
import struct
from collections.abc import Container
from typing import Any, BinaryIO

from pixhound.metadata.blocks import LARGEST_BLOCK, decoded

EXIF_DIRECTORY, GPS_DIRECTORY = 0x8769, 0x8825
_MOST_TAGS, _LONGEST_VALUE = 1000, 8192
_BYTES, _TEXTS, _FRACTIONS = (1, 7), (2, 129), (5, 10)
# Each type's code in `struct`. A fraction is two of them.
_CODES = dict(enumerate("BBHIIbBhiifdI", 1)) | {16: "Q", 17: "q", 18: "Q", 129: "B"}
_SIZES = {type: struct.calcsize(f"<{code}") * (1 + (type in _FRACTIONS)) for type, code in _CODES.items()}


class Tags:
    """Raises ValueError if it is damaged. A long value is cut, unless its tag is one of `blocks`."""

    def __init__(self, file: BinaryIO, start: int | None = None, blocks: Container[int] = ()) -> None:
        file.seek(0)
        header = file.read(16)
        # The number after the byte order is not checked, since Olympus and Panasonic have their own.
        if (order := {b"II": "<", b"MM": ">"}.get(header[:2])) is None:
            raise ValueError("its EXIF has no header")
        is_big = header[2:4] in (b"+\0", b"\0+")
        count, offset = (struct.Struct(order + code) for code in ("QQ" if is_big else "HI"))
        entry = struct.Struct(order + ("HHQ8s" if is_big else "HHI4s"))
        self._order, self._tags = order, dict[int, tuple[int, bytes]]()
        try:
            file.seek(offset.unpack_from(header, offset.size)[0] if start is None else start)
            table = file.read(entry.size * min(count.unpack(file.read(count.size))[0], _MOST_TAGS))
            for number, type, length, value in entry.iter_unpack(table):
                if (size := _SIZES.get(type, 0) * length) > offset.size and number not in self._tags:
                    file.seek(offset.unpack(value)[0])
                    value = file.read(min(size, LARGEST_BLOCK + 1 if number in blocks else _LONGEST_VALUE))
                self._tags.setdefault(number, (type, value[:size]))
        except (struct.error, OverflowError):
            raise ValueError("its EXIF is cut short") from None

    def raw(self, number: int) -> bytes:
        return self._tags.get(number, (0, b""))[1]

    def get(self, number: int) -> Any:
        """Bytes, a text, a number or a tuple of numbers; or None."""
        type, data = self._tags.get(number, (0, b""))
        if not data or type in _BYTES:
            return data or None
        if type in _TEXTS:
            return decoded(data.partition(b"\0")[0])
        is_fraction = type in _FRACTIONS
        values = struct.unpack_from(f"{self._order}{len(data) // _SIZES[type] * (1 + is_fraction)}{_CODES[type]}", data)
        if is_fraction:
            values = tuple(
                above / below if below else math.nan for above, below in zip(values[::2], values[1::2], strict=True)
            )
        return values[0] if len(values) == 1 else values or None
