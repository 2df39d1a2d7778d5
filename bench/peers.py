"""What pixhound is measured against, each with the shortcuts that its library offers. Missing ones are left out."""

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

_LARGE_FILE = 200_000  # bytes. A smaller photo needs more than an eighth of its size to fill a histogram
_HASHED_SIDE, _PDQ_SIDE = 32, 512  # at which each looks at a picture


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


def _small_grey(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.draft("L", (_HASHED_SIDE, _HASHED_SIDE))
        return image.convert("L").resize((_HASHED_SIDE, _HASHED_SIDE), Image.Resampling.LANCZOS)


def phash(path: Path) -> NDArray[Any]:
    import imagehash

    return np.asarray(imagehash.phash(_small_grey(path)).hash, np.float32).ravel()


def phashes(path: Path) -> NDArray[np.bool_]:
    """The bits of the picture as it is, and then mirrored and turned in every way."""
    import imagehash

    turned = [grey := _small_grey(path), *map(grey.transpose, Image.Transpose)]
    return np.array([imagehash.phash(each).hash.ravel() for each in turned])


def pdq_hashes(path: Path) -> NDArray[np.bool_]:
    """The same for Meta's PDQ."""
    import pdqhash

    with Image.open(path) as image:
        image.thumbnail((_PDQ_SIDE, _PDQ_SIDE))
        return np.array(pdqhash.compute_dihedral(np.asarray(image.convert("RGB")))[0], bool)


def hsv_histogram(path: Path) -> NDArray[Any]:
    """8 x 12 x 3 bins, square-rooted for Hellinger's distance."""
    import cv2

    cv2.setNumThreads(1)  # each core has a photo of its own
    reduction = cv2.IMREAD_REDUCED_COLOR_8 if path.stat().st_size > _LARGE_FILE else cv2.IMREAD_REDUCED_COLOR_2
    image: Any = cv2.imread(str(path), reduction | cv2.IMREAD_IGNORE_ORIENTATION)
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
