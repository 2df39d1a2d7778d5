"""The leaves that score closeness to one vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Descriptor
from pixhound.descriptors.vocabulary import Guess
from pixhound.search.scorer import Guide, Guided, Scorer, Scores
from pixhound.segments.block import Block

_TIE_BREAK = 1e-9  # too small to outweigh one window in a largest class


def like_example(descriptor: Descriptor, point: NDArray[Any], emphasis: int) -> Scorer:
    """1 at the point and 0 at the far side of the space, to the power of `emphasis`."""
    diameter = descriptor.space.diameter

    def likeness(distances: NDArray[Any]) -> Scores:
        scores: Scores = np.maximum(1 - np.sqrt(distances[0]) / diameter, 0)
        return scores if emphasis == 1 else scores**emphasis

    return Guided(Guide(descriptor.name, point[None], likeness, decides=True))


def guide_to(descriptor: str, guess: Guess) -> Guide:
    """The chance that a photo fits some text."""
    return Guide(
        descriptor, guess.point[None], lambda distances: guess.probability(distances[0]), is_far=True, decides=True
    )


class LargestClasses(Scorer):
    """Method 2's distance: over the query's largest classes only, with the distance over all to order equals.

    Each query has its own axes, so no one FAISS search gives this order; the index's histograms are scanned.
    """

    def __init__(self, texture: Descriptor, counts: NDArray[Any]) -> None:
        self._texture, self._counts = texture, counts
        self._classes = np.argsort(-counts, kind="stable")[: texture.settings.largest_classes].tolist()

    @property
    def descriptors(self) -> set[str]:
        return {self._texture.name}

    def score(self, block: Block) -> Scores:
        histograms = block.vectors(self._texture.name)
        distances = histograms.distances(self._counts[None])[0] * _TIE_BREAK
        for number in self._classes:
            distances += (histograms.values[:, number] - self._counts[number]) ** 2
        scores = np.maximum(1 - np.sqrt(distances) / self._texture.space.diameter, 0)
        return block.zero_where_lacking(self._texture.name, scores)
