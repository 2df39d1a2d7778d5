"""Whether a photo is in colour, black and white or sepia, and how sharp it is."""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.settings import SCENE_SIDE
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.space import Space, signed_bytes
from pixhound.store.codec import FeatureSpec

# In grey levels. A print's colours hardly stray from its tint, and a faint tint is only that of old paper.
_MOST_STRAY, _FAINT, _STRONG = 2.5, 6, 80
_STRAY_PER_TINT = 0.13  # JPEG keeps colour coarsely, which spreads a strong tint over the edges
_STEPS = 8  # to a grey level, in the stored stray


class Tone(enum.IntEnum):
    COLOUR = 0
    BLACK_AND_WHITE = 1
    SEPIA = 2
    TINTED = 3


class Finish(Descriptor):
    """It stores mean redness and yellowness, their distance from grey and from the tint, and sharpness in hundredths.

    Its vector is the `Tone` and the sharpness.
    """

    name = "finish"
    spec = FeatureSpec("1", "int8", [5])
    is_searchable = False
    space = Space(2, np.dtype(np.int8), 127, "histogram")

    def extract(self, batch: Batch) -> NDArray[Any]:
        from pixhound.kernels.finish import chroma, sharpness

        measures = chroma(batch.thumbnails) * [1, 1, 1, _STEPS], 100 * sharpness(batch.squares(SCENE_SIDE))
        return signed_bytes(np.column_stack(measures))

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]:
        redness, yellowness, chroma, stray, sharpness = features.T.astype(np.float32)
        tint = np.hypot(redness, yellowness)
        is_colour = (stray > _STEPS * (_MOST_STRAY + _STRAY_PER_TINT * tint)) | (tint > _STRONG)
        is_colour |= chroma > np.maximum(1.7 * tint, _FAINT + tint / 2)  # some parts have colour, and the rest none
        is_brown = (redness > 0.15 * yellowness) & (redness < 1.3 * yellowness)
        tones = np.select([is_colour, tint < _FAINT, is_brown], list(Tone)[:3], Tone.TINTED)
        return np.column_stack([tones, sharpness]).astype(np.int8)
