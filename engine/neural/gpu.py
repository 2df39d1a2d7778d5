"""Embeds photos with torch on a GPU."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from pixhound.neural.files import fetch_same
from pixhound.neural.loading import encoder_for
from pixhound.neural.runtime import unit

if TYPE_CHECKING:
    from PIL.Image import Image


def find_gpu() -> str | None:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class TorchEncoder:
    """Worker threads decode side by side, and take turns on the device."""

    def __init__(self, name: str, fingerprint: str, device: str) -> None:
        from pixhound.neural.export import Tower, load_model

        source = fetch_same(name, fingerprint)
        self._pixels, self._device = encoder_for(name, fingerprint).pixels, device
        self._tower = Tower(load_model(source), "image").to(device)
        self._turn = threading.Lock()

    def embed_images(self, images: Sequence["Image"]) -> NDArray[np.float16]:
        batch = torch.from_numpy(np.stack([self._pixels(image) for image in images]))
        with self._turn, torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=self._device == "cuda"):
            return unit(self._tower(batch.to(self._device)).float().cpu().numpy()).astype("<f2")
