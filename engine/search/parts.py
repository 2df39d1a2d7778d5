"""The parts of a query that compare colours and vectors. Each scores any rows of any segment in 0..1."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Space
from pixhound.palette import Palette
from pixhound.query.terms import Colour, label
from pixhound.segments.segment import Segment, blend
from pixhound.vectors.index import Rows

NO_ROWS = np.empty(0, np.intp)


# A point that is not itself a photo lies far from all cells, so a search from it must read many more of them.
FAR = 8


class Lead(NamedTuple):
    """A point near which a part's best photos lie, so that FAISS can find them."""

    descriptor: str
    point: NDArray[Any]
    effort: float = 1


class Part:
    """A row's score depends on that row alone, never on which others are scored with it."""

    label: str
    leads: tuple[Lead, ...] = ()
    by_distance = False  # the score falls with the distance from the one lead, and depends on nothing else
    required = False  # a photo that scores 0 is no match
    reads_vectors = True

    def score(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        raise NotImplementedError

    @property
    def has_colour(self) -> bool:
        return not self.reads_vectors

    def colour_fit(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        """The factor of the score that needs no vector, and so is cheap to know for every row."""
        return self.score(segment, rows)

    def favourites(self, segment: Segment) -> NDArray[np.intp]:
        """Rows that may score well however far they are from the leads."""
        return NO_ROWS


class ColourPart(Part):
    reads_vectors = False

    def __init__(self, term: Colour, palette: Palette, strict: bool) -> None:
        self.label = label(term)
        self._blend = blend(shades_of(term, palette), term.place)
        self._wanted = 0 if term.negated else 1 if term.share is None else term.share
        self._strict = strict

    def score(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        share = segment.share(self._blend, rows)
        if self._wanted == 1:
            return share
        if self._wanted == 0:  # a tenth of an unwanted colour already spoils a photo
            return np.abs(1 - share) / (1 + 40 * share) if self._strict else np.abs(1 - share)
        return np.asarray(np.minimum(share * (1 / self._wanted), np.abs(1 - share) * (1 / (1 - self._wanted))))


def shades_of(term: Colour, palette: Palette) -> dict[int, float]:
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
        self.label = label
        self.leads = (Lead(descriptor, point),)
        self._reach, self._emphasis = space.reach, emphasis

    def score(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        descriptor, point, _ = self.leads[0]
        distances = segment.vectors[descriptor].distances(point[None], rows)[0]
        scores = np.maximum(1 - np.sqrt(distances) / self._reach, 0)
        return np.asarray(scores if self._emphasis == 1 else scores**self._emphasis)


class LargestClasses(Part):
    """Method 2's distance: over the query's largest classes only, with the distance over all to order equals.

    Each query has its own axes, so no one FAISS search gives this order; the index's histograms are scanned.
    """

    def __init__(self, label: str, space: Space, counts: NDArray[Any], largest: int) -> None:
        self.label = label
        self._counts, self._reach = counts, space.reach
        self._classes = np.argsort(-counts, kind="stable")[:largest].tolist()

    def score(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        index = segment.vectors["texture"]
        histograms = index.block(rows)
        distances = index.distances(self._counts[None], rows)[0] * 1e-9
        for number in self._classes:
            distances += (histograms[:, number] - self._counts[number]) ** 2
        return np.asarray(np.maximum(1 - np.sqrt(distances) / self._reach, 0))


class TextLikeness(Part):
    """Closeness to the neural model's vector for a description. Such cosines are small, so they are spread out."""

    by_distance = True

    def __init__(self, text: str, point: NDArray[Any], typical_match: float) -> None:
        self.label = text
        self.leads = (Lead("neural", point, FAR),)
        self._typical = typical_match

    def score(self, segment: Segment, rows: Rows) -> NDArray[Any]:
        cosines = 1 - segment.vectors["neural"].distances(self.leads[0].point[None], rows)[0] / 2
        return np.where(cosines < -1, 0, 1 / (1 + np.exp(30 * (self._typical - cosines.clip(-1)))))
