"""The descriptors of one index, and one decode's worth of features for all of them."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.outline import Outline
from pixhound.descriptors.scene import Scene
from pixhound.descriptors.texture import TextureClasses
from pixhound.palette import PALETTES
from pixhound.settings import THUMBNAIL_SIDE, Settings

if TYPE_CHECKING:
    from PIL.Image import Image

    from pixhound.images.decode import Sizing


class Descriptors:
    """Knows nothing of the store, so that it can be sent to another machine."""

    def __init__(self, settings: Settings, codebook: bytes | None, codebook_number: int) -> None:
        self.settings = settings
        self.codebook_number = codebook_number
        self._recipe = (settings, codebook, codebook_number)
        self.colour = ColourShares(PALETTES[settings.palette])
        self.texture = TextureClasses(settings, codebook)
        self.by_name: dict[str, Descriptor] = {
            "colour": self.colour,
            "texture": self.texture,
            "scene": Scene(),
            "outline": Outline(),
        }
        self.dtype = np.dtype([(name, descriptor.stored) for name, descriptor in self.by_name.items()])

    def __reduce__(self) -> tuple[Any, ...]:
        return Descriptors, self._recipe

    @property
    def sizing(self) -> "Sizing":
        from pixhound.images.decode import working_size

        return working_size(self.settings.working_side)

    def extract(self, images: Sequence["Image"], only: Iterable[str] | None = None) -> NDArray[Any]:
        """A row of `dtype` for each image decoded at `sizing`. Descriptors that are left out stay zero."""
        from PIL.Image import Resampling

        features = np.zeros(len(images), self.dtype)
        start = 0
        for _, group in groupby(images, lambda image: image.size):
            alike = list(group)
            pixels = thumbnails = _stack(alike)
            if self.settings.working_side:
                thumbnails = _stack([image.resize((THUMBNAIL_SIDE,) * 2, Resampling.BILINEAR) for image in alike])
            for name in only or self.by_name:
                features[name][start : start + len(alike)] = self.by_name[name].extract(Batch(pixels, thumbnails))
            start += len(alike)
        return features

    def unpack(self, features: bytes) -> NDArray[Any]:
        return np.frombuffer(features, self.dtype)


def _stack(images: list["Image"]) -> NDArray[np.uint8]:
    width, height = images[0].size
    return np.frombuffer(b"".join([image.tobytes() for image in images]), np.uint8).reshape(-1, height, width, 3)
