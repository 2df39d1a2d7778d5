"""Blocks of XMP and of IPTC. Each reader raises ValueError if its block is damaged."""

import struct
from collections.abc import Iterator

Properties = dict[str, list[str]]  # values by name, such as "dc:subject" or "iptc:25"

LARGEST_BLOCK = 16 << 20
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PREFIXES = {
    "http://purl.org/dc/elements/1.1": "dc",
    "http://ns.adobe.com/xap/1.0": "xmp",
    "http://ns.adobe.com/exif/1.0": "exif",
    "http://ns.adobe.com/exif/1.0/aux": "aux",
    "http://cipa.jp/exif/1.0": "exifEX",
    "http://ns.adobe.com/tiff/1.0": "tiff",
    "http://ns.adobe.com/pdf/1.3": "pdf",
    "http://ns.adobe.com/photoshop/1.0": "photoshop",
    "http://ns.adobe.com/lightroom/1.0": "lr",
    "http://www.digikam.org/ns/1.0": "digiKam",
    "http://ns.microsoft.com/photo/1.0": "MicrosoftPhoto",
    "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns": "iptcCore",
}


def decoded(data: bytes) -> str:
    """Most programs write UTF-8 without saying so, and text in another encoding is hardly ever valid as that."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def read_xmp(packet: bytes) -> Properties:
    """The packet's own properties. Those of the documents that it was made from lie deeper, and are passed over."""
    from xml.etree import ElementTree

    if not packet.startswith((b"\xff\xfe", b"\xfe\xff")):
        packet = b"".join(packet.partition(b"</x:xmpmeta>")[:2])
        packet = packet[max(0, packet.find(b"<")) : packet.rfind(b">") + 1] or packet.strip(b"\0 \t\r\n")
    try:
        root = ElementTree.fromstring(packet or b"<empty/>")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"not valid XMP: {error}") from None
    found: Properties = {}
    for description in next(root.iter(f"{_RDF}RDF"), root):
        named = [(name, [value]) for name, value in description.attrib.items()]
        for element in description:
            items = sorted(element.iter(f"{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
            named.append((element.tag, [item.text or "" for item in items or [element]]))
        for name, values in named:
            namespace, _, local = name[1:].partition("}")
            if prefix := _PREFIXES.get(namespace.rstrip("/")):
                found.setdefault(f"{prefix}:{local}", []).extend(filter(None, map(str.strip, values)))
    return found


def read_iptc(block: bytes) -> Properties:
    """The datasets of its second record, which describes the picture."""
    found: Properties = {}
    position = 0
    while block[position : position + 1] == b"\x1c" and position + 5 <= len(block):
        record, dataset, size = struct.unpack_from(">BBH", block, position + 1)
        position += 5
        if size & 0x8000:  # the size of the size
            start, position = position, position + (size & 0x7FFF)
            size = int.from_bytes(block[start:position])
        if position + size > len(block):
            raise ValueError("its IPTC is cut short")
        if record == 2 and (text := decoded(block[position : position + size]).strip("\0 ")):
            found.setdefault(f"iptc:{dataset}", []).append(text)
        position += size
    return found


def photoshop_resources(block: bytes) -> Iterator[tuple[int, bytes]]:
    """Each one's number and data."""
    position = 0
    while block.startswith(b"8BIM", position) and position + 12 <= len(block):
        sized = position + 6 + (block[position + 6] + 2 & ~1)  # after a name, padded to an even length
        size = int.from_bytes(block[sized : sized + 4])
        yield int.from_bytes(block[position + 4 : position + 6]), block[sized + 4 : sized + 4 + size]
        position = sized + 4 + size + size % 2
