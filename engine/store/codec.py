"""A photo record as bytes: a fixed header, the path, embedded keywords, then the features with zeros left out."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pixhound.records import Content, File, Record, State

# digest, size, modified, stamp, width, height, taken, codebook, state, and the lengths of path, keywords, features
_HEADER = struct.Struct("<16sQqQIIqHBHIH")
_UNDATED = -(1 << 63)
# The last bytes of the features, the scene vector and the outline, have few zeros and are kept as they are.
_DENSE = 384


def encode(record: Record) -> bytes:
    file, content = record.file, record.content
    keywords = "\0".join(content.keywords).encode()
    sparse, dense = content.features[:-_DENSE], content.features[-_DENSE:]
    header = _HEADER.pack(
        content.digest,
        file.size,
        file.modified,
        file.stamp,
        content.width,
        content.height,
        _UNDATED if content.taken is None else content.taken,
        content.codebook,
        record.state,
        len(file.path),
        len(keywords),
        len(sparse),
    )
    mask = np.packbits(np.frombuffer(sparse, np.uint8))
    return b"".join([header, file.path, keywords, mask.data, sparse.replace(b"\0", b""), dense])


def _without_features(id: int, value: bytes) -> tuple[Record, int, int]:
    digest, size, modified, stamp, width, height, taken, codebook, state, path, keywords, length = _HEADER.unpack_from(
        value
    )
    path += _HEADER.size
    end = path + keywords
    embedded = tuple(value[path:end].decode().split("\0")) if keywords else ()
    content = Content(digest, width, height, None if taken == _UNDATED else taken, embedded, codebook, b"")
    return Record(id, File(value[_HEADER.size : path], size, modified, stamp), content, State(state)), end, length


def _expand(packed: Sequence[bytes], length: int) -> NDArray[np.uint8]:
    """The sparse bytes (n, length) of records' features."""
    mask = (length + 7) // 8
    bits = np.frombuffer(b"".join([row[:mask] for row in packed]), np.uint8).reshape(len(packed), mask)
    sparse = np.unpackbits(bits, axis=1, count=length)
    sparse[sparse.astype(bool)] = np.frombuffer(b"".join([row[mask:-_DENSE] for row in packed]), np.uint8)
    return sparse


def decode(id: int, value: bytes, features: bool = True) -> Record:
    record, start, length = _without_features(id, value)
    if not features:
        return record
    expanded = _expand([value[start:]], length).tobytes() + value[start:][-_DENSE:]
    return Record(id, record.file, Content(*record.content[:-1], expanded), record.state)


def decode_many(items: Sequence[tuple[int, bytes]], length: int) -> tuple[list[Record], NDArray[np.uint8]]:
    """The live records among `items`, with their features (n, length) apart."""
    records, packed = [], []
    for id, value in items:
        record, start, _ = _without_features(id, value)
        if not record.retired:
            records.append(record)
            packed.append(value[start:])
    dense = np.frombuffer(b"".join([row[-_DENSE:] for row in packed]), np.uint8).reshape(len(packed), _DENSE)
    return records, np.concatenate([_expand(packed, length - _DENSE), dense], axis=1)


def is_whole(value: bytes, length: int) -> bool:
    """Whether a record's features would expand to `length` bytes, without expanding them."""
    *_, path, keywords, sparse = _HEADER.unpack_from(value)
    mask = value[(start := _HEADER.size + path + keywords) : start + (sparse + 7) // 8]
    return (sparse + _DENSE, start + len(mask) + int.from_bytes(mask).bit_count() + _DENSE) == (length, len(value))
