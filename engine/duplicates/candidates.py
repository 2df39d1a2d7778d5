"""Pairs of outlines that may be one picture, found without comparing all pairs."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.cores import usable_cores
from pixhound.descriptors.outline import TURNS, Outline, likely_turns, turned_vectors, under_standard_turn
from pixhound.kernels.copies import screen
from pixhound.search.selection import Selection
from pixhound.vectors.library import faiss_on

NEIGHBOURS = 8
_NEIGHBOURS_OF_ONE = 256
# Further apart than this, or with outlines that agree less, two photos are not worth decoding.
FURTHEST = (0.3 * Outline.space.diameter) ** 2
LEAST_AGREEMENT = 0.85
# An outline with less contrast is near-blank: only an identical file is its copy.
_BLANK = 1.5
_BLOCK = 1 << 14
_COMPARED = 1500  # vectors that each query meets, however large the collection


def has_detail(outlines: NDArray[np.uint8]) -> NDArray[np.bool_]:
    blocks = (outlines[at : at + _BLOCK].std(axis=(1, 2), dtype=np.float32) for at in range(0, len(outlines), _BLOCK))
    return np.concatenate([np.empty(0), *blocks]) > _BLANK


def agreeing(outlines: NDArray[np.uint8], pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Those pairs (first, its turn, second, its turn) whose outlines agree once aligned."""
    pieces = np.array_split(pairs, 1 + len(pairs) // 2048)
    with ThreadPoolExecutor(usable_cores()) as pool:
        correlations = np.concatenate(list(pool.map(lambda piece: screen(outlines, piece, TURNS), pieces)))
    return np.asarray(pairs[correlations >= LEAST_AGREEMENT])


def similar_pairs(outlines: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Positions (pairs, 2), the lower first."""
    queries, askers, standard = [], [], np.empty(len(outlines), np.int64)
    filed = np.empty((len(outlines), Outline.space.dimensions), np.int8)
    for start in range(0, len(outlines), _BLOCK):
        vectors, shortfall = turned_vectors(outlines[start : start + _BLOCK])
        standard[start : start + _BLOCK] = shortfall.argmin(axis=1)
        filed[start : start + _BLOCK] = under_standard_turn(vectors, shortfall)
        queries.append(vectors[likely := likely_turns(shortfall)])
        askers.append(np.argwhere(likely) + np.array([start, 0]))
    found = [np.empty((0, 2), np.int64)]
    if len(outlines) < 2:
        return found[0]
    index, points, asking = _index(filed), np.concatenate(queries), np.concatenate(askers)
    # Like queries in a row read the same cells, which are then in the processor's cache.
    order = np.lexsort((points[:, 14::-1] > 0).T)
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        distances, neighbours = index.search(points[block].astype(np.float32), NEIGHBOURS + 1)
        query, place = np.nonzero((distances <= FURTHEST) & (neighbours != asking[block, :1]) & (neighbours >= 0))
        seconds = neighbours[query, place]
        found.append(agreeing(outlines, np.column_stack([asking[block[query]], seconds, standard[seconds]]))[:, ::2])
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)


def _index(vectors: NDArray[np.int8]) -> Any:
    """Cells of a fixed size, reached through a graph, so that a query costs about the same at any scale."""
    faiss = faiss_on(usable_cores())
    count, dimensions = vectors.shape
    if count <= 4 * _COMPARED:
        index = faiss.IndexFlatL2(dimensions)
    else:
        cells = math.ceil(count / 48)
        graph = faiss.IndexHNSWFlat(dimensions, 16)
        graph.hnsw.efSearch = 48
        faiss_on(1)  # built on several threads, the graph would differ from run to run
        graph.add(vectors[np.random.default_rng(0).choice(count, cells, replace=False)].astype(np.float32))
        faiss_on(usable_cores())
        storage = faiss.ScalarQuantizer.QT_8bit_direct_signed
        index = faiss.IndexIVFScalarQuantizer(graph, dimensions, cells, storage, faiss.METRIC_L2, False)
        index.is_trained, index.nprobe = True, _COMPARED // 48
    for start in range(0, count, _BLOCK):
        index.add(vectors[start : start + _BLOCK].astype(np.float32))
    return index


def nearest_close_ups(greys: NDArray[np.uint8]) -> NDArray[np.int64]:
    """For each of some small grey images, the positions of the few that differ least from it.

    Pages on one template all have one outline, so the true copy of a page need not be among its outline's neighbours.
    """
    vectors = greys.reshape(len(greys), -1).astype(np.float32)
    vectors -= vectors.mean(axis=0)  # so that the differences are not lost in rounding
    return np.asarray(faiss_on().knn(vectors, vectors, min(len(vectors), 4))[1])


def near_outline(
    selections: list[Selection], outline: NDArray[np.uint8], also: NDArray[np.uint32]
) -> NDArray[np.uint32]:
    """The ids of the selected photos whose outlines are near one under any turn, or that are among `also`."""
    vectors, found = turned_vectors(outline)[0][0], [np.empty(0, np.uint32)]
    for selection in selections:
        segment = selection.segment
        distances, rows = segment.vectors["outline"].nearest(vectors, _NEIGHBOURS_OF_ONE, selection.bitmap)
        found.append(segment.ids[rows[(rows >= 0) & (distances <= FURTHEST)]])
        found.append(segment.ids[selection.among(segment.rows_of(also)[0])])
    return np.unique(np.concatenate(found))


def agreeing_with(outline: NDArray[np.uint8], others: NDArray[np.uint8]) -> set[int]:
    pairs = np.array([(len(others), turned, other, 0) for other in range(len(others)) for turned in range(8)], np.int64)
    return set(agreeing(np.concatenate([others, outline]), pairs.reshape(-1, 4))[:, 2].tolist())
