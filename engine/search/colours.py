"""The leaf that scores a colour's share of a place."""

import numpy as np

from pixhound.colour.palette import Palette, WeightedShades
from pixhound.query.tree import Colour
from pixhound.search.scorer import Scorer, Scores
from pixhound.segments.block import Block
from pixhound.segments.shares import blend


class ColourShare(Scorer):
    """`intolerance` is how fast a little of the colour spoils a photo that should have none; at 0, only in step."""

    def __init__(self, term: Colour, palette: Palette, intolerance: float) -> None:
        self._blend = blend(palette, _shades_of(term, palette), term.place)
        self._wanted = 1 if term.share is None else term.share
        self._intolerance = intolerance

    def score(self, block: Block) -> Scores:
        share = block.share(self._blend)
        if self._wanted == 1:
            return share
        if self._wanted == 0:
            return self.absence(share)
        # It peaks at the wanted share, and falls in straight lines to 0 at none and at all.
        return np.minimum(share * (1 / self._wanted), np.abs(1 - share) * (1 / (1 - self._wanted)))

    def absence(self, scores: Scores) -> Scores:
        return np.abs(1 - scores) / (1 + self._intolerance * scores)


def _shades_of(term: Colour, palette: Palette) -> WeightedShades:
    if term.rgb:
        return palette.resembling(term.rgb)
    if term.name is None or term.name in palette.names:
        return palette.named(term.name, term.tone)
    from PIL.ImageColor import getrgb  # the paper's palette has no orange: use what orange pixels become

    return palette.resembling(getrgb(term.name)[:3])
