"""A photo's EXIF tags, and the keywords that other programs gave it."""

import calendar
import contextlib
import re
from datetime import datetime
from typing import Any

from PIL import Image

_ORIENTATION, _DATE_TIME, _EXIF_DIRECTORY, _ORIGINAL, _DIGITIZED = 274, 306, 0x8769, 36867, 36868
_IPTC_KEYWORDS, _IPTC_CHARSET, _TIFF_IPTC = (2, 25), (1, 90), 33723
_ITEM = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
# XMP's keyword lists, each with the character that separates the levels of a hierarchy.
_KEYWORD_LISTS = {
    "{http://purl.org/dc/elements/1.1/}subject": "\0",
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
}


def read_exif(image: Image.Image) -> dict[int, Any]:
    """The tags of the main directory and the Exif one, by number. Broken EXIF counts as none."""
    tags: dict[int, Any] = {}
    if image.format != "JPEG" or "exif" in image.info or "xmp" in image.info:
        with contextlib.suppress(Exception):  # Pillow raises many kinds on damaged tags
            exif = image.getexif()
            for number in exif:
                with contextlib.suppress(Exception):  # each is decoded only now
                    tags[number] = exif[number]
            tags |= {n: value for n, value in exif.get_ifd(_EXIF_DIRECTORY).items() if n != _ORIENTATION}
    return tags


def orientation_of(exif: dict[int, Any]) -> int:
    return orientation if isinstance(orientation := exif.get(_ORIENTATION), int) else 1


def time_taken(exif: dict[int, Any]) -> int | None:
    """In seconds on the camera's clock."""
    for tag in (_ORIGINAL, _DIGITIZED, _DATE_TIME) if exif else ():
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            year, month, day, *time = map(int, re.findall(r"\d+", exif.get(tag) or "")[:6])
            return calendar.timegm(datetime(year, month, day, *time).timetuple())  # type: ignore[arg-type]
    return None


def xmp_keywords(packet: bytes | str) -> list[str]:
    """The keywords of an XMP packet; a hierarchy gives its last level. Raises ValueError if it is not XML."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(packet)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XMP: {error}") from None
    found = []
    for name, separator in _KEYWORD_LISTS.items():
        for element in root.iter(name):
            for item in list(element.iter(_ITEM)) or [element]:
                if item.text and item.text.strip() and not item.text.startswith("darktable|"):
                    found.append(item.text.rpartition(separator)[2].strip())
    return found


def embedded_keywords(image: Image.Image) -> tuple[str, ...]:
    found: list[str] = []
    if packet := image.info.get("xmp"):
        with contextlib.suppress(ValueError, TypeError):
            found += xmp_keywords(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    if "photoshop" in image.info or _TIFF_IPTC in getattr(image, "tag_v2", ()):
        with contextlib.suppress(Exception):  # a damaged block must not cost the photo
            found += _iptc_keywords(image, beside_xmp=bool(found))
    return tuple(dict.fromkeys(found))


def _iptc_keywords(image: Image.Image, beside_xmp: bool) -> list[str]:
    from PIL import IptcImagePlugin

    fields = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    keywords = fields.get(_IPTC_KEYWORDS) or []
    encoding = "utf-8" if fields.get(_IPTC_CHARSET) == b"\x1b%G" else "cp1252"
    return [
        keyword.decode(encoding, "replace").strip("\0 ")
        for keyword in (keywords if isinstance(keywords, list) else [keywords])
        # Programs that write both keep the true spelling in XMP, and a lossy copy here.
        if keyword and (keyword.isascii() or encoding == "utf-8" or not beside_xmp)
    ]
