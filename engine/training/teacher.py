"""The large model whose view of a photo the scene network learns."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

TEACHER = "google/siglip-base-patch16-224"
_PROMPTS = ("a photo of {}.", "a photo of a {}.", "this is a picture of the {}.", "{}")


def _unit(vectors: Any) -> NDArray[np.float32]:
    return torch.nn.functional.normalize(vectors.float()).numpy()


@torch.inference_mode()
def embed_photos(photos: list[Image.Image]) -> NDArray[np.float32]:
    model = AutoModel.from_pretrained(TEACHER, dtype=torch.bfloat16).vision_model
    embeddings = []
    for start in tqdm(range(0, len(photos), 16), "teacher"):
        pixels = np.array([photo.resize((224, 224), Image.Resampling.BICUBIC) for photo in photos[start : start + 16]])
        scaled = torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1
        embeddings.append(_unit(model(pixel_values=scaled.bfloat16()).pooler_output))
    return np.concatenate(embeddings)


@torch.inference_mode()
def embed_words(words: list[str]) -> NDArray[np.float32]:
    """Each word's vector, averaged over a few phrasings."""
    model = AutoModel.from_pretrained(TEACHER, dtype=torch.bfloat16).text_model
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    embeddings = []
    for word in tqdm(words, "words"):
        tokens = tokenizer([prompt.format(word) for prompt in _PROMPTS], padding="max_length", return_tensors="pt")
        embeddings.append(_unit(model(input_ids=tokens["input_ids"]).pooler_output).mean(axis=0))
    return _unit(torch.from_numpy(np.stack(embeddings)))
