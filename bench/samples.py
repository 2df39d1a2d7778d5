"""Photos and queries to measure with."""

import io
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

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
