"""Whether one file could have been made from another by resizing and compressing alone.

The test is to make it again: resize the source, and compress the result as the target was compressed. Whatever the
target differs by, beyond the error that this brings, is something that the source does not hold.
"""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixhound.duplicates.noise import Errors, compressed_like, differences, measure
from pixhound.images import srgb
from pixhound.images.decode import TURNS
from pixhound.images.stored import StoredImage
from pixhound.kernels.differences import BLOCK

Box = tuple[int, int, int, int]

_LANCZOS = Image.Resampling.LANCZOS
# None stands for bilinear sampling that does not smooth first, as OpenCV and graphics cards resize.
_FILTERS = (*(Image.Resampling[name] for name in "LANCZOS BICUBIC BILINEAR BOX HAMMING NEAREST".split()), None)
# `detail_beyond` is below the first for a plain enlargement, and below the second even for a sharpened one.
NO_DETAIL, REAL_DETAIL = 0.02, 0.075
_SAMPLE_SIDE = 256
_MACROBLOCK = 16  # JPEG's grid, with its colour at half size
_UNDOING = {6: 8, 8: 6}  # every other orientation undoes itself


class Remake:
    """An attempt to make `target` from `source`. The resizing filter is chosen on a sample of the picture.

    `is_exact` says whether that sample comes out the same to the last bit.
    """

    def __init__(self, source: StoredImage, target: StoredImage) -> None:
        self.source, self.target = source, target
        self._pixels = self._turned_like_target(source.pixels)
        self.resizes = self._pixels.size != target.pixels.size
        self._box = _busiest_part(target.pixels)
        self._actual = target.pixels.crop(self._box)
        # A copy may have had its colours converted to sRGB, or may only have lost its profile.
        conversions = (False, True) if source.profile and not target.profile else (False,)
        tries = []
        for recipe in product(_FILTERS if self.resizes else [_LANCZOS], conversions):
            predicted = self._predict(self._box, *recipe)
            compressed = compressed_like(predicted, target)
            # Only JPEG's compression can be repeated.
            errors, _, detail = differences(self._actual, compressed if target.jpeg_options else predicted)
            self.is_exact = _nearly_all_zero(errors, detail) or predicted.tobytes() == self._actual.tobytes()
            tries.append((-1 if self.is_exact else errors.sum(), recipe, predicted, compressed))
            if self.is_exact:
                break
        _, self._recipe, self._predicted, compressed = min(tries, key=lambda each: each[0])
        self.sample = measure(self._predicted, compressed, self._actual)

    def _turned_like_target(self, image: Image.Image) -> Image.Image:
        ours, theirs = self.source.orientation, self.target.orientation
        for orientation in (ours, _UNDOING.get(theirs, theirs)) if ours != theirs else ():
            image = image.transpose(TURNS[orientation]) if orientation in TURNS else image
        return image

    def _in_source(self, box: Box) -> Any:
        sizes, target_sizes = self._pixels.size * 2, self.target.pixels.size * 2
        return tuple(edge * size / target for edge, size, target in zip(box, sizes, target_sizes, strict=True))

    def _predict(self, box: Box, resampling: Image.Resampling | None, convert: bool) -> Image.Image:
        size, part = (box[2] - box[0], box[3] - box[1]), self._in_source(box)
        if resampling is None:
            resized = self._pixels.transform(size, Image.Transform.EXTENT, part, Image.Resampling.BILINEAR)
        else:
            resized = self._pixels.resize(size, resampling, part)
        return srgb.to_srgb(resized, self.source.profile) if convert else resized

    def whole(self) -> tuple[Errors, Errors]:
        """The errors over the whole picture: in brightness, and in all three channels."""
        predicted = self._predict((0, 0, *self.target.pixels.size), *self._recipe)
        images = predicted, compressed_like(predicted, self.target), self.target.pixels
        brightness, colour = measure(*(image.convert("L") for image in images)), measure(*images)
        return (brightness if self.target.jpeg_options else brightness.calibrated()), colour

    def source_shows_target_steps(self) -> bool:
        """Whether the source has been through the target's own JPEG quantisation, and so descends from it.

        A picture's cosine coefficients fall anywhere between two steps, on average a quarter of a step from the
        nearer one, unless they were once rounded to those steps.
        """
        if not self.target.jpeg_options:
            return False
        brightness = np.asarray(self._predicted.convert("L"), np.float32) - 128
        rows, columns = (side // BLOCK for side in brightness.shape)
        blocks = brightness[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2)
        waves = np.cos(np.pi * np.outer(np.arange(BLOCK), np.arange(BLOCK) + 0.5) / BLOCK)
        waves /= np.linalg.norm(waves, axis=1, keepdims=True)
        steps = np.reshape(self.target.jpeg_options["qtables"][0], (BLOCK, BLOCK))
        in_steps = np.abs(waves @ blocks @ waves.T / steps)
        for least_step in (3, 12):  # later edits blur the small steps first
            telling = in_steps[(in_steps > 0.5) & (steps >= least_step)]  # zero lies on every grid
            # 0.144 is the deviation of a distance that falls anywhere, so this is four standard errors below.
            if len(telling) and np.abs(telling - telling.round()).mean() < 0.245 - 4 * 0.144 / len(telling) ** 0.5:
                return True
        return False

    def keeps_transparency(self) -> bool:
        if self.source.alpha is None or self.target.alpha is None:
            return self.target.alpha is None
        alpha = self._turned_like_target(self.source.alpha).resize(self.target.alpha.size, self._recipe[0])
        return bool(differences(alpha, self.target.alpha)[0].max() <= 4)


def _nearly_all_zero(errors: NDArray[Any], detail: NDArray[Any]) -> bool:
    """Of the blocks with some detail. At a sample's rim, JPEG's colour is interpolated from other neighbours."""
    inner = np.s_[1:-1, 1:-1] if min(errors.shape) > 2 else np.s_[:]
    return bool(np.mean(errors[inner][detail[inner] >= np.mean(detail[inner]) / 4] == 0) >= 0.9)


def _busiest_part(image: Image.Image) -> Box:
    """The square with the most detail, on JPEG's grid."""
    halved = image.reduce(2).convert("L")
    detail = np.sqrt(differences(halved, halved)[2])  # a value for each macroblock
    down, across = np.minimum(detail.shape, _SAMPLE_SIDE // _MACROBLOCK).tolist()
    totals = np.pad(detail.cumsum(axis=0, dtype=np.float64).cumsum(axis=1), ((1, 0), (1, 0)))
    sums = totals[down:, across:] - totals[:-down, across:] - totals[down:, :-across] + totals[:-down, :-across]
    top, left = (int(at) * _MACROBLOCK for at in np.unravel_index(sums.argmax(), sums.shape))
    return left, top, min(image.width, left + _SAMPLE_SIDE), min(image.height, top + _SAMPLE_SIDE)


def detail_beyond(image: StoredImage, other: StoredImage) -> float:
    """The part of an image's gradient that is too fine for a smaller one's size. An enlargement has next to none."""
    part, scale = image.pixels.crop(_busiest_part(image.pixels)).convert("L"), (other.area / image.area) ** 0.5
    reduced = part.resize((max(1, round(part.width * scale)), max(1, round(part.height * scale))), _LANCZOS)
    lost, _, detail = differences(part, reduced.resize(part.size, _LANCZOS))
    return float(lost.mean() / (detail.mean() + 1))
