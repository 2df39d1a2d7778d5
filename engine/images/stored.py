"""An image file in full: its pixels as they are stored, how they were compressed, and what else it holds."""

import io
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from pixhound.errors import ImageError
from pixhound.images import decode, formats, srgb
from pixhound.images.extras import Extra, extras

_RAW_SIDE = 1024  # a RAW file has no one rendering, so a finer look would only show the developer's choices
_BITS_PER_SAMPLE = 258


@dataclass
class StoredImage:
    pixels: Image.Image  # in RGB, but neither turned upright nor converted to sRGB
    format: str  # Pillow's name for it, or "RAW"
    orientation: int = 1
    alpha: Image.Image | None = None  # None if it is opaque
    profile: bytes | None = None  # None if it is sRGB
    jpeg_options: dict[str, Any] | None = None  # those with which Pillow compresses as this file was
    lossy: bool = False
    frames: int = 1
    cut_off: bool = False
    indexed_colours: bool = False
    deep: bool = False  # it has more bits or other channels than `pixels` shows
    extras: frozenset[Extra] = field(default_factory=frozenset)

    @property
    def area(self) -> int:
        return self.pixels.width * self.pixels.height

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.pixels.height, self.pixels.width) if 5 <= self.orientation <= 8 else self.pixels.size

    def upright(self) -> Image.Image:
        return (
            self.pixels.transpose(decode.TURNS[self.orientation]) if self.orientation in decode.TURNS else self.pixels
        )


def read_stored(data: bytes, name: bytes, most_pixels: int) -> StoredImage:
    """Decode a file's bytes at full size. Raises ImageError."""
    file, head = io.BytesIO(data), data[:4096]
    with decode.failing_clearly():
        if formats.may_be_raw(file, head, name) and (picture := decode.raw_picture(file, decode.inside(_RAW_SIDE))):
            return StoredImage(picture.image, "RAW", lossy=True, deep=True, extras=_raw_extras(file, head))
        image = formats.open_image(file, head)
        if image.width * image.height > most_pixels:
            raise ImageError(f"it has more than {most_pixels:,} pixels")
        try:
            return _read(image, data, cut_off=False)
        except OSError:
            if not head.startswith(b"\xff\xd8"):
                raise
        return _read(formats.open_image(io.BytesIO(data + b"\xff\xd9"), head), data, cut_off=True)


def _raw_extras(file: io.BytesIO, head: bytes) -> frozenset[Extra]:
    try:
        return extras(formats.open_image(file, head), b"")
    except Exception:  # it is not TIFF on the outside
        return frozenset()


def _read(image: Image.Image, data: bytes, cut_off: bool) -> StoredImage:
    frames, orientation = getattr(image, "n_frames", 1), decode.orientation_of(image)
    held = extras(image, data)  # before the pixels, since loading a TIFF closes its file
    image.load()
    shown = srgb.resizable(image.crop(decode.decoded_part(image)) if cut_off else image)
    alpha = shown.getchannel("A") if shown.mode in ("RGBA", "LA") else None
    profile = image.info.get("icc_profile")
    if profile and not srgb.changes_colours(profile, shown.mode.removesuffix("A")):
        profile = None
    is_rgb = shown.mode in ("RGB", "RGBA")
    return StoredImage(
        pixels=srgb.to_srgb(shown, None if is_rgb else profile, b"" if profile else data[:4096]),
        format=image.format or "",
        orientation=orientation,
        alpha=None if alpha is None or alpha.getextrema() == (255, 255) else alpha,
        profile=profile if is_rgb else None,
        jpeg_options=_jpeg_options(image) if image.format == "JPEG" else None,
        lossy=_is_lossy(image, data),
        frames=frames,
        cut_off=cut_off,
        indexed_colours=image.mode in ("P", "PA", "1"),
        deep=_is_deep(image, data),
        extras=held,
    )


def _jpeg_options(image: Any) -> dict[str, Any]:
    from PIL.JpegImagePlugin import get_sampling

    tables = [image.quantization[layer[3]] for layer in image.layer[:3]]
    return {"qtables": tables, "subsampling": max(0, get_sampling(image))}


def _is_lossy(image: Image.Image, data: bytes) -> bool:
    if image.format == "WEBP":
        return b"VP8L" not in data[:4096]
    return image.format in ("JPEG", "HEIF", "AVIF") or "jpeg" in str(image.info.get("compression"))


def _is_deep(image: Image.Image, data: bytes) -> bool:
    if image.format == "PNG":
        return data[24] > 8
    if image.format == "TIFF" and max(getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, (1,))) > 8:
        return True
    return image.mode not in ("1", "L", "LA", "P", "PA", "RGB", "RGBA")
