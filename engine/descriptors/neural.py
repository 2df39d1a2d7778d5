"""The optional neural descriptor, as an index records it. The model itself is loaded only when it must run."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pixhound.neural.runtime import Encoder

DEFAULT_MODEL = "google/siglip-base-patch16-224"


class NeuralModel(NamedTuple):
    name: str  # on the hub, or a folder
    fingerprint: str  # of its weights
    dimensions: int
    typical_match: float  # the cosine between a photo and a fair description of it

    @property
    def encoder(self) -> "Encoder":
        from pixhound.neural.runtime import encoder_for

        return encoder_for(self.name, self.fingerprint)

    def embed_text(self, text: str) -> NDArray[np.float32]:
        return self.encoder.embed_text(text)

    def embed_source(self, source: Any) -> NDArray[np.float16]:
        from pixhound.images.decode import load

        return np.asarray(self.encoder.embed_images([load(source, self.encoder.sizing).image])[0])
