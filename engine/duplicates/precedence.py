"""Which of two versions of a picture is the original, what the other is called, and whether it is spare."""

import numpy as np
from PIL import Image, ImageStat

from pixhound.duplicates.alignment import Alignment
from pixhound.duplicates.remake import NO_DETAIL, REAL_DETAIL, detail_beyond
from pixhound.duplicates.verdict import Kinship, coarseness
from pixhound.images.stored import StoredImage

# Cameras write these, with depth, maps and tags that we do not read. Only an identical file holds all of that.
_CAMERA_FORMATS = ("RAW", "HEIF", "AVIF")
_CROPPED = 0.015  # of a side
_FEW_PIXELS = 0.001
_GREY = 1.5  # the deviation of a picture's colour, in grey levels


def second_comes_first(first: StoredImage, second: StoredImage, kinship: Kinship, alignment: Alignment) -> bool | None:
    """Whether the second is the likelier original; None if nothing in the files tells."""
    zoom = (alignment.fit[0] + alignment.fit[2]) / 2  # below zero if the first shows only a part of the second
    larger, smaller = (second, first) if second.area > first.area else (first, second)
    real_size = None
    if kinship in (Kinship.UNCLEAR, Kinship.EDITED) and larger.area > 1.1 * smaller.area:
        detail = detail_beyond(larger, smaller)
        real_size = larger if detail >= REAL_DETAIL else smaller if detail < NO_DETAIL else None

    def claim(image: StoredImage, other: StoredImage) -> tuple[float, ...]:
        is_second = image is second
        return (
            image.format == "RAW",
            image.format == "HEIF",
            kinship == (Kinship.SOURCE if is_second else Kinship.DERIVED),
            not image.cut_off,
            (-zoom if is_second else zoom) > _CROPPED,
            kinship == Kinship.EDITED and _has_colour(image),
            not image.indexed_colours,
            image.extras > other.extras,
            image is real_size,
            kinship == Kinship.EDITED and _clipped(image) < _clipped(other) / 2 - _FEW_PIXELS,
            image.deep or image.alpha is not None,
            # Where each gives the other exactly, enlarging or saving more finely has added nothing.
            *((-image.area, coarseness(image)) if kinship == Kinship.EQUAL else ()),
        )

    ours, theirs = claim(first, second), claim(second, first)
    return None if ours == theirs else theirs > ours


def _has_colour(image: StoredImage) -> bool:
    _, blue, red = ImageStat.Stat(image.pixels.resize((64, 64), reducing_gap=2).convert("YCbCr")).stddev
    return bool(np.hypot(blue, red) > _GREY)


def _clipped(image: StoredImage) -> float:
    """The share of its samples at black or white, where brightening or added contrast has lost their detail."""
    counts = np.reshape(image.pixels.resize((256, 256), Image.Resampling.NEAREST).histogram(), (3, 256))
    return float((counts[:, :2].sum() + counts[:, -2:].sum()) / counts.sum())


def holds_everything(kept: StoredImage, other: StoredImage, kinship: Kinship) -> bool:
    """Whether the kept file has all that another has: its picture, its colours and its metadata."""
    return (
        kinship in (Kinship.DERIVED, Kinship.EQUAL)
        and other.format not in _CAMERA_FORMATS
        and not other.deep
        and other.profile in (None, kept.profile)
        and other.extras <= kept.extras
    )


def relation(first: StoredImage, second: StoredImage, kinship: Kinship) -> str:
    """What the second is, in the terms of docs/duplicates.md."""
    if second.cut_off:
        return "cut off"
    if kinship == Kinship.SOURCE:
        return "original"
    if kinship == Kinship.EDITED:
        return "other format" if "RAW" in (first.format, second.format) else "edit"
    if first.area != second.area:
        return "smaller copy" if second.area < first.area else "larger copy"
    if first.format != second.format:
        return "other format"
    return "same pixels" if kinship == Kinship.EQUAL else "recompressed"
