"""Keywords that photos already carry, and import and export."""

import csv
import os
import shutil
import struct

import pytest
from helpers import everything, links, names, noise, saved, scene
from PIL import Image

from pixhound import Collection, PixhoundError


def xmp(*keywords, container="dc:subject"):
    items = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/" '
        f'xmlns:digiKam="http://www.digikam.org/ns/1.0/"><{container}><rdf:Bag>{items}</rdf:Bag></{container}>'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def with_iptc(path, keyword, encoding):
    fields = [(1, 90, b"\x1b%G")] * (encoding == "utf-8") + [(2, 25, keyword.encode(encoding))]
    block = b"".join(struct.pack(">BBBH", 0x1C, *field[:2], len(field[2])) + field[2] for field in fields)
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block
    data = noise(path, len(keyword)).read_bytes()
    path.write_bytes(data[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + data[2:])


def test_embedded_keywords_and_sidecars_become_tags(tmp_path):
    folder = tmp_path / "p"
    saved(Image.new("RGB", (20, 20)), folder / "xmp.jpg", xmp=xmp("Red Deer", "東京"))
    saved(Image.new("RGB", (20, 20)), folder / "webp.webp", xmp=xmp("हिन्दी"))
    with_iptc(folder / "utf.jpg", "Москва", "utf-8")
    with_iptc(folder / "latin.jpg", "Côte d'Azur", "cp1252")
    for number, (photo, sidecar, packet) in enumerate(
        [
            (
                "lightroom.JPG",
                "lightroom.XMP",
                xmp("Places|Oslo", "darktable|format|jpg", container="lr:hierarchicalSubject"),
            ),
            ("digikam.jpg", "digikam.jpg.xmp", xmp("People/Smith, Jo", container="digiKam:TagsList")),
        ]
    ):
        noise(folder / photo, 20 + number)
        (folder / sidecar).write_bytes(packet)
    (photos := Collection(tmp_path / "i")).index(folder)
    assert {hit.path.stem: set(links(photos, hit)) for hit in everything(photos)} == {
        "xmp": {"red deer", "東京"},
        "webp": {"हिन्दी"},
        "utf": {"москва"},
        "latin": {"côte d'azur"},
        "lightroom": {"oslo", "places"},
        "digikam": {"people", "smith, jo"},
    }
    for text, name in [("red deer", "xmp"), ("हिन्दी", "webp"), ("CÔTE D’AZUR", "latin"), ("Smith, Jo", "digikam")]:  # noqa: RUF001
        assert names(photos.search(text))[0] == name


def test_a_refresh_follows_a_sidecar_but_never_undoes_the_user(indexed, library, decodes):
    sidecar = (photo := scene(library, "snow-01")).with_suffix(".xmp")
    sidecar.write_bytes(xmp("stays", "goes", "refused", "praised"))
    indexed.index()
    indexed.untag("refused", photo)
    indexed.feedback("praised", good=[photo])
    sidecar.write_bytes(b"<half-written")
    assert [problem.path for problem in indexed.index().skipped] == [sidecar]
    assert set(links(indexed, photo)) == {"stays", "goes", "praised"}
    sidecar.write_bytes(xmp("stays", "refused", "comes"))
    assert (indexed.index().updated, indexed.info().failed, decodes) == (1, [], [])
    assert links(indexed, photo) == {"stays": (1, "file"), "comes": (1, "file"), "praised": (1, "feedback")}


@pytest.mark.parametrize("suffix", ["csv", "json", "tsv"])
def test_the_round_trip_loses_nothing(indexed, library, tmp_path, suffix):
    odd = noise(library / os.fsdecode(b'odd\xff, "name"\n.png'), 1)
    indexed.index()
    for keyword in ("=sum(a1)", "'=quoted", "a;b", "-5"):
        indexed.tag(keyword, odd, scene(library, "coast-01"))
    indexed.feedback("sunset zorb", good=[1, 2], bad=[3])
    indexed.feedback("zorb", good=[1])
    indexed.feedback("a;b", bad=[odd])
    indexed.keywords.add("pink", "flamingo")
    indexed.keywords.delete("lake")
    indexed.tag("binned", binned := scene(library, "snow-01"))
    binned.rename(tmp_path / "bin.jpg")
    indexed.index()
    indexed.keywords.export(first := tmp_path / f"first.{suffix}")
    (other := Collection(tmp_path / "other")).index(library)
    other.keywords.import_(first)
    other.keywords.export(second := tmp_path / f"second.{suffix}")
    assert sorted(first.read_bytes().splitlines()) == sorted(second.read_bytes().splitlines())
    assert other.keywords.list() == indexed.keywords.list()
    (tmp_path / "bin.jpg").rename(binned)
    other.index()
    assert names(other.search("tag:binned")) == ["snow-01"]
    if suffix == "csv":
        with first.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            assert not any(cell.startswith(("=", "+", "-", "@")) for row in csv.reader(file) for cell in row)


def test_an_export_finds_photos_that_have_moved(indexed, library, tmp_path):
    indexed.tag("mine", scene(library, "snow-01"))
    indexed.keywords.export(tmp_path / "tags.csv")
    (other := Collection(tmp_path / "other")).index(shutil.move(library, tmp_path / "elsewhere"))
    other.keywords.import_(tmp_path / "tags.csv")
    assert names(other.search("tag:mine")) == ["snow-01"]


@pytest.mark.parametrize(
    "text",
    [
        "path,keyword,weight\nsnow/snow-01.jpg,red deer,1.5\n",
        "\ufeffPath;Keyword;Weight\r\nsnow/snow-01.jpg;Red Deer;1,5\r\n;;\r\n",
        'My tags, 2021\n\nFile Name\tTAG\tnotes\tweight\n\nsnow\\snow-01.jpg\t"red deer"\tx\t1.5',
        "sep=;\n weight ; tags ; photo \n 1.5 ; red deer ; snow/snow-01.jpg \n",
        '[{"path": "snow/snow-01.jpg", "tags": ["red deer"], "weight": 1.5}]',
    ],
)
def test_files_as_spreadsheets_save_them(photos, scenes, tmp_path, text):
    (tmp_path / "tags.txt").write_text(text, newline="")
    assert photos.keywords.import_(tmp_path / "tags.txt").links == 1
    assert links(photos, scene(scenes, "snow-01")) == {"red deer": (1.5, "import")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b"absent.jpg,b,1", "line 4: absent.jpg is not in the index"),
        (b"snow/snow-02.jpg,b,-1", "line 4: the weight '-1'"),
        (b"snow/snow-02.jpg,caf\xe9,1", "line 4: .* is not UTF-8"),
        (b"snow/snow-02.jpg,b,1,5", "line 4: more cells"),
        (b",b,\n", "line 4: 'b' has neither a path nor a colour"),
        (b"snow/snow-01.jpg,a,2", "line 4: an earlier row"),
    ],
)
def test_an_import_is_all_or_nothing(photos, scenes, tmp_path, rows, message):
    (tmp_path / "tags.csv").write_bytes(b"path,keyword,weight\nsnow/snow-01.jpg,a,1\n\n" + rows)
    with pytest.raises(PixhoundError, match=message):
        photos.keywords.import_(tmp_path / "tags.csv")
    assert links(photos, scene(scenes, "snow-01")) == {}
