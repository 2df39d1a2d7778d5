"""One descriptor's vectors in a FAISS index, searched and read in place from the index's serialised bytes.

Reading in place relies on how FAISS lays out its codes, so pyproject.toml bounds its version and a test compares the
result with FAISS's own `reconstruct`. That call makes a compound query up to twice as slow.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.vectors.library import faiss_on

Rows = slice | NDArray[np.intp]
Neighbours = tuple[NDArray[np.float32], NDArray[np.int64]]  # squared distances and rows, nearest first

_REACH = 0.7  # how far a cell's nearest few lie below its mean. It is the value with which searches read fewest cells
_KEEP_DECODED = 24 << 20  # bytes, which is about 50,000 scene vectors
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
    """Reads the arrays that `build` made, which are among `arrays` under a name."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], name: str, dtype: np.dtype[Any], dimensions: int) -> None:
        self._data, self._count = arrays[f"{name}.index"], len(arrays["ids"])
        self._dtype, self._dimensions = dtype, dimensions
        self._offsets = arrays.get(f"{name}.offsets")
        self.cells: Any = arrays.get(f"{name}.cells")
        self._radii: Any = arrays.get(f"{name}.radii")
        self.approximate = self.cells is not None
        self.cell_count = 0 if self._radii is None else len(self._radii)
        # Sums of products of bytes are exact in float32; other types need float64 for scores that never waver.
        self.exact_distances = dtype == np.int8
        self._arithmetic = np.dtype(np.float32 if self.exact_distances else np.float64)

    @cached_property
    def _index(self) -> Any:
        return _view(self._data)

    @cached_property
    def _runs(self) -> NDArray[np.void]:
        """Every run of bytes as long as a vector, so that an offset picks a row."""
        width = self._dimensions * self._dtype.itemsize
        return np.ndarray(len(self._data) - width + 1, f"V{width}", self._data, 0, (1,))

    def _codes(self, rows: Rows) -> NDArray[np.uint8]:
        """A copy. In an index without cells, the vectors are in order and end the file."""
        width = self._dimensions * self._dtype.itemsize
        if self._offsets is None:
            codes = self._data[len(self._data) - width * self._count :].reshape(-1, width)
            return codes[rows].copy() if isinstance(rows, slice) else codes.take(rows, axis=0)
        return np.asarray(self._runs[self._offsets[rows]].view(np.uint8).reshape(-1, width))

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
        size = self._count * self._dimensions * self._arithmetic.itemsize
        if isinstance(rows, slice) and size <= _KEEP_DECODED:
            return Vectors(self._whole.values[rows], self._whole.norms[rows])
        return Vectors.of(self.take(rows))

    @cached_property
    def _centroids(self) -> Vectors:
        faiss = faiss_on()
        flat = faiss.downcast_index(self._index.quantizer)
        return Vectors.of(faiss.rev_swig_ptr(flat.get_xb(), flat.ntotal * flat.d).reshape(-1, flat.d))

    @cached_property
    def _small_centroids(self) -> Any:
        """In the vectors' own type, in which they are several times as quick to search."""
        flat, points = _flat(self._dimensions, self._dtype), self._centroids.values
        flat.add(points.round() if self.exact_distances else points)
        return flat

    def nearest_cells(self, point: NDArray[Any], count: int) -> NDArray[np.int64]:
        """By their centroids alone, which does for a point among the vectors."""
        faiss_on()
        return np.asarray(
            self._small_centroids.search(point[None].astype(np.float32), min(count, self.cell_count))[1][0]
        )

    def cell_distances(self, points: NDArray[Any]) -> NDArray[np.float32]:
        """About the squared distances (points, cells) to each cell's nearest few vectors.

        Their mean is that to the centroid plus the squared radius, and they vary in step with both of those lengths.
        """
        to_centroids = np.maximum(self._centroids.distances(points), 0)
        return np.asarray(to_centroids + self._radii * (self._radii - _REACH * np.sqrt(to_centroids)))

    def nearest(
        self, queries: NDArray[Any], count: int, allowed: NDArray[np.uint8] | None = None, threads: int = 1
    ) -> Neighbours:
        """Exactly, for each query, padded with row -1. `allowed` is a bitmap."""
        faiss, index = faiss_on(threads), self._index
        selector = None if allowed is None else faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        if self.approximate:
            parameters = faiss.SearchParametersIVF(sel=selector, nprobe=index.nlist)
        else:
            parameters = selector and faiss.SearchParameters(sel=selector)
        return index.search(queries.astype(np.float32, copy=False), count, params=parameters)  # type: ignore[no-any-return]

    def nearest_in(
        self, cells: NDArray[np.int64], point: NDArray[Any], count: int, allowed: NDArray[np.uint8] | None
    ) -> Neighbours:
        """Among the vectors of some cells."""
        faiss, parameters = faiss_on(), faiss_on().SearchParametersIVF()
        parameters.nprobe = len(cells)
        if allowed is not None:
            parameters.sel = selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))  # noqa: F841
        distances, rows, query = np.empty(count, np.float32), np.empty(count, np.int64), point.astype(np.float32)
        given = np.ascontiguousarray(cells), np.zeros(len(cells), np.float32), distances, rows
        self._index.search_preassigned_c(
            1, faiss.swig_ptr(query), count, *map(faiss.swig_ptr, given), False, parameters
        )
        return unpadded(distances, rows)

    def nearest_among(self, query: NDArray[Any], count: int, rows: NDArray[np.intp]) -> Neighbours:
        """The exact nearest of some rows: quicker than a search that must pass over all the others."""
        flat = _flat(self._dimensions, self._dtype)
        found = [(np.empty(0, np.float32), rows[:0])]
        for start in range(0, len(rows), 4096):
            flat.reset()
            flat.add_sa_codes(self._codes(rows[start : start + 4096]))
            distances, positions = flat.search(query[None].astype(np.float32), min(count, flat.ntotal))
            found.append((distances[0], rows[start + positions[0]]))
        distances, nearest = map(np.concatenate, zip(*found, strict=True))
        order = distances.argsort()[:count]
        return distances[order], nearest[order]


def _flat(dimensions: int, dtype: np.dtype[Any]) -> Any:
    return faiss_on().index_factory(dimensions, _STORAGE[dtype.name])


def _view(data: NDArray[np.uint8]) -> Any:
    faiss = faiss_on()
    index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(data), data.size), faiss.IO_FLAG_MMAP_IFC)
    index.referenced_objects = [data]
    return index


def build(vectors: NDArray[Any], threads: int, split: NDArray[np.intp] | None) -> dict[str, NDArray[Any]]:
    """The serialised "index" of int8, float16 or float32 vectors (n, d).

    If some rows are to be `split` into cells, only those are in the index. "cells" then gives each row's cell, and
    "offsets" where its vector lies. "radii" has each cell's root mean square distance from its centroid.
    """
    faiss = faiss_on(threads)
    count, dimensions = vectors.shape
    width, storage = dimensions * vectors.itemsize, _STORAGE[vectors.dtype.name]
    if split is None:
        index = faiss.index_factory(dimensions, storage)
        for start in range(0, count, _BLOCK):
            index.add(vectors[start : start + _BLOCK].astype(np.float32))
        return {"index": faiss.serialize_index(index)}
    # FAISS's guidelines give a few times the square root of the count for the cells, and 40 vectors to train each.
    index = faiss.index_factory(dimensions, f"IVF{round(2 * math.sqrt(len(split)))},{storage}")
    index.by_residual, index.cp.niter, index.cp.min_points_per_centroid = False, 8, 1
    index.train(_distinct_sample(vectors, split, 40 * index.nlist, index.nlist))
    cells, squares = np.zeros(count, np.uint16), np.zeros(index.nlist)
    for rows in np.split(split, range(_BLOCK, len(split), _BLOCK)):
        distances, own = index.quantizer.search(block := vectors[rows].astype(np.float32), 1)
        index.add_core(len(rows), faiss.swig_ptr(block), faiss.swig_ptr(rows), faiss.swig_ptr(own))
        cells[rows] = own.ravel()
        squares += np.bincount(own.ravel(), distances.ravel().clip(0), index.nlist)
    del vectors  # serialising makes two more copies
    radii = np.sqrt(squares / np.maximum(np.bincount(cells[split], minlength=index.nlist), 1))
    index = _view(data := faiss.serialize_index(index))
    offsets = np.empty(count, np.min_scalar_type(len(data)))
    for cell in range(index.nlist):
        if size := index.invlists.list_size(cell):
            rows = faiss.rev_swig_ptr(index.invlists.get_ids(cell), size)
            offsets[rows] = int(index.invlists.get_codes(cell)) - data.ctypes.data + width * np.arange(size)
    offsets[np.isin(np.arange(count), split, invert=True)] = offsets[split[0]]  # any real vector will do for these
    return {"index": data, "offsets": offsets, "cells": cells, "radii": radii.astype(np.float32)}


def _distinct_sample(vectors: NDArray[Any], rows: NDArray[np.intp], count: int, least: int) -> NDArray[np.float32]:
    """Copies are left out, since each would draw a centroid of its own to one point."""
    sample = vectors[np.sort(np.random.default_rng(count).choice(rows, min(count, len(rows)), replace=False))]
    firsts = np.unique(sample.view(f"V{sample[0].nbytes}"), return_index=True)[1]
    return np.asarray(sample[np.sort(firsts)] if len(firsts) >= least else sample, np.float32)
