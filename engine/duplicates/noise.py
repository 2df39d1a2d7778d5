"""How much two pictures differ, block by block, beside the noise that resizing and compressing explain."""

import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from pixhound.images.stored import StoredImage
from pixhound.kernels.differences import block_differences

# Stands in for WebP, AVIF and HEIC, whose files do not state their settings. Like them, it has one step for all detail.
_OTHER_CODEC: dict[str, Any] = {"qtables": [[23] * 64] * 2, "subsampling": 2}
_LARGEST_JPEG = 65500


class Errors(NamedTuple):
    """Mean squares for each block, in grey levels."""

    found: NDArray[np.float32]  # of the actual picture less the predicted one
    expected: NDArray[np.float32]  # of what compressing the predicted one changes
    tone: NDArray[np.float32]  # the part of `found` that lies in the block's mean, beyond what is expected there
    detail: NDArray[np.float32]  # of the predicted picture's gradient

    @property
    def ratio(self) -> float:
        """The error found over the error expected: about 1 for a true copy. Rounding to bytes explains a little."""
        return float((self.found.mean() + 0.3) / (self.expected.mean() + 0.3))

    @property
    def _detailed(self) -> NDArray[np.bool_]:
        return np.asarray(self.detail >= 0.999 * self.detail.mean())

    def calibrated(self) -> "Errors":
        """For a codec that had a stand-in: the expected error at the level that most blocks show, if that is lower."""
        level = np.median(((self.found + 1) / (self.expected + 1))[self._detailed])
        return self._replace(expected=self.expected * min(1.2 * level, 1))

    def surprise(self, floor: float = 4) -> tuple[float, float]:
        """The unexplained error of a typical block with detail, and of the worst block.

        Its unit is what another encoder (a quarter more noise), another resizing filter (a hundredth of the detail)
        or an earlier generation (`floor`) might add. Where all blocks are somewhat off, the worst counts for less.
        """
        excess = (self.found - self.expected) / (self.expected / 4 + self.detail / 100 + floor)
        typical = max(0.0, float(np.quantile(excess[self._detailed], 0.75)))
        return typical, float(excess.max()) / (1 + min(typical, 2) / 2)


def differences(first: Image.Image, second: Image.Image) -> NDArray[np.float32]:
    """`block_differences` of two images of one size and mode."""
    return block_differences(*(np.asarray(image).reshape(image.height, image.width, -1) for image in (first, second)))


def measure(predicted: Image.Image, compressed: Image.Image, actual: Image.Image) -> Errors:
    found, found_tone, detail = differences(predicted, actual)
    expected, expected_tone, _ = differences(predicted, compressed)
    return Errors(found, expected, found_tone - expected_tone, detail)


def compressed_like(image: Image.Image, target: StoredImage) -> Image.Image:
    """The image as it would come back from a file such as the target's."""
    if not target.lossy or max(image.size) > _LARGEST_JPEG:
        return image
    options = target.jpeg_options or _OTHER_CODEC
    if image.mode == "L":
        options = {"qtables": options["qtables"][:1]}
    image.save(buffer := io.BytesIO(), "JPEG", comment=b"", **options)
    buffer.seek(0)
    return JpegImageFile(buffer)
