"""Finds a model's files, and the place where its export is kept."""

import fnmatch
import logging
import os
from importlib.util import find_spec
from pathlib import Path

from xxhash import xxh3_64

from pixhound.common.text import printable
from pixhound.errors import PixhoundError

_NEEDED = ("onnx", "tokenizers", "torch", "transformers")
_SMALL_FILES = ["*.json", "*.model", "*.txt"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")

log = logging.getLogger("pixhound")


def require_extra() -> None:
    if not all(map(find_spec, _NEEDED)):
        raise PixhoundError('this needs the neural extra: run pip install ".[neural]" in the pixhound source folder')


def export_folder(fingerprint: str) -> Path:
    import platformdirs

    return platformdirs.user_cache_path("pixhound") / "models" / fingerprint


def _weights_in(folder: Path) -> list[Path]:
    return next((found for pattern in _WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


def fingerprint_of(folder: Path) -> str:
    digest = xxh3_64()
    for path in _weights_in(folder):
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                digest.update(block)
    return digest.hexdigest()


def fetch(name: str) -> Path:
    """The folder that holds a model. Once it is in the hub's cache, the network is not asked again."""
    if os.path.isabs(name):
        if not _weights_in(Path(name)):
            raise PixhoundError(f"{printable(name)} holds no model.safetensors")
        return Path(name)
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(name, "tokenizer_config.json")
        if (
            isinstance(cached, str)
            and _weights_in(folder := Path(cached).parent)
            and any(folder.glob("*processor_config.json"))
        ):
            return folder
        files = hub.list_repo_files(name)
        for pattern in _WEIGHTS:
            if weights := fnmatch.filter(files, pattern):
                size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(name, file)).size or 0 for file in weights)
                log.warning("Downloading %s from huggingface.co, once: %.0f MB", name, size / 1e6)
                return Path(hub.snapshot_download(name, allow_patterns=[*_SMALL_FILES, pattern]))
    except Exception as error:  # the hub's client raises many kinds
        raise PixhoundError(f"cannot fetch the model {printable(name)}: {str(error).strip().splitlines()[0]}") from None
    raise PixhoundError(f"{printable(name)} has no PyTorch weights")


def fetch_same(name: str, fingerprint: str) -> Path:
    if fingerprint_of(folder := fetch(name)) != fingerprint:
        raise PixhoundError(
            f"{printable(name)} has changed since this index was made: give it to `pixhound index --model`"
        )
    return folder
