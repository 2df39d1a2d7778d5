"""Trains the student to place random views of a photo where the teacher places the photo."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from torch.nn import functional
from tqdm import tqdm

from pixhound.common.settings import THUMBNAIL_SIDE
from pixhound.training.student import OUTPUTS, Student

_BATCH = 128
_RATE = 6e-3
_DECAY = 0.1
# Most epochs use smaller views, which are cheaper; the last ones adapt to the real size.
_SMALL_SIDE, _SMALL_EPOCHS = 96, 0.88
_NEIGHBOURS, _TEMPERATURE, _NEIGHBOUR_WEIGHT = 2048, 0.1, 0.15
_RESAMPLERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)


def principal_axes(centred: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count].copy()


def augment(photo: Image.Image, side: int, random: np.random.Generator) -> NDArray[np.uint8]:
    """A random view: cropped, mirrored, relit, and as soft or as sharp as thumbnails of other photos are."""
    zoom = random.uniform(0.55 if side < THUMBNAIL_SIDE else 0.75, 1.05) * random.uniform(0.85, 1.15, 2)
    width, height = np.minimum(zoom, 1) * THUMBNAIL_SIDE
    left, top = random.uniform(0, THUMBNAIL_SIDE - width), random.uniform(0, THUMBNAIL_SIDE - height)
    view = photo.resize((side, side), _RESAMPLERS[random.integers(3)], (left, top, left + width, top + height))
    if random.random() < 0.5:
        view = view.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    if random.random() < 0.2:
        view = view.filter(ImageFilter.SHARPEN if random.random() < 0.5 else ImageFilter.SMOOTH)
    saturation, gain = random.uniform(0.75, 1.35), random.uniform(0.8, 1.2) * random.uniform(0.96, 1.04, (3, 1))
    mix = gain * (saturation * np.eye(3) + (1 - saturation) / 3)
    offset = np.full((3, 1), 128 * (1 - gain.mean()) * random.random() + random.uniform(-12, 12))
    return np.asarray(view.convert("RGB", tuple(np.hstack([mix, offset]).ravel())))


def distil(photos: list[Image.Image], embeddings: NDArray[np.float32], epochs: int, seed: int) -> Student:
    centred = embeddings - embeddings.mean(axis=0)
    targets = functional.normalize(torch.from_numpy(centred @ principal_axes(centred, OUTPUTS)))
    batch = min(_BATCH, len(photos))
    steps = epochs * (len(photos) // batch)

    def make_batch(step: int) -> tuple[NDArray[np.uint8], torch.Tensor, torch.Tensor]:
        epoch, position = divmod(step, len(photos) // batch)
        chosen = np.random.default_rng([seed, epoch]).permutation(len(photos))[position * batch :][:batch]
        random = np.random.default_rng([seed, epoch, position + 1])
        side = _SMALL_SIDE if epoch < _SMALL_EPOCHS * epochs else THUMBNAIL_SIDE
        pixels, wanted = np.stack([augment(photos[i], side, random) for i in chosen]), targets[chosen]
        if side == _SMALL_SIDE and random.random() < 0.6:  # splice in a strip of another photo, and of its target
            width = int(random.integers(side // 6, side // 2))
            strip = slice(width) if random.random() < 0.5 else slice(side - width, side)
            pixels[:, :, strip] = np.roll(pixels, 1, axis=0)[:, :, strip]
            wanted = functional.normalize(torch.lerp(wanted, wanted.roll(1, 0), width / side))
        return pixels, wanted, targets[random.integers(len(photos), size=_NEIGHBOURS)]

    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the same sums on any number of cores; a second core makes the batches
    student = Student()
    matrices = [layer.weight for layer in student.layers[1:]]
    others = [parameter for parameter in student.parameters() if not any(parameter is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, _RATE, _DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _RATE, weight_decay=_DECAY, fused=True),
    ]
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(make_batch, 0)
        for step in tqdm(range(steps), "student", mininterval=5):
            (pixels, wanted, neighbours), coming = coming.result(), maker.submit(make_batch, step + 1)
            with torch.autocast("cpu", torch.bfloat16):
                guessed = student.head(student.features(pixels))
            # Point where the teacher points, and see the same photos as near.
            loss = 1 - (guessed * wanted).sum(1).mean()
            nearness = (wanted @ neighbours.T / _TEMPERATURE).softmax(1)
            loss = loss + _NEIGHBOUR_WEIGHT * functional.cross_entropy(guessed @ neighbours.T / _TEMPERATURE, nearness)
            student.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 100, 1 - step / steps)
                optimiser.step()
    return student.eval()
