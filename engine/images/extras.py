"""Everything that an image file holds besides the picture that is shown, as a set that can be compared with another's.

What is not understood counts as something held, so an unknown kind of metadata is never taken for nothing.
"""

import re
from collections.abc import Hashable, Iterator
from typing import Any
from xml.etree import ElementTree

from PIL import Image
from xxhash import xxh3_64_intdigest

Extra = tuple[Hashable, ...]  # its kind, its name and its value

_EXIF, _GPS = 0x8769, 0x8825
# EXIF and TIFF tags that only say how the pixels are stored, or where other tags lie.
_STORAGE_TAGS = {
    *(254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 282, 283, 284, 296, 317, 320, 338, 339, 347),
    *(513, 514, 530, 531, 532, 34675, _EXIF, _GPS, 36864, 37121, 37122, 40960, 40961, 40962, 40963, 40965),
}
# The same in XMP.
_STORAGE_PROPERTIES = {
    *("xmptk", "about", "parseType", "format", "Orientation", "XResolution", "YResolution", "ResolutionUnit"),
    *("ImageWidth", "ImageLength", "PixelXDimension", "PixelYDimension"),
}
# The same among the chunks of PNG and WebP. EXIF, XMP and colour profiles are read through Pillow.
_STORAGE_CHUNKS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"bKGD", b"tIME"}
_STORAGE_CHUNKS |= {b"sBIT", b"iCCP", b"eXIf", b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF", b"XMP "}
_STORAGE_TEXTS = (b"XML:com.adobe.xmp\0", b"date:")  # ImageMagick notes the file's own times as "date:create"
_STORAGE_SEGMENTS = (b"JFIF\0", b"Adobe\0", b"ICC_PROFILE\0", b"Exif\0", b"http://ns.adobe.com/xap/1.0/\0")
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_JPEG_END, _JPEG_COMMENT = 0xD9, 0xFE


def extras(image: Image.Image, data: bytes) -> frozenset[Extra]:
    """The metadata and attachments of a file, given as its bytes and as Pillow opened it."""
    found: set[Extra] = set()
    readers = {"JPEG": _jpeg_segments, "PNG": _png_chunks, "WEBP": _webp_chunks}
    try:
        found.update(_exif_tags(image))
        found.update(_xmp_properties(image.info.get("xmp") or b""))
        if image.format in readers:
            found.update(readers[image.format](data))
        if image.format == "GIF" and (comment := image.info.get("comment")):
            found.add(("comment", comment))
    except Exception:  # Pillow raises many kinds on damaged tags
        found.add(_opaque("unreadable", data))
    return frozenset(found)


def _opaque(name: Hashable, data: bytes) -> Extra:
    return "bytes", name, xxh3_64_intdigest(data)


def _exif_tags(image: Image.Image) -> Iterator[Extra]:
    exif = image.getexif()
    if len(image.info.get("exif") or b"") > 32 and not exif:
        yield _opaque("exif", image.info["exif"])
    directories: dict[str, Any] = {"exif": {**exif, **exif.get_ifd(_EXIF)}, "gps": exif.get_ifd(_GPS)}
    for kind, tags in directories.items():
        yield from ((kind, tag, repr(value)) for tag, value in tags.items() if tag not in _STORAGE_TAGS)


def _xmp_properties(packet: bytes | str) -> Iterator[Extra]:
    """Each value with the names that lead to it. A property reads the same as an attribute and as an element."""
    packet = (packet.encode() if isinstance(packet, str) else packet).strip(b"\0 \r\n")
    waiting = [((), ElementTree.fromstring(packet))] if packet else list[tuple[tuple[str, ...], Any]]()
    while waiting:
        path, element = waiting.pop()
        if not element.tag.startswith(("{http://www.w3.org/1999/02/22-rdf-syntax-ns#}", "{adobe:ns:meta/}")):
            path = (*path[-8:], element.tag)
        values = [(path, element.text), *(((*path, name), value) for name, value in element.attrib.items())]
        for names, value in values:
            if value and value.strip() and not (names and names[-1].rpartition("}")[2] in _STORAGE_PROPERTIES):
                yield "xmp", names, value.strip()
        waiting += [(path, child) for child in element]


def _jpeg_segments(data: bytes) -> Iterator[Extra]:
    position = 2
    while marker := _JPEG_MARKER.search(data, position):
        code, start = data[marker.start() + 1], marker.end()
        if code == _JPEG_END:
            yield from _trailer(data[start:])
            return
        position = start + max(2, int.from_bytes(data[start : start + 2]))
        is_metadata = 0xE0 <= code <= 0xEF or code == _JPEG_COMMENT
        if is_metadata and not data.startswith(_STORAGE_SEGMENTS, start + 2):
            yield _opaque(code, data[start:position])


def _png_chunks(data: bytes) -> Iterator[Extra]:
    position, name = 8, b""
    while position < len(data) and name != b"IEND":
        size, name = int.from_bytes(data[position : position + 4]), data[position + 4 : position + 8]
        if name not in _STORAGE_CHUNKS and not data.startswith(_STORAGE_TEXTS, position + 8):
            yield _opaque(name, data[position + 8 : position + 8 + size])
        position += size + 12
    yield from _trailer(data[position:])


def _webp_chunks(data: bytes) -> Iterator[Extra]:
    position, end = 12, 8 + int.from_bytes(data[4:8], "little")
    while position < min(end, len(data)):
        name, size = data[position : position + 4], int.from_bytes(data[position + 4 : position + 8], "little")
        if name not in _STORAGE_CHUNKS:
            yield _opaque(name, data[position + 8 : position + 8 + size])
        position += 8 + size + size % 2
    yield from _trailer(data[position:])


def _trailer(data: bytes) -> Iterator[Extra]:
    """Phones put a motion photo's video, a depth map or an HDR gain map after the picture's end."""
    if data.strip(b"\0\xff\r\n"):
        yield _opaque("trailer", data)
