"""What a descriptor must do."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.settings import THUMBNAIL_SIDE, Settings
from pixhound.descriptors.space import Space
from pixhound.descriptors.vocabulary import Vocabulary
from pixhound.errors import StoreError
from pixhound.store.codec import FeatureSpec

if TYPE_CHECKING:
    from PIL.Image import Image

    from pixhound.images.decode import Sizing


class Batch:
    """Decoded photos, with the arrays (photos, height, width, 3) that several descriptors share."""

    def __init__(self, images: Sequence["Image"]) -> None:
        self.images = images
        self._squares: dict[int, NDArray[np.uint8]] = {}

    def squares(self, side: int) -> NDArray[np.uint8]:
        from PIL.Image import Resampling

        if side not in self._squares:
            # They have been through one resampling already, and this filter blurs them least further.
            size = (side, side)
            images = [each if each.size == size else each.resize(size, Resampling.HAMMING) for each in self.images]
            self._squares[side] = _stack(images)
        return self._squares[side]

    @property
    def thumbnails(self) -> NDArray[np.uint8]:
        return self.squares(THUMBNAIL_SIDE)

    def at_working_size(self, settings: Settings) -> list[NDArray[np.uint8]]:
        """The pixels on which colour and texture are measured, in runs of one size."""
        return self._runs if settings.working_side else [self.thumbnails]

    @cached_property
    def _runs(self) -> list[NDArray[np.uint8]]:
        return [_stack(list(run)) for _, run in groupby(self.images, lambda image: image.size)]


def _stack(images: list["Image"]) -> NDArray[np.uint8]:
    width, height = images[0].size
    return np.frombuffer(b"".join([image.tobytes() for image in images]), np.uint8).reshape(-1, height, width, 3)


class Descriptor:
    """Turns pixels into the features that are stored, and those into the vectors that are searched.

    A subclass sets `name` and `spec`, and implements `extract`. If its features are not themselves vectors on a
    sphere, it also overrides `space` and `vectors`. `model` is whatever the index keeps for it, such as a codebook.
    """

    name: str
    spec: FeatureSpec
    # It is only in an index that has been given a model for it, and being slow, it gets a pass of its own.
    is_optional = False
    is_searchable = True  # by example
    expands_queries = False  # an example is moved towards its nearest neighbours
    vocabulary: Vocabulary | None = None  # the words that it can tell

    def __init__(self, settings: Settings, model: bytes | None) -> None:
        self.settings, self.model = settings, model

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to a cluster's workers without whatever it has loaded."""
        return type(self), (self.settings, self.model)

    @property
    def table(self) -> str:
        return f"descriptor.{self.name}"

    @cached_property
    def space(self) -> Space:
        assert self.spec.length
        return Space(self.spec.shape[0], np.dtype(self.spec.type), 2 * self.spec.length, "sphere")

    @property
    def sizing(self) -> "Sizing":
        """The size at which it wants photos. Only an optional descriptor may have one of its own."""
        from pixhound.images.decode import working_size

        return working_size(self.settings.working_side)

    def for_photos(self, count: int) -> "Descriptor":
        """The form of it that is quickest for describing this many photos."""
        return self

    def extract(self, batch: Batch) -> NDArray[Any]:
        """Each photo's features, in the shape of `spec`. They must not depend on the rest of the batch."""
        raise NotImplementedError

    def vectors(self, features: NDArray[Any]) -> NDArray[Any]:
        return features


class Outdated(Descriptor):
    """Stored vectors whose model this release does not have. Indexed photos can still be compared with each other."""

    def __init__(self, settings: Settings, name: str, spec: FeatureSpec) -> None:
        super().__init__(settings, None)
        self.name, self.spec = name, spec

    def extract(self, batch: Batch) -> NDArray[Any]:
        raise StoreError(f"this index was made with another {self.name} model: run `pixhound index` to update it")
