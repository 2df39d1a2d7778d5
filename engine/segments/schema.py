"""What an index's records and segments hold: its descriptors and the models behind them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pixhound.descriptors import texture
from pixhound.descriptors.base import Space
from pixhound.descriptors.features import Descriptors
from pixhound.descriptors.neural import NeuralModel
from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.settings import PRESETS, Settings
from pixhound.store.layout import Tables


class Schema(NamedTuple):
    descriptors: Descriptors
    scene_model: str  # the fingerprint of the weights that made the scene vectors
    neural: NeuralModel | None

    @property
    def spaces(self) -> dict[str, Space]:
        spaces = {name: descriptor.space for name, descriptor in self.descriptors.by_name.items()}
        if self.neural:
            spaces["neural"] = Space(self.neural.dimensions, np.dtype(np.float16), 2.0, "sphere")
        return spaces


def read_settings(tables: Tables) -> Settings:
    return Settings(**tables.get("settings"))


def read_schema(tables: Tables) -> Schema:
    neural = tables.get("neural")
    descriptors = _descriptors(read_settings(tables), tables.blob("codebook"), tables.get("codebook_number"))
    return Schema(descriptors, tables.get("scene_model"), neural and NeuralModel(**neural))


_descriptors = lru_cache(maxsize=4)(Descriptors)


def _starting_codebook(settings: Settings) -> bytes | None:
    return texture.SHIPPED.read_bytes() if settings == PRESETS["default"] else None


def new_schema(settings: Settings) -> Schema:
    return Schema(_descriptors(settings, _starting_codebook(settings), 1), shipped_vocabulary().scene_model, None)


def write_new_schema(tables: Tables, settings: Settings) -> None:
    tables.set("settings", settings._asdict())
    tables.set("scene_model", shipped_vocabulary().scene_model)
    tables.set("codebook_number", 1)
    if codebook := _starting_codebook(settings):  # a copy, so that a later release's cannot change this index
        tables.set_blob("codebook", codebook)
