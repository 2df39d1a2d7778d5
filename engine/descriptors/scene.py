"""What kind of scene a photo shows, from a small convolutional network, with a little of how it looks."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.settings import Settings
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.space import signed_bytes
from pixhound.descriptors.vocabulary import MODELS, shipped_vocabulary
from pixhound.store.codec import FeatureSpec

DIMENSIONS = 128
LENGTH = 160  # of every vector: as long as lets its largest numbers fit in a byte
_CACHE_LINE = 64  # bytes
_TOGETHER = 4  # photos whose maps fit in the processor's cache at once


class Network:
    """Runs the arrays that `pixhound.training` exports."""

    def __init__(self, arrays: dict[str, NDArray[Any]]) -> None:
        self._arrays = arrays
        self._layers = {
            name.removesuffix(".weights"): (_aligned(weights), arrays[name.replace("weights", "finish")])
            for name, weights in arrays.items()
            if name.endswith(".weights")
        }
        self._strides, self._pads = arrays["strides"].tolist(), arrays["pads"].tolist()

    def _pooled(self, thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
        from pixhound.kernels.network import convolve, half_means

        maps, pooled = thumbnails.astype(np.int16), []
        for number, (stride, pad) in enumerate(zip(self._strides, self._pads, strict=True)):
            maps = convolve(maps, *self._layers[str(number)], stride, pad)
            pooled.append(half_means(maps, pad))
        return np.concatenate(pooled, axis=1)

    def vectors(self, thumbnails: NDArray[np.uint8]) -> NDArray[np.int8]:
        from pixhound.kernels.colour import region_shares
        from pixhound.kernels.network import LARGEST, convolve

        def dense(name: str, inputs: NDArray[np.int16]) -> NDArray[np.int16]:
            return convolve(inputs, *self._layers[name], 1, 0)

        arrays, count = self._arrays, len(thumbnails)
        pooled = np.concatenate([self._pooled(thumbnails[at : at + _TOGETHER]) for at in range(0, count, _TOGETHER)])
        colours = np.sqrt(region_shares(thumbnails, arrays["colour_table"], int(arrays["colour_bins"]), 2))
        features = (np.concatenate([pooled, colours.reshape(count, -1)], axis=1) - arrays["mean"]) * arrays["scale"]
        standard = features.clip(-LARGEST, LARGEST).astype(np.int16)[:, None, None]
        parts = []
        for part, share in zip(
            (dense("meaning", dense("hidden", standard)), dense("look", standard)), arrays["shares"], strict=True
        ):
            values = part[:, 0, 0].astype(np.float64)
            parts.append(values * (LENGTH * np.sqrt(share / ((values * values).sum(axis=1, keepdims=True) + 1))))
        return signed_bytes(np.concatenate(parts, axis=1)).astype(np.int8)


def _aligned(weights: NDArray[np.int16]) -> NDArray[np.int16]:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(weights.nbytes + _CACHE_LINE, np.uint8)
    to_next_line = -buffer.ctypes.data % _CACHE_LINE
    aligned = np.ndarray(weights.shape, np.int16, buffer, to_next_line)
    aligned[:] = weights
    return aligned


@cache
def shipped_network() -> Network:
    with np.load(MODELS / "scene.npz") as arrays:
        return Network(dict(arrays))


class Scene(Descriptor):
    name = "scene"
    expands_queries = True

    def __init__(self, settings: Settings, model: bytes | None) -> None:
        super().__init__(settings, model)
        self.vocabulary = shipped_vocabulary()
        self.spec = FeatureSpec(self.vocabulary.scene_model, "int8", [DIMENSIONS], length=LENGTH)

    def extract(self, batch: Batch) -> NDArray[Any]:
        return shipped_network().vectors(batch.thumbnails)
