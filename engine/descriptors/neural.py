"""The optional neural descriptor. Its model is loaded only when it must run."""

import json
import os
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from pixhound.common.settings import Settings
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.descriptors.vocabulary import Guess
from pixhound.store.codec import FeatureSpec

if TYPE_CHECKING:
    from pixhound.images.decode import Sizing
    from pixhound.neural.runtime import Encoder

DEFAULT_MODEL = "google/siglip-base-patch16-224"
# A fair description and an unrelated one differ by about 0.1 in cosine. This spreads that over most of 0..1.
_STEEPNESS = 30
_WORTH_A_GPU = 200  # photos; looking for one costs the import of torch


def describe_model(name: str) -> bytes:
    """What an index keeps about a model on the hub or in a folder. The model is fetched and exported if need be."""
    from pixhound.neural.files import fetch, fingerprint_of
    from pixhound.neural.loading import encoder_for

    name = os.path.abspath(folder) if os.path.isdir(folder := os.path.expanduser(name)) else name
    fingerprint = fingerprint_of(fetch(name))
    recipe = encoder_for(name, fingerprint).recipe
    facts = {"dimensions": recipe["dimensions"], "typical_match": recipe["typical_match"]}
    return json.dumps({"name": name, "fingerprint": fingerprint, **facts}).encode()


class Neural(Descriptor):
    name = "neural"
    is_optional = True

    def __init__(self, settings: Settings, model: bytes) -> None:
        super().__init__(settings, model)
        facts = json.loads(model)
        self.model_name: str = facts["name"]
        self.typical_match: float = facts["typical_match"]  # the cosine between a photo and a fair description of it
        self.spec = FeatureSpec(facts["fingerprint"], "float16", [facts["dimensions"]], length=1)
        self._on_gpu: Any = None

    @property
    def encoder(self) -> "Encoder":
        from pixhound.neural.loading import encoder_for

        return encoder_for(self.model_name, self.spec.fingerprint)

    @property
    def sizing(self) -> "Sizing":
        from pixhound.images.decode import covering

        # Large enough that the model's own resampling, which comes next, decides how the picture looks.
        return covering(2 * self.encoder.recipe["resize"])

    def guess(self, text: str) -> Guess:
        """Even odds at the cosine of a fair description."""
        return Guess(self.encoder.embed_text(text), _STEEPNESS / 2, _STEEPNESS * (1 - self.typical_match))

    def for_photos(self, count: int) -> "Neural":
        assert self.model
        quickest = Neural(self.settings, self.model)
        if count >= _WORTH_A_GPU and self.encoder:
            from pixhound.neural.gpu import TorchEncoder, find_gpu

            quickest._on_gpu = (device := find_gpu()) and TorchEncoder(self.model_name, self.spec.fingerprint, device)
        return quickest

    def extract(self, batch: Batch) -> NDArray[Any]:
        return (self._on_gpu or self.encoder).embed_images(batch.images)
