"""Records and descriptors' features as bytes."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.store.records import Content, File, Record, State

# digest, size, modified, stamp, width, height, taken, state, and the length of the path
_HEADER = struct.Struct("<16sQqQIIqBH")
UNDATED = -(1 << 63)
_STATES = tuple(State)


def encode(record: Record) -> bytes:
    (path, *status), (digest, width, height, taken) = record.file, record.content
    header = _HEADER.pack(digest, *status, width, height, UNDATED if taken is None else taken, record.state, len(path))
    return header + path


def decode(id: int, value: bytes) -> Record:
    digest, size, modified, stamp, width, height, taken, state, path_length = _HEADER.unpack_from(value)
    path_end = _HEADER.size + path_length
    content = Content(digest, width, height, None if taken == UNDATED else taken)
    return Record(id, File(value[_HEADER.size : path_end], size, modified, stamp), content, _STATES[state])


class FeatureSpec(NamedTuple):
    """What the store says of a descriptor. It is enough to read the features without the code that made them."""

    fingerprint: str  # features with two fingerprints are never compared
    type: str  # NumPy's name for it
    shape: Sequence[int]
    sparse: bool = False  # stored as a bit for each byte, and then the bytes that are not zero
    length: float | None = None  # of every photo's features, if they are vectors on a sphere

    def encode(self, features: NDArray[Any]) -> list[bytes]:
        """The bytes of each photo's features."""
        rows = np.ascontiguousarray(features, self.type).reshape(len(features), -1).view(np.uint8)
        if not self.sparse:
            return [row.tobytes() for row in rows]
        masks = np.packbits(rows, axis=1)
        return [mask.tobytes() + row.tobytes().replace(b"\0", b"") for mask, row in zip(masks, rows, strict=True)]

    def decode(self, values: Sequence[bytes]) -> NDArray[Any]:
        """The features (photos, *shape). Raises ValueError if the bytes do not fit."""
        if not self.sparse:
            return np.frombuffer(b"".join(values), self.type).reshape(len(values), *self.shape)
        size = np.dtype((self.type, tuple(self.shape))).itemsize
        mask_size = (size + 7) // 8
        masks = np.frombuffer(b"".join([value[:mask_size] for value in values]), np.uint8)
        rows = np.unpackbits(masks.reshape(len(values), mask_size), axis=1, count=size)
        rows[rows.astype(bool)] = np.frombuffer(b"".join([value[mask_size:] for value in values]), np.uint8)
        return rows.view(self.type).reshape(len(values), *self.shape)
