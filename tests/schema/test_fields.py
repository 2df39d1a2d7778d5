"""Fields, `where` and `sort`."""

import json
import operator
import os

import pytest
from helpers import everything, flat, kinds, names, run, saved
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pixhound import Collection, UsageError
from pixhound.schema.fields import FIELDS, Field, exif_tag

SHOTS = {
    "a": {271: "Canon", 272: "Canon EOS R6", 34855: 800, 36867: "2021:06:30 23:59:59", 37386: 85.0},
    "B": {271: "NIKON CORPORATION", 272: "NIKON D90", 34855: 100, 36867: "2019:01:01 00:00:00", 37386: 24.5},
    "c": {271: "Apple", 272: "iPhone 13", 34855: 3200, 36867: "2021:07:01 00:00:00", 42036: "Wide"},
    "d": {},
}


def shoot(folder):
    for number, (name, tags) in enumerate(SHOTS.items()):
        exif = Image.Exif()
        for tag, value in tags.items():
            (exif if tag < 30000 else exif.get_ifd(0x8769))[tag] = value
        os.utime(saved(Image.new("RGB", (20 + 10 * number, 30), "red"), folder / f"{name}.jpg", exif=exif), (0, 1e9))
    return folder


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shots")
    (photos := Collection(folder / "index")).index(shoot(folder / "trip"))
    return photos


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("iso >= 800 and 'canon' in camera", "a"),
        ("100 < iso <= 3200", "ac"),
        ("iso != 800", "Bc"),
        ("not iso == 800", "Bcd"),
        ("iso in [100, 3200] or name == 'D.JPG'", "Bcd"),
        ("camera not in ['nikon d90']", "ac"),
        ("'phone' not in camera", "aB"),
        ("camera == 'apple iphone 13' and lens == 'wide'", "c"),
        ("taken == '2021-06'", "a"),
        ("taken > '2021-06'", "c"),
        ("taken <= 2019", "Bd"),
        ("width > height", "cd"),
        ("'TRIP' in folder and name < 'c'", "aB"),
    ],
)
def test_where(shots, where, expected):
    for text in (None, "red"):
        assert sorted(names(shots.search(text, where=where))) == sorted(expected)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("iso = 8", "cannot read where"),
        ("camera == canon", "no field 'canon' .text needs quotes."),
        ("iso > 'high'", "compare iso with a number"),
        ("taken > 'soon'", "cannot read the date"),
        ("taken > 2021-06-30", "a date needs quotes"),
        ("8 in iso", "within a text field"),
        ("iso", "only comparisons"),
        ("print('x') == iso", "a value in where is a number"),
        ("not " * 50 + "iso > 1", "nested more than"),
        ("(" * 5000, "cannot read where"),
    ],
)
def test_a_wrong_where_names_its_fault(shots, where, message):
    with pytest.raises(UsageError, match=message):
        shots.search(where=where)


@given(st.sampled_from(["lt", "le", "eq", "ne", "ge", "gt"]), st.text("abcdB. jpg", min_size=1), st.integers(0, 4000))
def test_comparisons_agree_with_python(shots, name, text, number):
    symbol, test = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}[name], getattr(operator, name)
    hits = everything(shots)
    assert shots.search(where=f"name {symbol} {text!r}") == [h for h in hits if test(h.path.name.lower(), text.lower())]
    having = [hit for hit in hits if hit.metadata["iso"]]
    assert shots.search(where=f"iso {symbol} {number}") == [hit for hit in having if test(hit.metadata["iso"], number)]


@pytest.mark.parametrize(
    ("sort", "expected"), [("iso", "Bacd"), ("-iso", "caBd"), ("-name", "dcBa"), ("camera", "caBd"), ("taken", "dBac")]
)
def test_sort_puts_photos_that_lack_the_field_last(shots, sort, expected):
    assert "".join(names(shots.search(sort=sort))) == expected
    assert "".join(names(shots.search(sort=sort, offset=1, limit=2))) == expected[1:3]


def test_sort_orders_the_likely_hits_of_every_segment(photos, tmp_path):
    photos.index(flat(tmp_path / "forest-035.png", "darkgreen"))
    hits = photos.search("green", sort="-name", limit=0)
    assert names(hits) == sorted(names(photos.search("green", min_score=0.5, limit=0)), reverse=True)
    assert "forest-035" in names(hits)[1:-1]
    assert "snow" not in kinds(hits)


def test_fields_are_shown(shots):
    (hit,) = shots.search(glob="a.jpg")
    assert hit.metadata.items() >= {"taken": "2021-06-30T23:59:59", "camera": "Canon EOS R6", "lens": None}.items()
    found = run("search", "--sort", "-iso", "--fields", "iso,lens", "--format", "json", "--index", shots.path)
    assert json.loads(found.stdout)[0]["metadata"] == {"iso": 3200, "lens": "Wide"}


def test_a_new_exif_field_is_one_line(tmp_path, decodes):
    Collection(tmp_path / "i").index(shoot(tmp_path / "p"))
    FIELDS.append(Field("focal_length", "number", exif_tag(37386)))
    try:
        photos = Collection(tmp_path / "i")
        assert "focal_length field is missing for 4 photos" in photos.search(where="focal_length > 0").notes[0]
        assert (photos.index().completed, len(decodes)) == (4, 4)  # only the headers are read again
        assert names(photos.search(where="focal_length < 50")) == ["B"]
        assert [hit.metadata["focal_length"] for hit in photos.search(sort="-focal_length")] == [85, 24.5, None, None]
        photos.close()
    finally:
        FIELDS.pop()
    # The store describes the field, so code that does not declare it can still check it and search by it.
    assert Collection(tmp_path / "i").check().photos == 4
    assert names(Collection(tmp_path / "i").search(where="focal_length > 50")) == ["a"]


def test_each_where_counts(shots):
    assert names(shots.search(where=["iso > 100", "iso < 1000"])) == ["a"]


def test_names_that_differ_in_case_or_accents(tmp_path):
    for number, name in enumerate(["IMG_1", "img_1", "Img_1", "cafe\u0301", "9\u202fAM"]):
        flat(tmp_path / f"p/{number}/{name}.png", (number, 0, 0))
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    assert [photos.search(sort="-name", limit=1, offset=at)[0] for at in range(5)] == photos.search(sort="-name")
    for query in ({"where": "'CAF\u00c9' in name"}, {"glob": "caf\u00e9*"}, {"where": "name == '9\u202fam.png'"}):
        assert len(photos.search(**query)) == 1


def test_sort_says_what_it_left_out(photos):
    assert "a lower min_score" in photos.search("green", sort="name").notes[0]
    assert len(photos.search("green", sort="name", min_score=0, limit=0)) == 36
