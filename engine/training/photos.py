"""The training pictures: a seeded sample of each folder, less any that also occur in an evaluation set."""

import io
import math
import random
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixhound.errors import ImageError
from pixhound.images.decode import covering, load
from pixhound.sources.listing import EXTENSIONS, extension

SIDE = 224  # at which the teacher sees a picture
_SAME_PICTURE = 10  # differing bits of a 64-bit perceptual hash
_CROP = (0.45, 0.85)  # of each side


Box = tuple[float, float, float, float]


class Example(NamedTuple):
    name: str  # of its file. Crops of one photo share it, and so stay on one side of the validation split
    image: Image.Image


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.resolve().rglob("*") if extension(bytes(path)) in EXTENSIONS)


def _read(paths: Iterable[Path], side: int) -> Iterator[Example]:
    for path in paths:
        try:
            yield Example(path.name, load(path, covering(side)).image)
        except ImageError as error:
            print(error)


def perceptual_hash(image: Image.Image) -> int:
    import imagehash

    return int(str(imagehash.phash(image)), 16)


def hashes_in(folders: Iterable[Path]) -> NDArray[np.uint64]:
    examples = (example for folder in folders for example in _read(files_in(folder), SIDE))
    return np.array([perceptual_hash(example.image) for example in examples], np.uint64)


def reduced(image: Image.Image, box: Box | None = None) -> Image.Image:
    """The picture, or a part of it, with no side longer than the teacher looks at."""
    left, top, right, bottom = box or (0, 0, *image.size)
    size = (min(SIDE, max(1, round(right - left))), min(SIDE, max(1, round(bottom - top))))
    return image.resize(size, Image.Resampling.BILINEAR, box)


def random_box(image: Image.Image, chance: random.Random, shares: tuple[float, float]) -> Box:
    """A part whose width and height are each between two `shares` of the picture's."""
    width, height = (side * chance.uniform(*shares) for side in image.size)
    left, top = chance.uniform(0, image.width - width), chance.uniform(0, image.height - height)
    return left, top, left + width, top + height


def degraded(image: Image.Image, chance: random.Random) -> Image.Image:
    """A copy that is smaller and compressed, and half of the time cropped."""
    part = reduced(image, random_box(image, chance, (0.55, 1))) if chance.random() < 0.5 else image
    scale = chance.uniform(0.6, 1)
    smaller = part.resize((math.ceil(scale * part.width), math.ceil(scale * part.height)))
    smaller.save(file := io.BytesIO(), "JPEG", quality=chance.randint(40, 90))
    return Image.open(file)


def sample(folder: Path, wanted: int | None, banned: NDArray[np.uint64], seed: int) -> Iterator[Example]:
    """A folder's photos, or `wanted` of them. If it has fewer, the rest are crops. A larger sample only adds."""
    paths, chance = files_in(folder), random.Random(seed)
    chance.shuffle(paths)

    def examples() -> Iterator[Example]:
        kept = []
        for example in _read(paths, 2 * SIDE):
            if np.bitwise_count(banned ^ np.uint64(perceptual_hash(example.image))).min(initial=64) > _SAME_PICTURE:
                kept += [example] if (wanted or 0) > len(paths) else []
                yield example._replace(image=reduced(example.image))
        for _ in count() if kept else ():
            yield from (Example(name, reduced(image, random_box(image, chance, _CROP))) for name, image in kept)

    return islice(examples(), wanted)
