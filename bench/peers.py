"""What pixhound is measured against. A peer that is not installed is left out."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixhound.common.cores import usable_cores
from pixhound.common.settings import SCENE_SIDE
from pixhound.sources.listing import RAW, extension

# A peer turns a file into a vector whose Euclidean distance is the peer's own measure.
Peer = Callable[[Path], NDArray[Any]]


def decode_only(path: Path) -> None:
    """The floor for indexing: Pillow with `draft`, asked for the size that pixhound asks for; or LibRaw."""
    file: Path | io.BytesIO = path
    if extension(bytes(path)) in RAW:
        import rawpy

        with rawpy.imread(str(path)) as raw:
            try:
                preview = raw.extract_thumb().data
            except rawpy.LibRawError:
                preview = raw.postprocess(half_size=True)
        if not isinstance(preview, bytes):
            return
        file = io.BytesIO(preview)
    with Image.open(file) as image:
        image.draft("RGB", (SCENE_SIDE, SCENE_SIDE))
        image.load()


def phash(path: Path) -> NDArray[Any]:
    import imagehash

    with Image.open(path) as image:
        return np.asarray(imagehash.phash(image).hash, np.float32).ravel()


def hsv_histogram(path: Path) -> NDArray[Any]:
    """8 x 12 x 3 bins, square-rooted for Hellinger's distance."""
    import cv2

    image: Any = cv2.imread(str(path))
    counts = cv2.calcHist(
        [cv2.cvtColor(image, cv2.COLOR_BGR2HSV)], [0, 1, 2], None, [8, 12, 3], [0, 180, 0, 256, 0, 256]
    )
    return np.sqrt(counts.ravel() / counts.sum())  # type: ignore[no-any-return]


def installed() -> dict[str, Peer]:
    known = {"OpenCV HSV histogram": ("cv2", hsv_histogram), "ImageHash pHash": ("imagehash", phash)}
    return {name: peer for name, (module, peer) in known.items() if find_spec(module)}


def on_all_cores(work: Callable[[Path], Any], paths: list[Path]) -> list[Any]:
    pieces = [paths[at : at + 8] for at in range(0, len(paths), 8)]
    with ThreadPoolExecutor(usable_cores()) as pool:
        return [result for piece in pool.map(lambda piece: list(map(work, piece)), pieces) for result in piece]
