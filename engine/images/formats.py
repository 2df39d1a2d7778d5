"""Which library opens each kind of image. Only a file's first bytes decide its format."""

import contextlib
import importlib
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from pixhound.errors import ImageError
from pixhound.sources.listing import extension

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_PIXELS = 300_000_000

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_STARTS: dict[str, bytes | tuple[bytes, ...]] = {
    "JPEG": b"\xff\xd8\xff", "PNG": b"\x89PNG", "GIF": b"GIF8", "BMP": b"BM", "TIFF": _TIFF,
}  # fmt: skip
_OPENERS = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "WEBP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIC": ("pillow_heif", "HeifImageFile"),
}
_SUB_IMAGES = 330  # the TIFF tag under which DNG and most RAW formats keep the real picture


class _PixelLimit:
    """Pillow's process-wide limit is below a phone's 200 megapixels, so ours stands in for it while we decode."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._hosts_limit: int | None = None

    @contextlib.contextmanager
    def raised(self) -> Iterator[None]:
        from PIL import Image

        with self._lock:
            if not self._users:
                self._hosts_limit = Image.MAX_IMAGE_PIXELS
                Image.MAX_IMAGE_PIXELS = self._hosts_limit and max(self._hosts_limit, MAX_PIXELS)
            self._users += 1
        try:
            yield
        except Image.DecompressionBombError:
            raise ImageError(f"its size is outside the limit of 1 to {MAX_PIXELS:,} pixels") from None
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    Image.MAX_IMAGE_PIXELS = self._hosts_limit


PIXEL_LIMIT = _PixelLimit()


def format_of(head: bytes) -> str:
    """One of `_OPENERS`, or nothing."""
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "WEBP"
    if head[4:8] == b"ftyp" and head[8:12] != b"crx ":
        brands = head[8 : int.from_bytes(head[:4])]
        return "AVIF" if b"avif" in brands or b"avis" in brands else "HEIC"
    return next((format for format, starts in _STARTS.items() if head.startswith(starts)), "")


def open_image(file: BinaryIO, head: bytes) -> "ImageFile":
    """Read the header. Naming the class keeps out every other Pillow plugin, such as the one that runs Ghostscript."""
    opener = _OPENERS.get(format_of(head))
    if opener is None:
        raise ImageError("not an image in a supported format" if head else "the file is empty")
    file.seek(0)
    with PIXEL_LIMIT.raised():
        image: ImageFile = getattr(importlib.import_module(opener[0]), opener[1])(file)
    return image


def may_be_raw(file: BinaryIO, head: bytes, name: bytes) -> bool:
    """Many RAW formats are TIFF on the outside, where Pillow would find only a thumbnail."""
    if not head.startswith(_TIFF):
        return bool(head) and not format_of(head)
    if extension(name) not in (b"tif", b"tiff") or head[8:10] == b"CR":
        return True
    try:
        return _SUB_IMAGES in open_image(file, head).getexif()
    except SyntaxError:
        return True
