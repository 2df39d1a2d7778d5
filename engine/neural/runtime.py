"""Runs an exported model. It needs neither torch nor transformers, so a query starts quickly."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before its import, or ONNX Runtime would report its use over the network


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


def session(model: Path | bytes, threads: int = 1) -> Any:
    """One thread by default: indexing runs a photo on each core, and a result must not depend on how many there are."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.recipe = json.loads((folder / "recipe.json").read_text())

    @cached_property
    def _image_model(self) -> Any:
        return session(self._folder / "image.onnx")

    @cached_property
    def _text_model(self) -> tuple[Any, Any]:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._folder / "tokenizer.json")), session(self._folder / "text.onnx")

    def pixels(self, image: "Image") -> NDArray[np.float32]:
        """The model's input (3, side, side): squashed for SigLIP, cut from the middle for CLIP."""
        side, box = self.recipe["side"], None
        if self.recipe["crop"]:
            kept = min(image.size) * min(1, side / self.recipe["resize"])
            left, top = (image.width - kept) / 2, (image.height - kept) / 2
            box = (left, top, left + kept, top + kept)
        values = np.asarray(image.resize((side, side), self.recipe["resample"], box), np.float32) / 255
        return np.ascontiguousarray(
            ((values - self.recipe["mean"]) / self.recipe["std"]).transpose(2, 0, 1), np.float32
        )

    def embed_images(self, images: Sequence["Image"]) -> NDArray[np.float16]:
        vectors = [self._image_model.run(None, {"input": self.pixels(image)[None]})[0][0] for image in images]
        return unit(np.array(vectors)).astype("<f2")

    def embed_text(self, text: str) -> NDArray[np.float32]:
        tokenizer, model = self._text_model
        ids = tokenizer.encode(text.encode(errors="replace").decode()).ids
        return unit(model.run(None, {"input": np.array([ids], np.int64)})[0][0])
