"""The one decoder, for indexing, queries and thumbnails: a file to small, upright sRGB pixels."""

import contextlib
import io
import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from PIL import Image

from pixhound.common.settings import SCENE_SIDE, WINDOW
from pixhound.common.text import printable
from pixhound.errors import ImageError
from pixhound.images import formats, srgb
from pixhound.images.budget import MEMORY
from pixhound.images.formats import MAX_PIXELS
from pixhound.sources.access import READ_AT_ONCE, open_file

Size = tuple[int, int]
# From a picture's upright size to the size wanted.
Sizing = Callable[[int, int], Size]

# For each EXIF orientation, what turns the stored pixels upright.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_NEARLY_8 = 6.8  # a JPEG at an eighth of its size serves for a slightly larger size, since its pixels are crisp
_ORIENTATION = 274
_LIBRAW_TURNS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}

# Pillow's remarks on odd metadata name no file, and the picture is read all the same.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg|Png)ImagePlugin")


class Picture(NamedTuple):
    image: Image.Image
    width: int  # of the full, upright photo
    height: int


def square(side: int) -> Sizing:
    return lambda width, height: (side, side)


def inside(longest: int, least: int = 1) -> Sizing:
    """Reduce to a longer side of `longest`, and stretch any side that is under `least`."""
    return lambda width, height: _scaled(width, height, longest / max(width, height), least)


def covering(shortest: int) -> Sizing:
    """Reduce to a shorter side of `shortest`."""
    return lambda width, height: _scaled(width, height, shortest / min(width, height), 1)


def _scaled(width: int, height: int, scale: float, least: int) -> Size:
    return max(least, round(width * min(1, scale))), max(least, round(height * min(1, scale)))


def working_size(working_side: int) -> Sizing:
    """The size at which an index with this setting decodes its photos."""
    return inside(working_side, WINDOW) if working_side else square(SCENE_SIDE)


def load(source: Any, sizing: Sizing) -> Picture:
    """Decode a path or key, a file's bytes, a PIL image or a NumPy array."""
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    if isinstance(source, Image.Image):
        with failing_clearly():
            return _picture(source, sizing, b"", draft=False)
    if isinstance(source, bytes | bytearray | memoryview):
        return decode(io.BytesIO(source), b"", sizing)
    try:
        with open_file(path := os.fsencode(source))[0] as file:
            return decode(file, path, sizing)
    except (OSError, ImageError) as error:
        raise ImageError(f"cannot read {printable(source)}: {getattr(error, 'strerror', error)}") from None


def decode(file: BinaryIO, name: bytes, sizing: Sizing) -> Picture:
    """Raises ImageError for a fault of the file; OSError and MemoryError, which may pass, are left as they are."""
    file.seek(0)
    head = file.read(4096)
    with failing_clearly():
        if formats.may_be_raw(file, head, name) and (picture := raw_picture(file, sizing)):
            return picture
        image = formats.open_image(file, head)
        try:
            return _picture(image, sizing, head)
        except OSError as error:
            if image.format != "JPEG" or "truncated" not in str(error):
                raise
        file.seek(0)  # libjpeg finishes a cut-off file that ends properly, as it does in a viewer
        return _picture(formats.open_image(io.BytesIO(file.read() + b"\xff\xd9"), head), sizing, head, cut_off=True)


@contextlib.contextmanager
def failing_clearly() -> Iterator[None]:
    try:
        with formats.PIXEL_LIMIT.raised():
            yield
    except (ImageError, MemoryError):
        raise
    except Exception as error:  # decoders raise all kinds on damaged files
        if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek to where a bad header points
            raise
        raise ImageError(f"damaged or unsupported image ({' '.join(str(error).split())})") from error


def _refuse_huge(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise ImageError(f"{width} x {height} pixels is outside the limit of 1 to {MAX_PIXELS:,}")


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation that its pixels still need. The decoders of TIFF and HEIC turn them themselves."""
    if image.format not in ("TIFF", "HEIF") and (image.format != "JPEG" or image.info.keys() & {"exif", "xmp"}):
        with contextlib.suppress(Exception):  # Pillow raises many kinds on damaged tags
            if isinstance(orientation := image.getexif().get(_ORIENTATION), int):
                return orientation
    return 1


def _picture(
    image: Image.Image, sizing: Sizing, head: bytes, draft: bool = True, cut_off: bool = False, turn: int | None = None
) -> Picture:
    width, height = image.size
    _refuse_huge(width, height)
    with MEMORY.reserve(width * height * 8 if image.format == "PNG" else 0):  # a PNG's EXIF may follow its pixels
        orientation = turn or orientation_of(image)
    sideways = 5 <= orientation <= 8
    upright = (height, width) if sideways else (width, height)
    target = sizing(*upright)
    target = (target[1], target[0]) if sideways else target
    small = None
    if draft and not cut_off and image.format == "JPEG" and min(width / target[0], height / target[1]) >= _NEARLY_8:
        from pixhound.images import eighth

        small = eighth.reduced(cast(Any, image).fp, target)
    small = srgb.to_srgb(small or _resized(image, target, draft, cut_off), image.info.get("icc_profile"), head)
    if orientation in TURNS:
        small = small.transpose(TURNS[orientation])
    return Picture(small, *upright)


def _resized(image: Image.Image, target: Size, draft: bool, cut_off: bool) -> Image.Image:
    # A progressive JPEG holds all its coefficients, however small it is drawn.
    coefficients = image.width * image.height * 6 if image.info.get("progressive") else 0
    drafted = image.draft(None, target) if draft else None
    with MEMORY.reserve(needed := image.width * image.height * 8 + coefficients):
        image.load()
        box = decoded_part(image) if cut_off else drafted[1] if drafted else None
        small = srgb.resizable(image).resize(target, Image.Resampling.BILINEAR, box, reducing_gap=3)
        if draft and needed > READ_AT_ONCE:
            image.close()
    return small


def decoded_part(image: Image.Image) -> tuple[int, int, int, int]:
    """The box above the flat grey with which libjpeg fills the missing rows of a cut-off file."""
    pixels = np.asarray(image).reshape(image.height, image.width, -1)
    filled = (np.abs(pixels[:, -8:].astype(int) - 128) <= 1).all(axis=(1, 2))
    rows = int(np.flatnonzero(~filled).max(initial=-1)) + 1
    if rows < image.height / 2:
        raise ImageError("the file is cut off, and more than half of the picture is missing")
    return 0, 0, image.width, rows


def raw_picture(file: BinaryIO, sizing: Sizing) -> Picture | None:
    """A camera RAW file, from its preview when that is large enough. None if it is not RAW after all."""
    import rawpy

    file.seek(0)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawError:
            return None
        sizes = raw.sizes
        _refuse_huge(sizes.width, sizes.height)
        turn = _LIBRAW_TURNS.get(sizes.flip, 1)
        upright = (sizes.height, sizes.width) if turn >= 5 else (sizes.width, sizes.height)
        wanted = max(sizing(*upright))
        image = _raw_preview(raw)
        if image is None or min(image.size) < min(wanted, *upright):
            with MEMORY.reserve(sizes.width * sizes.height * 8):
                half = min(upright) >= 2 * wanted
                image = Image.fromarray(raw.postprocess(half_size=half, use_camera_wb=True, user_flip=0))
        picture = _picture(image, lambda *_: sizing(*upright), b"", turn=turn)
    return Picture(picture.image, *upright)


def _raw_preview(raw: Any) -> Image.Image | None:
    import rawpy

    with contextlib.suppress(rawpy.LibRawError, ImageError, SyntaxError):
        data = raw.extract_thumb().data
        return formats.open_image(io.BytesIO(data), data[:16]) if isinstance(data, bytes) else Image.fromarray(data)
    return None


def _from_array(array: np.ndarray) -> Image.Image:
    shape_fits = array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4)))
    if not shape_fits or array.dtype.kind not in "buif":
        raise ImageError(
            f"an image array has shape (h, w), (h, w, 3) or (h, w, 4) and holds numbers, not {array.shape}"
        )
    if array.dtype != np.uint8:
        full = 65535 if array.dtype == np.uint16 else 1 if array.dtype.kind in "bf" and array.max() <= 1 else 255
        array = (np.nan_to_num(array / full).clip(0, 1) * 255).round().astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
