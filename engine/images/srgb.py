"""Any pixel format to 8-bit sRGB."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

# Colour codes of ITU-T H.273, which AVIF and HEIC files may carry instead of a profile.
_PQ, _HLG = 16, 18
_PRIMARIES_TO_SRGB = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],  # BT.2020
    12: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],  # Display P3
}


def resizable(image: Image.Image) -> Image.Image:
    """The image in an 8-bit mode that Pillow can resample, with any transparency as an alpha channel."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return _eight_bit_grey(image)
    if image.has_transparency_data:
        return image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
    if image.mode in ("RGB", "L", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    values = np.nan_to_num(np.asarray(image).astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    full = 65535 if image.mode != "F" else 1 if high <= 1 else 255
    # Instruments write a few bits of data into a wide TIFF, which would come out black.
    sparse = full == 65535 and high < 4096 and image.format != "PNG"
    if high > low and (sparse or low < 0 or high > full):
        values -= low
        values *= 255 / (high - low)
    else:
        values *= 255 / full
    return Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))


def to_srgb(image: Image.Image, profile: bytes | None, head: bytes = b"") -> Image.Image:
    """A `resizable` image as RGB, through its ICC profile or the colour codes in its file's `head`."""
    alpha = image.getchannel("A") if image.mode in ("RGBA", "LA") else None
    if alpha is not None:
        image = image.convert(image.mode[:-1])
    if profile and (transform := _transform(profile, image.mode)):
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if not profile and head[4:8] == b"ftyp" and (at := head.find(b"colrnclx")) > 0:
        image = _from_colour_codes(
            image, int.from_bytes(head[at + 8 : at + 10]), int.from_bytes(head[at + 10 : at + 12])
        )
    return image if alpha is None else _flatten(image, alpha)


def changes_colours(profile: bytes, mode: str) -> bool:
    return _transform(profile, mode) is not None


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None if the profile is unusable, as viewers treat it, or if it is sRGB under another name."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), int) - probe).mean() < 0.5:
            return None
    return transform


def _from_colour_codes(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    if primaries not in _PRIMARIES_TO_SRGB and transfer not in (_PQ, _HLG):
        return image
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:  # light is relative to diffuse white, which is 203 cd/m2 (ITU-R BT.2408)
        root = signal ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125) * 10000 / 203
    elif transfer == _HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991) / 0.17883) + 0.28467) / 12) / 0.265
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    linear = (light[np.asarray(image)] @ np.transpose(_PRIMARIES_TO_SRGB.get(primaries, np.eye(3)))).clip(0)
    if transfer in (_PQ, _HLG):  # roll highlights off instead of clipping them
        peak = np.maximum(linear.max(axis=2, keepdims=True), 0.5)
        linear *= (1 - 0.25 / peak) / peak
    encoded = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return Image.fromarray((encoded.clip(0, 1) * 255).round().astype(np.uint8))


def _flatten(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """Lay the image on white, or on dark grey if it is a white drawing that would vanish."""
    cover = np.asarray(alpha, np.float32)
    white_drawing = (np.asarray(image).min(axis=2) * cover).sum() > 235 * cover.sum()
    return Image.composite(image, Image.new("RGB", image.size, (64, 64, 64) if white_drawing else "white"), alpha)
