"""Vectors are read from FAISS's serialised bytes, whose layout it does not promise to keep."""

import faiss
import numpy as np
import pytest

from pixhound.vectors.index import VectorIndex, build


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_reading_in_place_agrees_with_reconstruct(dtype, is_split):
    vectors = np.random.default_rng(0).integers(-127, 128, (900, 32)).astype(dtype)
    arrays = build(vectors, 1, np.arange(900) if is_split else None)
    named = {f"x.{name}": array for name, array in arrays.items()} | {"ids": np.arange(900)}
    index = VectorIndex(named, "x", np.dtype(dtype), 32)
    public, rows = faiss.deserialize_index(arrays["index"]), np.arange(899, 0, -7)
    if is_split:
        public.make_direct_map()
    assert index.take(rows).tolist() == public.reconstruct_batch(rows).tolist() == vectors[rows].tolist()
    if is_split:
        to_centroids = ((vectors[rows, None] - public.quantizer.reconstruct_n()) ** 2).sum(axis=2)
        expected = to_centroids + arrays["radii"] * (arrays["radii"] - 0.7 * to_centroids**0.5)
        np.testing.assert_allclose(index.cell_distances(vectors[rows]), expected, rtol=0.02, atol=50)
