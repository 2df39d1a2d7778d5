"""What kind of scene a photo shows, from a small convolutional network, with a little of how it looks."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Batch, Space
from pixhound.descriptors.vocabulary import MODELS

DIMENSIONS = 128
LENGTH = 160  # of every vector: as long as lets its largest numbers fit in a byte
_TOGETHER = 4  # photos whose maps fit in the processor's cache at once


class Network:
    """Runs the arrays that `pixhound.training` exports."""

    def __init__(self, arrays: dict[str, NDArray[Any]]) -> None:
        self._table = arrays["colour_table"]
        self._colours = int(arrays["colour_bins"])
        self._convolutions = [
            (*_layer(arrays[f"weight{number}"], arrays[f"bias{number}"]), stride)
            for number, stride in enumerate(arrays["strides"].tolist())
        ]
        self._dense = {name: _layer(arrays[name], arrays[f"{name}_bias"]) for name in ("hidden", "output", "look")}
        self._look_share = float(arrays["look_share"])

    def _pooled(self, thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
        from pixhound.kernels.network import convolve, half_means

        maps, pooled = thumbnails.astype(np.float32), []
        pads = [weights.shape[1] // 2 for weights, _, _ in self._convolutions[1:]] + [0]
        for (weights, bias, stride), pad in zip(self._convolutions, pads, strict=True):
            maps = convolve(maps, weights, bias, stride, pad, 1)
            pooled.append(half_means(maps, pad))
        return np.hstack(pooled)

    def _apply(self, name: str, inputs: NDArray[np.float32], relu: bool = False) -> NDArray[np.float32]:
        from pixhound.kernels.network import convolve

        return convolve(inputs[:, None, None], *self._dense[name], 1, 0, int(relu))[:, 0, 0]

    def vectors(self, thumbnails: NDArray[np.uint8]) -> NDArray[np.int8]:
        from pixhound.kernels.colour import region_shares

        pooled = np.vstack(
            [self._pooled(thumbnails[at : at + _TOGETHER]) for at in range(0, len(thumbnails), _TOGETHER)]
        )
        colours = np.sqrt(region_shares(thumbnails, self._table, self._colours, 2))
        features = np.hstack([pooled, colours.reshape(len(colours), -1)])
        meaning, look = self._apply("output", self._apply("hidden", features, relu=True)), self._apply("look", features)
        parts = [
            part * (LENGTH * share**0.5 / np.sqrt((part * part).sum(axis=1, keepdims=True) + 1e-12))
            for part, share in ((meaning, 1 - self._look_share), (look, self._look_share))
        ]
        return np.asarray(np.hstack(parts).round().clip(-127, 127), np.int8)


def _layer(weights: NDArray[Any], bias: NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Weights in the kernel's order, starting on a cache line so that no vector load straddles two."""
    from pixhound.kernels.network import LANES

    weights = weights if weights.ndim == 4 else weights[:, None, None]
    ordered = np.moveaxis(weights.reshape(-1, LANES, *weights.shape[1:]), 1, -1)
    spare = np.empty(ordered.size + 16, np.float32)
    aligned = spare[-spare.ctypes.data % 64 // 4 :][: ordered.size].reshape(ordered.shape)
    aligned[:] = ordered
    return aligned, bias.astype(np.float32)


@cache
def shipped_network() -> Network:
    with np.load(MODELS / "scene.npz") as arrays:
        return Network(dict(arrays))


class Scene:
    stored = np.dtype(("i1", (DIMENSIONS,)))
    space = Space(DIMENSIONS, np.dtype(np.int8), 2 * LENGTH, "sphere")

    def extract(self, batch: Batch) -> NDArray[Any]:
        return shipped_network().vectors(batch.thumbnails)

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]:
        return features
