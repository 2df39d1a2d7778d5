"""Trains the student to place random views of a picture where the teacher places the picture."""

import math
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch.nn import functional
from tqdm import tqdm

from pixhound.common.cores import usable_cores
from pixhound.common.settings import SCENE_SIDE
from pixhound.neural.runtime import session
from pixhound.training.graph import as_onnx
from pixhound.training.photos import random_box
from pixhound.training.student import Backbone, Student
from pixhound.training.tuning import divergence, tune

_RIDGE = 0.4  # for each picture
_STEADINESS = 0.7  # the weight of a change between a picture and its copy, beside that of an error
_CLASS_RIDGE = 1.0  # a class counts as having been seen this many times more, with nothing left to explain
_BATCH = 48
# A view is about this share of each side, and is shown at the scale at which the whole picture will be.
_VIEW, _VIEW_SIDE = (0.65, 1.0), 176
_RATE = 1e-3
_WORD_SHARPNESS = 25  # turns cosines to words into log odds among those words
_WORD_LOSS, _CLASS_LOSS = 0.1, 0.1  # beside the cosine loss

Outputs = tuple[torch.Tensor, torch.Tensor]  # the backbone's features and class scores


def _view(image: Image.Image, chance: random.Random) -> Image.Image:
    """A random crop, perhaps mirrored."""
    crop = image.resize((_VIEW_SIDE, _VIEW_SIDE), Image.Resampling.BILINEAR, random_box(image, chance, _VIEW))
    return ImageOps.mirror(crop) if chance.random() < 0.5 else crop


def squares(images: Sequence[Image.Image]) -> torch.Tensor:
    """As indexing gives them to the network."""
    return torch.from_numpy(np.array([each.resize((SCENE_SIDE,) * 2, Image.Resampling.BILINEAR) for each in images]))


def backbone_outputs(backbone: Backbone, images: Sequence[Image.Image]) -> Outputs:
    """By ONNX Runtime, as when indexing."""
    network = session(as_onnx(backbone).SerializeToString())

    def run(start: int) -> Any:
        return network.run(None, {"pixels": squares(images[start : start + 4]).numpy()})

    with ThreadPoolExecutor(usable_cores()) as pool:
        outputs = list(tqdm(pool.map(run, range(0, len(images), 4)), "features", len(images) // 4, mininterval=10))
    features, classes = (torch.from_numpy(np.concatenate(each)) for each in zip(*outputs, strict=True))
    return features, classes


def _ridge(inputs: torch.Tensor, targets: torch.Tensor, penalty: torch.Tensor) -> torch.Tensor:
    return torch.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets).T


@torch.no_grad()
def fit_head(student: Student, outputs: Outputs, targets: torch.Tensor, changes: torch.Tensor | None = None) -> None:
    """By ridge regression: the features first, and then the classes on what those leave unexplained.

    `changes` holds how the features of some pictures differ from their copies'. The head learns to ignore those.
    """
    features, chances = outputs[0], outputs[1].softmax(1)
    student.mean.copy_(features.mean(0))
    student.spread.copy_((spread := features.std(0)) + 0.05 * spread.mean())  # some features are always zero
    standard, penalty = student.standardised(features), _RIDGE * torch.eye(len(spread))
    if changes is not None:
        penalty = penalty / 4 + _STEADINESS * (changes / student.spread).T.cov()
    student.from_features.bias.copy_(targets.mean(0))
    student.from_features.weight.copy_(_ridge(standard, targets, len(targets) * penalty))
    unexplained = targets - student.from_features(standard)
    student.from_classes.weight.copy_(_ridge(chances, unexplained, _CLASS_RIDGE * torch.eye(chances.shape[1])))


def distil(
    student: Student,
    images: Sequence[Image.Image],
    targets: torch.Tensor,
    first_classes: torch.Tensor,
    words: torch.Tensor,
    epochs: float,
    seed: int,
    checkpoint: Path,
) -> None:
    """Tunes every layer.

    Besides nearing the teacher's vector, a picture must rank the `words` as the teacher's does. It must also keep its
    first class scores, since the backbone knows many things that these pictures do not show.
    """
    shuffling = np.random.default_rng(seed)
    order = np.concatenate([shuffling.permutation(len(images)) for _ in range(math.ceil(epochs))])

    def loss(step: int) -> Any:
        chosen, chance = order[step * _BATCH : (step + 1) * _BATCH], random.Random(f"{seed} {step}")
        pixels = torch.from_numpy(np.array([_view(images[at], chance) for at in chosen]))
        features, classes = student.backbone(pixels)
        found, wanted = functional.normalize(student.meaning(features, classes)), targets[chosen]
        of_words = divergence(_WORD_SHARPNESS * found @ words.T, _WORD_SHARPNESS * wanted @ words.T)
        of_classes = divergence(classes, first_classes[chosen])
        return 1 - (found * wanted).sum(1).mean() + _WORD_LOSS * of_words + _CLASS_LOSS * of_classes

    tune(student, loss, _RATE, math.ceil(epochs * len(images) / _BATCH), checkpoint)
