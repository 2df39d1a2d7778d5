"""What a photo shows, with a little of how it looks, from a small convolutional network."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.settings import SCENE_SIDE, Settings
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.space import signed_bytes
from pixhound.descriptors.vocabulary import LENGTH, LOOK_DIMENSIONS, MEANING_DIMENSIONS, MODELS, shipped_vocabulary
from pixhound.neural.runtime import session
from pixhound.store.codec import FeatureSpec

_TOGETHER = 4  # photos: enough to share the reading of the last layers' weights, and few enough for the cache


@cache
def _network(folder: Path) -> Any:
    return session(folder / "scene.onnx")


def scene_vectors(squares: NDArray[np.uint8], folder: Path = MODELS) -> NDArray[np.int8]:
    batches = (squares[start : start + _TOGETHER] for start in range(0, len(squares), _TOGETHER))
    vectors = np.concatenate([_network(folder).run(None, {"pixels": batch})[0] for batch in batches])
    return signed_bytes(vectors * LENGTH).astype(np.int8)


class Scene(Descriptor):
    name = "scene"
    expands_queries = True

    def __init__(self, settings: Settings, model: bytes | None) -> None:
        super().__init__(settings, model)
        self.vocabulary = shipped_vocabulary()
        dimensions = MEANING_DIMENSIONS + LOOK_DIMENSIONS
        self.spec = FeatureSpec(self.vocabulary.scene_model, "int8", [dimensions], length=LENGTH)

    def extract(self, batch: Batch) -> NDArray[Any]:
        return scene_vectors(batch.squares(SCENE_SIDE))
