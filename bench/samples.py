"""Photos and queries to measure with."""

import io
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pixhound.collection import Collection
from pixhound.colour.palette import PALETTES
from pixhound.colour.regions import PLACES
from pixhound.common.cores import usable_cores
from pixhound.demo.scenes import KINDS, draw_folder
from pixhound.errors import PixhoundError
from pixhound.images.decode import inside, load
from pixhound.sources.listing import EXTENSIONS, extension

_MOST_DRAWN = 100  # of each kind; crops of them make up the rest


def photos_in(folder: Path) -> list[Path]:
    visible = (path for path in folder.resolve().rglob("[!.]*") if extension(bytes(path)) in EXTENSIONS)
    if not (paths := sorted(path for path in visible if path.is_file())):
        raise PixhoundError(f"there are no photos in {folder}")
    return paths


def _spread(folder: Path, number: int, suffix: str) -> Path:
    (path := folder / f"{number // 1000:04}" / f"{number:07}{suffix}").parent.mkdir(parents=True, exist_ok=True)
    return path


def crops(sources: list[Path], folder: Path, count: int, size: tuple[int, int] = (384, 256)) -> list[Path]:
    """That many different JPEGs, each a random crop of a source, perhaps mirrored."""

    def make(first: int) -> list[Path]:
        image, made = load(sources[first], inside(2 * size[0])).image, []
        for number in range(first, count, len(sources)):
            random = np.random.default_rng(number)
            part = random.uniform(0.55, 1, 2) * image.size
            corner = random.random(2) * (image.size - part)
            crop = image.resize(size, Image.Resampling.BILINEAR, (*corner, *(corner + part)))
            made.append(_spread(folder, number, ".jpg"))
            (crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if number % 2 else crop).save(made[-1], quality=85)
        return made

    with ThreadPoolExecutor(usable_cores()) as pool:
        return sorted(itertools.chain.from_iterable(pool.map(make, range(min(count, len(sources))))))


def drawn(scratch: Path, count: int) -> list[Path]:
    """Different drawn scenes in `scratch/photos`."""
    each = min(_MOST_DRAWN, -(-count // len(KINDS)))
    return crops(draw_folder(scratch / "drawn", each, (480, 320)), scratch / "photos", count)


def repeated(sources: list[Path], folder: Path, count: int, edition: int = 0) -> list[Path]:
    """The sources over and over, each with its own bytes after the image, so that no copy can skip its decode."""
    made = [_spread(folder, number, sources[number % len(sources)].suffix) for number in range(count)]
    for number, path in enumerate(made):
        path.write_bytes(sources[number % len(sources)].read_bytes() + number.to_bytes(4) + edition.to_bytes(4))
    os.sync()  # so that writing them back does not fall into a timed run
    return made


def camera_sized(scratch: Path) -> list[Path]:
    """Drawn scenes at 12 MP, with grain, so that they weigh what a camera's files do."""
    paths = draw_folder(scratch / "camera", 1, (1000, 750))
    for path in paths:
        pixels = np.asarray(Image.open(io.BytesIO(path.read_bytes())).resize((4000, 3000)))
        grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
        Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return paths


class Queries:
    """Many different queries of each kind, for one collection."""

    def __init__(self, photos: Collection) -> None:
        self.random = np.random.default_rng(0)
        self._colours = PALETTES[photos.info().settings["palette"]].names
        known = photos.keywords.list()
        built_in = [each.keyword for each in known if each.built_in]
        self._words = built_in or [each.keyword for each in known if each.colours]
        self._placeable = [each.keyword for each in known if each.colours and each.keyword in self._words]
        offsets = self.random.choice(len(photos), min(len(photos), 400), replace=False).tolist()
        self.paths = [os.fspath(photos.search(offset=offset, limit=1)[0]) for offset in offsets]

    def pick(self, choices: list[Any], count: int = 1) -> list[Any]:
        return [choices[at] for at in self.random.choice(len(choices), count, replace=count > len(choices))]

    def colours(self) -> str:
        """One, two or three colours, two in three of them placed."""
        terms = self.pick(self._colours, int(self.random.integers(1, 4)))
        return ", ".join(f"{colour} {self.pick([*PLACES, *[''] * 5])[0]}".strip() for colour in terms)

    def keywords(self) -> str:
        """A word alone, a word in a place, or two words."""
        kind = self.random.integers(3)
        if kind == 1 and self._placeable:
            return f'"{self.pick(self._placeable)[0]}" {self.pick(list(PLACES))[0]}'
        return ", ".join(f'"{word}"' for word in self.pick(self._words, 2 if kind == 2 else 1))

    def example(self) -> str:
        return str(self.pick(self.paths)[0])
