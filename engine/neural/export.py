"""Turns a transformers model into two small ONNX files, once per machine."""

import contextlib
import json
import logging
import re
import string
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from PIL import Image
from sklearn.datasets import load_sample_images
from tokenizers import Regex, normalizers, processors
from transformers.convert_slow_tokenizer import SpmConverter

from pixhound.errors import PixhoundError
from pixhound.neural.files import log
from pixhound.neural.runtime import Encoder, session, unit

Quantiser = Callable[[Path, Path], None]  # from one ONNX file to another

LEAST_COSINE = 0.98
_SUBJECTS = ("sunset", "meadow", "coast", "desert", "snow", "forest")


class Tower(torch.nn.Module):
    """One half of the model, as a function from its input to its embedding."""

    def __init__(self, model: Any, half: str) -> None:
        super().__init__()
        self.model, self.half_name = model, half

    def forward(self, inputs: torch.Tensor) -> Any:
        return getattr(self.model, f"get_{self.half_name}_features")(inputs).pooler_output


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The libraries print pages of remarks that a user can do nothing about."""
    transformers.logging.disable_progress_bar()
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def load_model(source: Path) -> Any:
    with _quietly():
        try:
            kind = transformers.AutoConfig.from_pretrained(source).model_type
            if kind not in ("clip", "siglip"):
                raise ValueError(f"it is a {kind} model, not CLIP or SigLIP")
            return transformers.AutoModel.from_pretrained(
                source, dtype=torch.float32, attn_implementation="eager"
            ).eval()
        except (OSError, ValueError) as error:
            raise PixhoundError(f"cannot use the model in {source}: {str(error).splitlines()[0]}") from None


def _recipe(source: Path, model: Any) -> dict[str, Any]:
    try:
        processor = json.loads((source / "preprocessor_config.json").read_text())
    except OSError:
        processor = json.loads((source / "processor_config.json").read_text())["image_processor"]
    side, siglip, size = model.config.vision_config.image_size, model.config.model_type == "siglip", processor["size"]
    return {
        "side": side,
        "resize": size.get("shortest_edge", side) if isinstance(size, dict) else size,
        "crop": not siglip,
        "resample": processor["resample"],
        "mean": processor["image_mean"],
        "std": processor["image_std"],
        "dimensions": model.config.vision_config.hidden_size if siglip else model.config.projection_dim,
        # SigLIP gives even odds only to a full caption. A few words that are true fall short of that by this much.
        "typical_match": round((-model.logit_bias / model.logit_scale.exp()).item() - 0.04, 2) if siglip else 0.25,
    }


def _tokenizer(source: Path, length: int) -> Any:
    """The model's tokenizer in the form that the small `tokenizers` library runs."""
    loaded = transformers.AutoTokenizer.from_pretrained(source)
    tokenizer: Any = getattr(loaded, "backend_tokenizer", None)
    if tokenizer is None:  # SigLIP: SentencePiece, on lower-case text without punctuation
        tokenizer = SpmConverter(loaded).converted()
        unpunctuated = normalizers.Replace(Regex(f"[{re.escape(string.punctuation)}]"), "")
        tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), unpunctuated, tokenizer.normalizer])
        end = (loaded.eos_token, loaded.eos_token_id)
        tokenizer.post_processor = processors.TemplateProcessing(f"$A {end[0]}", special_tokens=[end])
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=loaded.pad_token_id)
    return tokenizer


def _whole_tensor_int8(source: Path, target: Path) -> None:
    floats = {"DefaultTensorType": onnx.TensorProto.FLOAT}  # it cannot tell what a blockwise layer puts out
    quantize_dynamic(source, target, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8, extra_options=floats)


def _blockwise_int8(source: Path, target: Path, only_layers: str = "") -> None:
    model = onnx.load(source)
    others = [node.name for node in model.graph.node if only_layers not in node.name]
    quantizer = MatMulNBitsQuantizer(
        model, bits=8, block_size=128, is_symmetric=True, accuracy_level=4, nodes_to_exclude=others
    )
    quantizer.process()
    onnx.save(quantizer.model.model, target)


def _mixed_int8(source: Path, target: Path) -> None:
    """SigLIP 2 feeds a few huge numbers to each block's last layer, which one scale for a whole tensor cannot hold."""
    _blockwise_int8(source, target, only_layers="fc2")
    _whole_tensor_int8(target, target)


def _export_tower(tower: Tower, samples: list[Any], target: Path, ways: list[Quantiser]) -> None:
    """Keep the first of the `ways`, fastest first, that is faithful on this processor; else float32."""
    with torch.inference_mode():
        expected = unit(np.vstack([tower(torch.from_numpy(sample[None])).numpy() for sample in samples]))
    full = target.with_suffix(".float32")
    torch.onnx.export(
        tower, (torch.from_numpy(samples[0][None]),), full, input_names=["input"], dynamo=False, opset_version=20
    )
    for quantise in ways:
        quantise(full, target)
        model = session(target)
        found = unit(np.vstack([model.run(None, {"input": sample[None]})[0] for sample in samples]))
        if (found * expected).sum(axis=1).mean() >= LEAST_COSINE:
            full.unlink()
            return
    full.replace(target)


def _sample_photos() -> list[Image.Image]:
    """Two real photos that come with scikit-learn, whole and in quarters."""
    photos = load_sample_images().images
    quarters = [part for photo in photos for half in np.array_split(photo, 2) for part in np.array_split(half, 2, 1)]
    return list(map(Image.fromarray, photos + quarters))


def export(source: Path, folder: Path) -> None:
    log.warning("Preparing the model for this processor, once; this takes about a minute")
    model = load_model(source)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _quietly(), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (made := Path(scratch) / "made").mkdir()
        (made / "recipe.json").write_text(json.dumps(_recipe(source, model)))
        tokenizer = _tokenizer(source, model.config.text_config.max_position_embeddings)
        tokenizer.save(str(made / "tokenizer.json"))
        texts = [np.array(tokenizer.encode(f"a photo of a {kind}").ids) for kind in _SUBJECTS]
        _export_tower(Tower(model, "text").eval(), texts, made / "text.onnx", [_blockwise_int8])
        images = list(map(Encoder(made).pixels, _sample_photos()))
        ways: list[Quantiser] = [_whole_tensor_int8, _mixed_int8, _blockwise_int8]
        _export_tower(Tower(model, "image").eval(), images, made / "image.onnx", ways)
        with contextlib.suppress(OSError):  # another process has just made the same
            made.rename(folder)
