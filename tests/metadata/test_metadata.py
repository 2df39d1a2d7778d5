"""Dates, places and damaged metadata."""

import io
import json
import os
import struct

import pytest
from helpers import flat, links, names, noise, run, saved
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from pixhound import Collection
from pixhound.metadata.containers import read_file
from pixhound.metadata.keywords import keywords_in
from pixhound.metadata.places import Position, place_at
from pixhound.schema import fields


def xmp(body):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/" '
        f'xmlns:lr="http://ns.adobe.com/lightroom/1.0/">{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def exif(original=None, **main):
    tags = Image.Exif()
    tags.update({int(number[1:]): value for number, value in main.items()})
    if original:
        tags.get_ifd(0x8769)[36867] = original
    return tags


def dated(photos, path):
    fields = photos.describe(path).metadata
    return fields["taken"], fields["dated_by"]


def test_each_source_of_a_date_gives_way_to_a_better_one(tmp_path, monkeypatch, decodes):
    photos, image = Collection(tmp_path / "i"), Image.new("RGB", (30, 20))
    path = saved(image, tmp_path / "p/a.jpg")
    os.utime(path, (0, 1_000_000_000))
    photos.index(tmp_path / "p")
    assert (photos.describe(path).taken, dated(photos, path)[1]) == (None, "file time")
    assert b"no date but its file's time, 2001-09-0" in run("describe", path, "--index", photos.path).stdout

    def now_dated():
        photos.index()
        assert dated(photos, path) == dated(Collection(tmp_path / "none"), path)
        return dated(photos, path)[0][:7], dated(photos, path)[1]

    path = path.rename(tmp_path / "p/IMG-20201018-WA0007.jpg")
    assert now_dated() == ("2020-10", "name")
    path.with_suffix(".jpg.json").write_text(json.dumps({"photoTakenTime": {"timestamp": "1500000000"}}))
    assert (now_dated(), len(decodes)) == (("2017-07", "takeout"), 1)
    in_xmp = xmp("<exif:DateTimeOriginal>1988-12-01T18:53:44</exif:DateTimeOriginal>")
    image.save(path, xmp=in_xmp, exif=exif(t306="2023:01:04 12:40:17"))
    assert now_dated() == ("1988-12", "xmp")
    image.save(path, xmp=in_xmp, exif=exif("2000:01:01 00:00:00"))
    assert now_dated() == ("2000-01", "exif")
    path.with_suffix(".xmp").write_bytes(in_xmp)
    assert now_dated() == ("1988-12", "sidecar")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("PXL_20210630_101112345", "2021-06-30T10:11:12"),
        ("2021-06-30 14.22.10", "2021-06-30T14:22:10"),
        ("Screenshot 2021-06-30 at 2.22.10\u202fPM", "2021-06-30T14:22:10"),
        ("Screenshot_20210630-142210_Chrome", "2021-06-30T14:22:10"),
        ("scan 1974_03_09", "1974-03-09T00:00:00"),
        ("20211330", None),
        ("120210630", None),
        ("20110304_4fa3bc91d2", None),
        ("20991231", None),
    ],
)
def test_dates_in_names(tmp_path, name, expected):
    assert Collection(tmp_path / "i").describe(flat(tmp_path / f"{name}.png", "red")).taken == expected


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-rather-long-name-for-a-photo.jpg", "a-rather-long-name-for-a-photo.jpg.supplementa.json"),
    ],
)
def test_takeout_names_its_files_in_many_ways(tmp_path, photo, sidecar):
    flat(tmp_path / "p" / photo, "red")
    held = {"photoTakenTime": {"timestamp": -302000000}, "geoData": {"latitude": 41.01, "longitude": 28.97}}
    (tmp_path / "p" / sidecar).write_text(json.dumps(held | {"description": "Ferry"}))
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    assert len(photos.search("ferry, İSTANBUL, june 1960")) == 1


def tiff(magic, tags):
    """With only texts, in one directory."""
    entries, texts = b"", b""
    for number, text in tags.items():
        entries += struct.pack("<HHII", number, 2, len(text) + 1, 100 + len(texts))
        texts += text.encode() + b"\0"
    return (magic + struct.pack("<IH", 8, len(tags)) + entries).ljust(100, b"\0") + texts


def test_raw_files_that_are_not_plain_tiff():
    tags = {272: "Model 1", 36867: "2015:06:01 12:00:00"}
    Image.new("RGB", (8, 8)).save(preview := io.BytesIO(), "JPEG", exif=exif(tags[36867], t272=tags[272]))
    files = {
        b"a.orf": tiff(b"IIRO", tags),
        b"a.rw2": tiff(b"IIU\0", tags),
        b"a.cr3": b"\0\0\0\x18ftypcrx " + bytes(30) + b"CMT1" + tiff(b"II*\0", tags),
        b"a.mrw": b"\0MRM" + bytes(20) + b"\0TTW\0\0\1\0" + tiff(b"II*\0", tags),
        b"a.raf": b"FUJIFILMCCD-RAW ".ljust(84, b"\0") + (200).to_bytes(4).ljust(116, b"\0") + preview.getvalue(),
    }
    for name, data in files.items():
        found = read_file(io.BytesIO(data), name)
        assert (found.date.seconds, found.tag(272), found.problems) == (1433160000, "Model 1", []), name


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ((40.7061, -73.9969), ("New York City", "New York", "United States")),
        ((48.8584, 2.2945), ("Paris", "Île-de-France", "France")),
        ((37.8044, -122.2712), ("Oakland", "California", "United States")),
        ((-16.8, -179.99), ("", "Northern", "Fiji")),  # across the date line from its nearest town
        ((-40, -120), None),
    ],
)
def test_places(position, expected):
    assert ((place := place_at(Position(*position))) and place[:3]) == expected


def test_darktable_and_png_keywords(tmp_path):
    listed = bag("dc:subject", "darktable", "format", "orf", "trips") + bag(
        "lr:hierarchicalSubject", "darktable|format|orf", "trips|coast"
    )
    (texts := PngImagePlugin.PngInfo()).add_text("Keywords", "boat, café", zip=True)
    path = saved(Image.new("RGB", (30, 20)), tmp_path / "p/a.png", pnginfo=texts)
    path.with_suffix(".png.xmp").write_bytes(xmp(listed))
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    assert links(photos, path).keys() == {"trips", "coast", "boat", "café"}
    assert photos.search("CAFE")[0].match == "tag"


def test_damaged_metadata_is_reported_and_costs_nothing_else(tmp_path):
    saved(Image.new("RGB", (30, 20)), tmp_path / "p/a.jpg", xmp=b"<x:xmpmeta><a>", exif=exif("2003:04:05 06:07:08"))
    noise(tmp_path / "p/b.jpg", 1).with_suffix(".json").write_text("another program's")
    said = run("index", tmp_path / "p", "--index", tmp_path / "i", "--strict").stderr.decode()
    assert "a.jpg, but not all of its metadata: not valid XMP" in said
    assert names(Collection(tmp_path / "i").search("2003", where="metadata_error != ''")) == ["a"]


def test_new_fields_and_keywords_come_without_decoding(tmp_path, monkeypatch, decodes):
    path = saved(Image.new("RGB", (30, 20)), tmp_path / "p/a.jpg", xmp=xmp(bag("lr:hierarchicalSubject", "uk|york")))
    path.with_suffix(".xmp").write_bytes(xmp(bag("dc:title", "Minster")))
    with monkeypatch.context() as earlier:
        earlier.setattr("pixhound.indexing.extract.keywords_in", lambda _: ("york",))
        title = fields.FIELDS.pop(at := [field.name for field in fields.FIELDS].index("title"))
        try:
            Collection(tmp_path / "i").index(tmp_path / "p")
        finally:
            fields.FIELDS.insert(at, title)
    photos = Collection(tmp_path / "i")
    assert (photos.index().completed, len(decodes), links(photos, path).keys()) == (1, 1, {"uk", "york"})
    assert photos.search("minster")[0].match == "title"


@settings(max_examples=300)
@given(st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP"]), st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255))))
def test_no_damage_raises(format, changes):
    tags = exif("2003:04:05 06:07:08", t271="Make")
    tags.get_ifd(0x8825).update({1: "N", 2: (1.0, 2.0, 3.0), 3: "E", 4: (30.0, 5.0, 6.0)})
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), format, exif=tags.tobytes(), xmp=xmp(bag("dc:subject", "a")))
    data = bytearray(file.getvalue())
    for at, value in changes:
        data[at % len(data)] = value
    found = read_file(io.BytesIO(data), b"a")
    assert isinstance(json.loads(fields.pack_fields(found)), list)
    assert all(keywords_in(found))
