"""A baseline JPEG at an eighth of its size, several times as fast as libjpeg draws it.

At that size a pixel is the mean of one block. Whatever is not fully understood here is left to Pillow.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixhound.images import jpeg
from pixhound.kernels import jpeg as kernels

_BASELINE, _HUFFMAN, _QUANTISATION, _RESTART, _ADOBE, _COMMENT = (0xC0, 0xC1), 0xC4, 0xDB, 0xDD, 0xEE, 0xFE
_LARGEST_SCAN, _MOST_BLOCKS = 128 << 20, 6_000_000
_CODES = 16 + 256  # a Huffman table's counts and symbols
_STRETCHES, _OVERLAP = kernels.LANES, 8 * 4000  # bits


class _UnusualError(Exception):
    pass


def _require(condition: Any) -> None:
    if not condition:
        raise _UnusualError


class _Component(NamedTuple):
    across: int  # blocks in each unit
    down: int
    step: int  # of its means
    codes: bytes  # its AC table, then its DC table


class _Frame(NamedTuple):
    width: int
    height: int
    components: list[_Component]
    interval: int  # units between restarts, or 0


class Plane(NamedTuple):
    """One of Y, Cb and Cr, and the part of it that the picture covers."""

    image: Image.Image
    box: tuple[float, float, float, float]


def _huffman_tables(data: bytes) -> Iterator[tuple[int, bytes]]:
    while data:
        end = 17 + sum(data[1:17])
        _require(end <= min(len(data), 1 + _CODES))
        yield data[0], data[1:end].ljust(_CODES, b"\0")
        data = data[end:]


def _first_steps(data: bytes) -> Iterator[tuple[int, int]]:
    while data:
        size = 1 + (data[0] >> 4)
        _require(size <= 2 and len(data) > 64 * size)
        yield data[0] & 15, int.from_bytes(data[1 : 1 + size])
        data = data[1 + 64 * size :]


def _read_frame(file: BinaryIO) -> _Frame:
    """Leaves the file at the first byte of its scan."""
    frame, scan, interval, codes, steps = b"", b"", 0, dict[int, bytes](), dict[int, int]()
    for code, data in jpeg.segments(file):
        if code in _BASELINE and not frame:
            frame = data
        elif code == _HUFFMAN:
            codes.update(_huffman_tables(data))
        elif code == _QUANTISATION:
            steps.update(_first_steps(data))
        elif code == _RESTART and len(data) == 2:
            interval = int.from_bytes(data)
        elif code == jpeg.START_OF_SCAN:
            scan = data
        else:  # Adobe's segment can say that the colours are not YCbCr
            _require((0xE0 <= code <= 0xEF or code == _COMMENT) and not (code == _ADOBE and data[11:12] != b"\1"))
    count = scan[0] if scan else 0
    _require(count in (1, 3) and len(frame) == 6 + 3 * count and (frame[0], frame[5]) == (8, count))
    names = frame[6::3]
    _require(
        scan[1:-3:2] == names and len(set(names)) == count and names != b"RGB" and scan[1 + 2 * count :] == b"\0?\0"
    )
    components = []
    for sampling, table, chosen in zip(frame[7::3], frame[8::3], scan[2:-3:2], strict=True):
        across, down, ac, dc = sampling >> 4, sampling & 15, 0x10 | chosen & 15, chosen >> 4
        _require(0 < across <= 4 and 0 < down <= 4 and table in steps and dc < 4 and ac in codes and dc in codes)
        components.append(_Component(*((across, down) if count > 1 else (1, 1)), steps[table], codes[ac] + codes[dc]))
    luma = components[0]
    _require(all(luma.across % each.across == luma.down % each.down == 0 for each in components))
    _require(sum(each.across * each.down for each in components) <= 10)
    return _Frame(int.from_bytes(frame[3:5]), int.from_bytes(frame[1:3]), components, interval)


class _Scan:
    """Finds the bit at which each block starts."""

    def __init__(self, data: NDArray[np.uint8], components: list[_Component]) -> None:
        distinct = list(dict.fromkeys(each.codes for each in components))
        self.data, self.numbers = data, [distinct.index(each.codes) for each in components]
        self.codes = np.frombuffer(b"".join(distinct), np.uint8).reshape(-1, 2, _CODES)
        self.tables = kernels.tables(self.codes)
        _require(len(self.tables))
        unit = np.repeat(self.numbers, [each.across * each.down for each in components])
        self._pattern = (kernels.ENTRIES_EACH * unit[: None if len(distinct) > 1 else 1]).astype(np.uint16)

    def _walk(self, firsts: Any, lasts: Any, blocks: Any) -> tuple[Any, Any, Any]:
        """For each stretch of bits: the starts of up to some `blocks`, their faults, and how many it has finished."""
        patterns = math.ceil((np.max(blocks) + kernels.BURST + 1) / len(self._pattern))
        room = patterns * len(self._pattern)
        _require(len(firsts) * room <= 5 * _MOST_BLOCKS)
        kinds = np.frombuffer(self._pattern.tobytes() * (len(firsts) * patterns + kernels.BURST + 1), np.uint16)
        starts, faults = np.empty(len(kinds), np.uint32), np.zeros(len(kinds), np.uint8)
        offsets = room * np.arange(len(firsts))
        stretches = np.column_stack([firsts, lasts, offsets, offsets + blocks])
        kernels.walk(self.data, self.tables, self.codes, kinds, stretches, starts, faults)
        used = len(firsts) * room
        return starts[:used].reshape(-1, room), faults[:used].reshape(-1, room), stretches[:, 3] - offsets

    def by_intervals(self, edges: NDArray[np.int64], each: int, total: int) -> NDArray[np.uint32]:
        blocks = np.minimum(each, total - each * np.arange(len(edges) - 1))
        starts, faults, finished = self._walk(edges[:-1], edges[1:], blocks)
        _require((finished >= blocks).all() and (starts[np.arange(len(blocks)), blocks] <= edges[1:]).all())
        _require(not faults[:, : blocks[0]].ravel()[:total].any())
        return np.asarray(starts[:, : blocks[0]].ravel()[:total])

    def by_guessing(self, end: int, total: int) -> NDArray[np.uint32] | None:
        """Without restarts, a stretch starts at any bit. It reads nonsense at first, but soon falls into step.

        It is right from the block at which the stretch before it arrives. None if the two never meet.
        """
        edges = np.linspace(0, end, _STRETCHES + 1).astype(np.int64)
        starts, faults, finished = self._walk(edges[:-1], np.minimum(edges[1:] + _OVERLAP, end), total)
        spans, first = [], 0
        for own, following in pairwise(range(_STRETCHES)):
            last, theirs = finished[own], starts[following, : finished[following] + 1]
            same = int(theirs.searchsorted(starts[own, last]))
            if (
                last < first
                or same == len(theirs)
                or theirs[same] != starts[own, last]
                or (last - same) % len(self._pattern)
            ):
                return None
            spans.append((own, slice(first, last)))
            first = same
        last = first + total - sum(span.stop - span.start for _, span in spans)
        spans.append((_STRETCHES - 1, slice(first, last)))
        if not first <= last <= finished[-1] or starts[-1, last] > end or any(faults[span].any() for span in spans):
            return None
        return np.concatenate([starts[span] for span in spans])


def planes(file: BinaryIO) -> list[Plane] | None:
    """None if the file is not a whole baseline JPEG in grey or YCbCr, with one scan."""
    try:
        return list(_planes(file))
    except _UnusualError:
        return None


def _planes(file: BinaryIO) -> Iterator[Plane]:
    file.seek(0)
    width, height, components, interval = _read_frame(file)
    luma, sizes = components[0], [each.across * each.down for each in components]
    rows, columns = math.ceil(height / 8 / luma.down), math.ceil(width / 8 / luma.across)
    total, interval = rows * columns * sum(sizes), interval or rows * columns
    _require(0 < total <= _MOST_BLOCKS)
    in_memory = getattr(file, "getvalue", None)
    stuffed = np.frombuffer(in_memory() if in_memory else file.read(_LARGEST_SCAN), np.uint8)
    stuffed = stuffed[file.tell() if in_memory else 0 :][:_LARGEST_SCAN]
    _require(total <= 4 * len(stuffed))  # a block takes at least two bits
    data, edges = kernels.unstuff(stuffed, stretches := math.ceil(rows * columns / interval))
    _require(len(edges) == stretches + 1)
    scan = _Scan(data, components)
    starts = scan.by_guessing(edges[1], total) if stretches == 1 and edges[1] > 2 * _STRETCHES * _OVERLAP else None
    starts = scan.by_intervals(edges, interval * sum(sizes), total) if starts is None else starts
    for (across, down, step, _), number, last, size in zip(
        components, scan.numbers, np.cumsum(sizes), sizes, strict=True
    ):
        means = kernels.means(
            data, scan.tables, scan.codes, starts.reshape(-1, sum(sizes)), last - size, last, number, step, interval
        )
        _require(len(means))
        grid = means.view(f"V{across}").reshape(rows, columns, down).swapaxes(1, 2).copy().view(np.uint8)
        box = 0, 0, width / 8 * across / luma.across, height / 8 * down / luma.down
        yield Plane(Image.fromarray(grid.reshape(rows * down, -1)), box)


def reduced(file: BinaryIO, size: tuple[int, int]) -> Image.Image | None:
    """In RGB or grey, resized from an eighth of the picture's size."""
    if (found := planes(file)) is None:
        return None
    resized = [image.resize(size, Image.Resampling.BILINEAR, box, reducing_gap=3) for image, box in found]
    return resized[0] if len(resized) == 1 else Image.merge("YCbCr", resized).convert("RGB")
