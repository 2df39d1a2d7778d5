"""Finds the metadata blocks in each kind of image file."""

import io
import os
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from pixhound.images import formats, jpeg
from pixhound.metadata.blocks import LARGEST_BLOCK, decoded, photoshop_resources, read_iptc, read_xmp
from pixhound.metadata.held import Metadata
from pixhound.metadata.tags import EXIF_DIRECTORY, GPS_DIRECTORY, Tags
from pixhound.sources.access import READ_AT_ONCE
from pixhound.sources.listing import RAW, extension

_RAW_HEADER = 4 << 20  # RAW formats keep their metadata within this of their start
_MOST_CHUNKS = 1_000_000

Blocks = Iterator[tuple[str, bytes]]  # each one's kind and bytes

_XMP_IN_JPEG = b"http://ns.adobe.com/xap/1.0/\0"
_IN_TIFF = {700: "xmp", 33723: "iptc", 34377: "photoshop"}
_PANASONIC_PREVIEW, _ORIGINAL_TIME, _ISO = 46, 36867, 34855  # tags
_IPTC_IN_PHOTOSHOP = 0x404
# ImageMagick and ExifTool write these blocks into a PNG as hex.
_PNG_PROFILES = {"exif": "exif", "app1": "exif", "xmp": "xmp", "iptc": "photoshop", "8bim": "photoshop"}
_PNG_TEXTS = ("title", "description", "keywords", "creation time")


def read_file(file: BinaryIO, key: bytes) -> Metadata:
    """Raises OSError if the file cannot be read. What is only damaged is listed in `problems`."""
    file.seek(0)
    head = file.read(4096)
    format, is_raw = formats.format_of(head), extension(key) in RAW
    metadata = Metadata(os.fsdecode(os.path.basename(key)), format)
    if is_raw and format in ("", "TIFF"):
        metadata.format = extension(key).decode().upper()
    file.seek(0)
    with metadata.noting_problems():
        if head[:2] in (b"II", b"MM") and head[6:10] != b"HEAP":
            blocks = _take_exif(metadata, file)
        else:
            blocks = {"JPEG": _jpeg, "PNG": _png, "GIF": _gif, "": _raw}.get(format, _by_pillow)(file)
        _take_all(metadata, blocks)
    if metadata.format != format and metadata.tag(_ORIGINAL_TIME) is None:
        with metadata.noting_problems():
            _ask_libraw(metadata, file)
    return metadata


def _take_all(metadata: Metadata, blocks: Blocks) -> None:
    for kind, block in blocks:
        with metadata.noting_problems():
            if len(block) > LARGEST_BLOCK:
                raise ValueError(f"a block of metadata is over {LARGEST_BLOCK >> 20} MiB")
            _take(metadata, kind, block)


def _take(metadata: Metadata, kind: str, block: bytes) -> None:
    if kind == "exif":
        _take_exif(metadata, io.BytesIO(block[6:] if block.startswith(b"Exif\0") else block))
    elif kind == "gps":
        metadata.gps.append(Tags(io.BytesIO(block)))
    elif kind == "photoshop" and not block.startswith(b"\x1c"):
        metadata.embedded |= read_iptc(dict(photoshop_resources(block)).get(_IPTC_IN_PHOTOSHOP, b""))
    elif kind in ("iptc", "photoshop"):
        metadata.embedded |= read_iptc(block)
    elif kind == "xmp":
        metadata.embedded = read_xmp(block) | metadata.embedded
    else:
        metadata.embedded[kind] = [block.decode(errors="replace").strip()]


def _take_exif(metadata: Metadata, file: BinaryIO) -> Blocks:
    """Returns the other blocks that its tags hold."""
    metadata.exif.append(main := Tags(file, blocks=(*_IN_TIFF, _PANASONIC_PREVIEW)))
    for number, directories in ((EXIF_DIRECTORY, metadata.exif), (GPS_DIRECTORY, metadata.gps)):
        if isinstance(start := main.get(number), int) and start > 0:
            with metadata.noting_problems():
                directories.append(Tags(file, start))
    held = [(kind, block) for number, kind in _IN_TIFF.items() if (block := main.raw(number))]
    return iter([*held, *_jpeg(io.BytesIO(main.raw(_PANASONIC_PREVIEW)))])


def _jpeg(file: BinaryIO) -> Blocks:
    photoshop = []  # a large block is cut into several segments
    for code, data in jpeg.segments(file):
        if code == 0xE1 and data.startswith(b"Exif\0"):
            yield "exif", data
        elif code == 0xE1 and data.startswith(_XMP_IN_JPEG):
            yield "xmp", data[len(_XMP_IN_JPEG) :]
        elif code == 0xED and data.startswith(b"Photoshop 3.0\0"):
            photoshop.append(data[14:])
    if photoshop:
        yield "photoshop", b"".join(photoshop)


def _png(file: BinaryIO) -> Blocks:
    """Pillow reads the chunks after the pixels only by decoding those."""
    file.seek(8)
    for _ in range(_MOST_CHUNKS):
        size, name = int.from_bytes(file.read(4)), file.read(4)
        if name in (b"", b"IEND"):
            return
        end = file.tell() + size + 4
        if name in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            data = file.read(min(size, LARGEST_BLOCK + 1))
            yield from [("exif", data)] if name == b"eXIf" else _png_text(name, data)
        file.seek(end)


def _png_text(chunk: bytes, data: bytes) -> Blocks:
    label, _, text = data.partition(b"\0")
    name = label.decode("latin-1").lower()
    profile = _PNG_PROFILES.get(name.removeprefix("raw profile type ")) if name.startswith("raw") else None
    if not (profile or name in _PNG_TEXTS or name == "xml:com.adobe.xmp"):
        return
    is_packed = chunk == b"zTXt" or (chunk == b"iTXt" and text.startswith(b"\1"))
    text = text[2:].split(b"\0", 2)[-1] if chunk == b"iTXt" else text[is_packed:]  # less its flags and language
    text = zlib.decompressobj().decompress(text, LARGEST_BLOCK + 1) if is_packed else text
    if profile:
        yield profile, bytes.fromhex(text.split(b"\n", 3)[-1].decode())  # after lines for its name and size
    elif name in _PNG_TEXTS:
        yield f"png:{name}", decoded(text).encode()
    else:
        yield "xmp", text


def _packets(data: bytes) -> Blocks:
    """XMP is made to be found by searching, in files whose structure is not known."""
    if (start := data.find(b"<x:xmpmeta")) >= 0:
        yield "xmp", data[start : start + LARGEST_BLOCK]


def _gif(file: BinaryIO) -> Blocks:
    return _packets(file.read(READ_AT_ONCE).partition(b"XMP DataXMP")[2])


def _by_pillow(file: BinaryIO) -> Blocks:
    info = formats.open_image(file, file.read(4096)).info
    return ((kind, info[kind]) for kind in ("exif", "xmp") if info.get(kind))


def _raw(file: BinaryIO) -> Blocks:
    """The RAW formats that are not TIFF on the outside."""
    data = file.read(_RAW_HEADER)
    if data.startswith(b"FUJIFILM"):
        file.seek(int.from_bytes(data[84:88]))
        yield from _jpeg(file)
        return
    # Canon's CR3 has a box for each directory, and Minolta's MRW one for them all.
    boxes = {b"CMT1": "exif", b"CMT2": "exif", b"CMT4": "gps"} if data[4:12] == b"ftypcrx " else {}
    yield from ((kind, data[at + 4 :]) for name, kind in boxes.items() if (at := data.find(name)) > 0)
    if data.startswith(b"\0MRM") and (at := data.find(b"\0TTW")) > 0:
        yield "exif", data[at + 8 :]
    yield from _packets(data)


def _ask_libraw(metadata: Metadata, file: BinaryIO) -> None:
    """It knows where every maker keeps the time."""
    import rawpy

    file.seek(0)
    with rawpy.RawPy() as raw:
        raw.open_buffer(file)
        if (taken := raw.other.timestamp).year > 1970:
            metadata.exif.append({_ORIGINAL_TIME: taken.isoformat(), _ISO: raw.other.iso_speed or None})
