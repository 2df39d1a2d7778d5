"""One descriptor's vectors in a FAISS index, searched and read in place from the index's serialised bytes."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.vectors.library import faiss_on

Rows = slice | NDArray[np.intp]
Neighbours = tuple[NDArray[np.float32], NDArray[np.int64]]  # squared distances and rows, nearest first

_WANTED_RECALL = 0.99
_LEAST_CELLS = 24
_KEEP_DECODED = 24 << 20  # bytes
_BLOCK = 1 << 14
_SIGN = np.uint8(128)
_STORAGE = {"int8": "SQ8_direct_signed", "float16": "SQfp16", "float32": "Flat"}


class Vectors(NamedTuple):
    """Vectors (n, d) in a type that keeps their distances exact, with their squared lengths."""

    values: NDArray[Any]
    norms: NDArray[Any]

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Vectors":
        return cls(values, np.vecdot(values, values))

    def distances(self, points: NDArray[Any]) -> NDArray[Any]:
        """Squared Euclidean distances (points, n)."""
        points = points.astype(self.values.dtype, copy=False)
        doubled = -2 * points
        result: NDArray[Any] = (self.values @ doubled[0])[None] if len(points) == 1 else doubled @ self.values.T
        result += self.norms
        result += np.vecdot(points, points)[:, None]
        return result if result.dtype == np.float32 else np.abs(result.round(12))


def unpadded(distances: NDArray[np.float32], rows: NDArray[np.int64]) -> Neighbours:
    return (distances, rows) if rows[-1] >= 0 else (distances[rows >= 0], rows[rows >= 0])


class VectorIndex:
    """`data` is the serialised index, and `offsets` where each row's vector lies in it."""

    def __init__(self, data: NDArray[np.uint8], offsets: NDArray[Any], dtype: np.dtype[Any], dimensions: int) -> None:
        self._data, self._offsets, self._dtype, self._dimensions = data, offsets, dtype, dimensions
        # Sums of products of bytes are exact in float32; other types need float64 for scores that never waver.
        self.exact_distances = dtype == np.int8
        self._arithmetic = np.dtype(np.float32 if self.exact_distances else np.float64)

    @cached_property
    def _index(self) -> Any:
        return _view(self._data)

    @cached_property
    def approximate(self) -> bool:
        return hasattr(self._index, "nlist")

    @cached_property
    def _runs(self) -> NDArray[np.void]:
        """Every run of bytes as long as a vector, so that an offset picks a row."""
        width = self._dimensions * self._dtype.itemsize
        return np.ndarray(len(self._data) - width + 1, f"V{width}", self._data, 0, (1,))

    def _codes(self, rows: Rows) -> NDArray[np.uint8]:
        return np.asarray(self._runs[self._offsets[rows]].view(np.uint8).reshape(-1, self._runs.itemsize))

    def stored(self, rows: Rows) -> NDArray[Any]:
        codes = self._codes(rows)
        if self._dtype.kind == "i":
            codes ^= _SIGN  # FAISS stores a signed byte plus 128
        return codes.view(self._dtype)

    def take(self, rows: Rows) -> NDArray[Any]:
        return self.stored(rows).astype(self._arithmetic)

    @cached_property
    def _whole(self) -> Vectors:
        return Vectors.of(self.take(slice(None)))

    def read(self, rows: Rows) -> Vectors:
        """Read-only. A small index is kept decoded once it has been scanned."""
        size = len(self._offsets) * self._dimensions * self._arithmetic.itemsize
        if isinstance(rows, slice) and size <= _KEEP_DECODED:
            return Vectors(self._whole.values[rows], self._whole.norms[rows])
        return Vectors.of(self.take(rows))

    @cached_property
    def centres(self) -> Vectors:
        """Of the cells, if the index is approximate. In the vectors' own type, so that no distance is negative."""
        centres = self._index.quantizer.reconstruct_n()
        return Vectors.of((centres.round() if self.exact_distances else centres).astype(self._arithmetic))

    def nearest(
        self,
        queries: NDArray[Any],
        count: int,
        allowed: NDArray[np.uint8] | None = None,
        effort: float = 1,
        threads: int = 1,
    ) -> Neighbours:
        """For each query, padded with row -1. `allowed` is a bitmap; `effort` multiplies the cells read."""
        faiss, index = faiss_on(threads), self._index
        parameters = None
        if allowed is not None or (effort != 1 and self.approximate):
            selector = None if allowed is None else faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
            if self.approximate:
                parameters = faiss.SearchParametersIVF(
                    sel=selector, nprobe=max(1, math.ceil(min(index.nlist, index.nprobe * effort)))
                )
            else:
                parameters = faiss.SearchParameters(sel=selector)
        return index.search(queries.astype(np.float32, copy=False), count, params=parameters)  # type: ignore[no-any-return]

    def nearest_among(self, query: NDArray[Any], count: int, rows: NDArray[np.intp]) -> Neighbours:
        """The exact nearest of some rows: quicker than a search that must pass over all the others."""
        faiss = faiss_on()
        flat = faiss.index_factory(self._dimensions, _STORAGE[self._dtype.name])
        found = []
        for start in range(0, len(rows), 4096):
            flat.reset()
            flat.add_sa_codes(self._codes(rows[start : start + 4096]))
            distances, positions = flat.search(query[None].astype(np.float32), min(count, flat.ntotal))
            found.append((distances[0], rows[start + positions[0]]))
        distances, nearest = map(np.concatenate, zip(*found, strict=True))
        order = distances.argsort()[:count]
        return distances[order], nearest[order]


def _view(data: NDArray[np.uint8]) -> Any:
    faiss = faiss_on()
    index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(data), data.size), faiss.IO_FLAG_MMAP_IFC)
    index.referenced_objects = [data]
    return index


def build(vectors: NDArray[Any], threads: int, split: bool) -> dict[str, NDArray[Any]]:
    """The "index" and "offsets" of a VectorIndex for int8, float16 or float32 vectors (n, d).

    If it is `split` into cells, also each row's cell ("cells").
    """
    faiss = faiss_on(threads)
    count, dimensions = vectors.shape
    width = dimensions * vectors.itemsize
    storage = _STORAGE[vectors.dtype.name]
    index = faiss.index_factory(dimensions, f"IVF{round(2 * math.sqrt(count))},{storage}" if split else storage)
    if split:
        index.by_residual, index.cp.niter, index.cp.min_points_per_centroid = False, 8, 1
        index.train(_sample(vectors, 40 * index.nlist))
    for start in range(0, count, _BLOCK):
        index.add(vectors[start : start + _BLOCK].astype(np.float32))
    if split:
        _tune(index, _sample(vectors, 200))
    data: NDArray[np.uint8] = faiss.serialize_index(index)
    offsets = np.empty(count, np.uint32 if len(data) < 1 << 32 else np.uint64)
    if not split:  # the vectors end the file
        offsets[:] = len(data) - width * np.arange(count, 0, -1)
        return {"index": data, "offsets": offsets}
    index, cells = _view(data), np.empty(count, np.uint16)
    for cell in range(index.nlist):
        if size := index.invlists.list_size(cell):
            rows = faiss.rev_swig_ptr(index.invlists.get_ids(cell), size)
            offsets[rows] = int(index.invlists.get_codes(cell)) - data.ctypes.data + width * np.arange(size)
            cells[rows] = cell
    return {"index": data, "offsets": offsets, "cells": cells}


def _sample(vectors: NDArray[Any], count: int) -> NDArray[np.float32]:
    rows = np.random.default_rng(count).choice(len(vectors), min(count, len(vectors)), replace=False)
    return vectors[np.sort(rows)].astype(np.float32)


def _tune(index: Any, queries: NDArray[np.float32]) -> None:
    """Read the fewest cells that find nearly all of the true twenty nearest, counting ties as found."""
    index.nprobe = index.nlist
    furthest = index.search(queries, 21)[0][:, -1:]
    index.nprobe = min(index.nlist, _LEAST_CELLS)
    while index.nprobe < index.nlist and (index.search(queries, 21)[0][:, 1:] <= furthest).mean() < _WANTED_RECALL:
        index.nprobe = min(index.nlist, math.ceil(index.nprobe * 1.25))
