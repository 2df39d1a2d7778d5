"""The words that the scene model can tell, each as a point among the scene vectors."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MODELS = Path(__file__).parents[1] / "models"


class Vocabulary(NamedTuple):
    """A photo shows word w with probability sigmoid(intercepts[w] - slopes[w] * its squared distance to points[w])."""

    names: list[list[str]]  # each word, then its synonyms
    points: NDArray[np.int8]
    slopes: NDArray[np.float32]
    intercepts: NDArray[np.float32]
    scene_model: str  # the fingerprint of the weights that it was fitted to

    def probability(self, word: int | slice, distances: NDArray[Any]) -> NDArray[Any]:
        against = np.minimum(self.slopes[word] * distances - self.intercepts[word], 60)
        return np.asarray(1 / (1 + np.exp(against)))


@cache
def shipped_vocabulary() -> Vocabulary:
    with np.load(MODELS / "vocabulary.npz") as arrays:
        names = [line.split(",") for line in arrays["names"].tobytes().decode().splitlines()]
        return Vocabulary(names, arrays["points"], arrays["slopes"], arrays["intercepts"], str(arrays["scene_model"]))
