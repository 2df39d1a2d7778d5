"""The training photos: read from a folder or a zip, less any that also occur in an evaluation set."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixhound.common.settings import THUMBNAIL_SIDE
from pixhound.images.decode import load, square
from pixhound.sources.listing import EXTENSIONS, extension

_SAME_PICTURE = 10  # differing bits of a 64-bit perceptual hash
_VALIDATION = 0.1


def _files(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if extension(bytes(path)) in EXTENSIONS:
                yield str(path.relative_to(source)), path.read_bytes()
        return
    with zipfile.ZipFile(source) as archive:
        for name in sorted(archive.namelist()):
            if extension(name.encode()) in EXTENSIONS:
                yield name, archive.read(name)


def read_photos(source: Path) -> dict[str, Image.Image]:
    return {name: load(data, square(THUMBNAIL_SIDE)).image for name, data in _files(source)}


def _hashes(photos: list[Image.Image]) -> NDArray[np.uint64]:
    import imagehash

    return np.array([int(str(imagehash.phash(photo)), 16) for photo in photos], np.uint64)


def split(photos: list[Image.Image], held_out: list[Path], seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of the training photos and of the validation photos."""
    order = np.random.default_rng(seed).permutation(len(photos))
    usable = np.ones(len(photos), bool)
    if held_out:
        banned = _hashes([photo for source in held_out for photo in read_photos(source).values()])
        usable = np.array([np.bitwise_count(banned ^ own).min() > _SAME_PICTURE for own in _hashes(photos)])
    validation, training = np.split(order, [round(_VALIDATION * len(photos))])
    return training[usable[training]], validation[usable[validation]]
