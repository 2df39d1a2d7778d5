"""The parts of a query that compare colours and vectors. Each scores any rows of any segment in 0..1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.palette import Palette, WeightedShades
from pixhound.query.terms import Colour, label
from pixhound.segments.block import Block
from pixhound.segments.segment import Segment
from pixhound.segments.shares import blend

NO_ROWS = np.empty(0, np.intp)
# A point that is not itself a photo lies far from all cells, so a search from it must read many more of them.
FAR = 8


class Part:
    """A row's score depends on that row alone, never on which others are scored with it.

    It has up to two factors: `likeness`, from the distances between a row's vector and the part's `anchors`, and
    `colour_fit`, which needs no vector and so is cheap to know for every row.
    """

    label: str
    descriptor: str | None = None  # of the anchors
    anchors: NDArray[Any]
    has_colour = False
    by_distance = False  # the score falls with the distance from the one anchor, and depends on nothing else
    effort: float = 1  # multiplies the cells that a search from that anchor reads
    required = False  # a photo that scores 0 is no match

    def likeness(self, distances: NDArray[Any]) -> NDArray[Any]:
        """From squared distances (anchors, rows), which it may overwrite."""
        raise NotImplementedError

    def colour_fit(self, block: Block) -> NDArray[Any]:
        return self.score(block)

    def score(self, block: Block) -> NDArray[Any]:
        assert self.descriptor
        return self.likeness(block.vectors(self.descriptor).distances(self.anchors))

    def favourites(self, segment: Segment) -> NDArray[np.intp]:
        """Rows that may score well whatever their vectors."""
        return NO_ROWS


class ColourPart(Part):
    has_colour = True

    def __init__(self, term: Colour, palette: Palette, strict: bool) -> None:
        self.label = label(term)
        self._blend = blend(palette, _shades_of(term, palette), term.place)
        self._wanted = 0 if term.negated else 1 if term.share is None else term.share
        self._strict = strict

    def score(self, block: Block) -> NDArray[Any]:
        share = block.share(self._blend)
        if self._wanted == 1:
            return share
        rest = np.abs(1 - share)
        if self._wanted > 0:
            return np.asarray(np.minimum(share * (1 / self._wanted), rest * (1 / (1 - self._wanted))))
        return np.asarray(rest / (1 + 40 * share)) if self._strict else rest  # a tenth of it already spoils a photo


def _shades_of(term: Colour, palette: Palette) -> WeightedShades:
    if term.rgb:
        return palette.resembling(term.rgb)
    if term.name is None or term.name in palette.names:
        return palette.named(term.name, term.tone)
    from PIL.ImageColor import getrgb  # the paper's palette has no orange: use what orange pixels become

    return palette.resembling(getrgb(term.name)[:3])


class Likeness(Part):
    """Closeness to one vector."""

    by_distance = True

    def __init__(self, label: str, descriptor: str, space: Space, point: NDArray[Any], emphasis: int = 1) -> None:
        self.label, self.descriptor, self.anchors = label, descriptor, point[None]
        self._reach, self._emphasis = space.reach, emphasis

    def likeness(self, distances: NDArray[Any]) -> NDArray[Any]:
        scores: NDArray[Any] = np.maximum(1 - np.sqrt(distances[0]) / self._reach, 0)
        return scores if self._emphasis == 1 else scores**self._emphasis


class LargestClasses(Part):
    """Method 2's distance: over the query's largest classes only, with the distance over all to order equals.

    Each query has its own axes, so no one FAISS search gives this order; the index's histograms are scanned.
    """

    def __init__(self, label: str, space: Space, counts: NDArray[Any], largest: int) -> None:
        self.label = label
        self._counts, self._reach = counts, space.reach
        self._classes = np.argsort(-counts, kind="stable")[:largest].tolist()

    def score(self, block: Block) -> NDArray[Any]:
        histograms = block.vectors("texture")
        distances = histograms.distances(self._counts[None])[0] * 1e-9
        for number in self._classes:
            distances += (histograms.values[:, number] - self._counts[number]) ** 2
        return np.asarray(np.maximum(1 - np.sqrt(distances) / self._reach, 0))


class TextLikeness(Part):
    """Closeness to the neural model's vector for a description. Such cosines are small, so they are spread out."""

    descriptor = "neural"
    by_distance = True
    effort = FAR

    def __init__(self, text: str, point: NDArray[Any], typical_match: float) -> None:
        self.label, self.anchors = text, point[None]
        self._typical = typical_match

    def likeness(self, distances: NDArray[Any]) -> NDArray[Any]:
        cosines = 1 - distances[0] / 2
        return np.where(cosines < -1, 0, 1 / (1 + np.exp(30 * (self._typical - cosines.clip(-1)))))
