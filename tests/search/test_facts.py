"""Names, dates, cameras, places and looks in a query's text."""

import datetime
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import flat, names, run, saved, scene
from PIL import Image, ImageFilter, ImageOps
from skimage import data as skimage_data

from pixhound import Collection, PixhoundError, UsageError
from pixhound.query.dates import date_at

TODAY = datetime.date(2024, 8, 14)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "first", "after"),
    [
        ("from 2008", "2008-01-01", "2009-01-01"),
        ("dec. 2021", "2021-12-01", "2022-01-01"),
        ("june 3rd, 2021", "2021-06-03", "2021-06-04"),
        ("3 march 2020", "2020-03-03", "2020-03-04"),
        ("30.06.2021", "2021-06-30", "2021-07-01"),
        ("6/30/2021", "2021-06-30", "2021-07-01"),
        ("2021-06", "2021-06-01", "2021-07-01"),
        ("2019-2021", "2019-01-01", "2022-01-01"),
        ("between may 2019 and 2020", "2019-05-01", "2021-01-01"),
        ("november to february 2021", "2020-11-01", "2021-03-01"),
        ("the 90s", "1990-01-01", "2000-01-01"),
        ("before 2015", None, "2015-01-01"),
        ("after 2015", "2016-01-01", None),
        ("since june", "2024-06-01", None),
        ("since summer 2020", "2020-06-01", None),
        ("until 2015", None, "2016-01-01"),
        ("november 2019 to february", "2019-11-01", "2020-03-01"),
        ("autumn 2019 to spring 2020", "2019-09-01", "2020-06-01"),
        ("10-12 july 2019", "2019-07-10", "2019-07-13"),
        ("2019/2020", "2019-01-01", "2021-01-01"),
        ("june and july 2019", "2019-06-01", "2019-07-01"),
        ("2020..", "2020-01-01", None),
        ("2019 onwards", "2019-01-01", None),
        ("pre-2015", None, "2015-01-01"),
        ("before august", None, "2024-08-01"),
        ("yesterday", "2024-08-13", "2024-08-14"),
        ("last week", "2024-08-05", "2024-08-12"),
        ("last october", "2023-10-01", "2023-11-01"),
        ("two years ago", "2022-01-01", "2023-01-01"),
        ("the last 10 days", "2024-08-04", "2024-08-15"),
    ],
)
def test_dates(text, first, after):
    ((start, end, *_),) = date_at(text, 0, TODAY).periods
    assert [None if np.isinf(edge) else str(np.datetime64(edge, "s"))[:10] for edge in (start, end)] == [first, after]


@pytest.mark.parametrize("text", ["2021-13", "31 february 2020", "may be", "1920x1080", "20190"])
def test_what_is_no_date(text):
    assert date_at(text, 0, TODAY) is None


@pytest.fixture(scope="module")
def built(scenes, tmp_path_factory):
    top = tmp_path_factory.mktemp("library") / "anna/library"

    def shoot(name, kind, when, make="", gps=None, caption=None):
        exif = Image.Exif()
        exif.update({271: make, 270: caption or ""} | ({} if make else {18246: 4}))
        exif.get_ifd(0x8769)[36867] = f"{when} 12:00:00"
        if gps:
            exif.get_ifd(0x8825).update({1: "NS"[gps[0] < 0], 2: abs(gps[0]), 3: "EW"[gps[1] < 0], 4: abs(gps[1])})
        saved(Image.open(scene(scenes, kind)), top / f"{name}.jpg", exif=exif)

    shoot("Türkiye Trip/DSCN0010", "desert-01", "2008:06:01", "Canon", (38.42, 27.14))
    shoot("Türkiye Trip/DSCN0011", "snow-01", "2008:12:01", "Canon", (41.01, 28.97))
    shoot("home/IMG_0042", "snow-02", "2021:01:30", "Apple", (33.77, -118.19), "Grandma's garden in Norway")
    shoot("home/turkey-dinner", "forest-01", "2021:06:30", "Apple iPhone 7")
    shoot("FarSouth/a", "desert-02", "2021:01:02", gps=(-33.87, 151.21))
    Collection(top.parent / "index").index(top)
    return top


@pytest.fixture
def known(built, tmp_path):
    return Collection(shutil.copytree(built.parent / "index", tmp_path / "known"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dscn0010", {"DSCN0010": "name"}),
        ("IMG_0042.JPG", {"IMG_0042": "name"}),
        ("izmir", {"DSCN0010": "city"}),
        ("in Turkey", {"DSCN0010": "country", "DSCN0011": "country", "turkey-dinner": "name"}),
        ("norway", {"IMG_0042": "caption"}),
        ("long beach, usa", {"IMG_0042": "city"}),
        ("taken with an Apple", {"IMG_0042": "camera", "turkey-dinner": "camera"}),
        ("folder south", {"a": "folder"}),
        ("2008 not december", {"DSCN0010": "date"}),
        ("summer 2021", {"a": "date", "turkey-dinner": "date"}),
        ("izmir and long beach", {"DSCN0010": "city", "IMG_0042": "city"}),
        ("(izmir or istanbul) and not (june 2008)", {"DSCN0011": "city"}),
        ("not in qzxv or izmir, 2008", {"DSCN0011": "date"}),
        ("australia, izmir or long beach", {"a": "country", "DSCN0010": "city", "IMG_0042": "city"}),
        ("turkey and the us, not 2008", {"IMG_0042": "country", "turkey-dinner": "name"}),
        ("not in 2007, 2008 or june 2021", {"IMG_0042": None, "a": None}),
        ("after 2019 and before february 2021", {"IMG_0042": "date", "a": "date"}),
        ("canon and australia", {}),
        ("iphone 7", {"turkey-dinner": "camera"}),
        ("30 january", {"IMG_0042": "date"}),
        ("4 stars or more", {"a": "rating"}),
        ("under 4 stars", {}),
        ("1/2/2021", {"a": "date"}),
    ],
)
def test_sure_matches(known, text, expected):
    hits = [hit for hit in known.search(text) if hit.score > 0.8]
    assert {hit.path.stem: hit.match for hit in hits} == expected


def test_a_word_with_two_readings_finds_both_and_the_sure_come_first(known):
    hits = known.search("turkey")
    assert sorted(hit.match for hit in hits[:3]) == ["country", "country", "name"]
    assert ([hit.match for hit in hits[3:]], hits.reading) == (
        ["guess"] * 2,
        (("turkey", ("subject", "name", "country")),),
    )
    assert sorted(names(hit for hit in known.search("no turkey"))) == ["IMG_0042", "a"]
    known.tag("2008", known.search("norway")[0])
    assert [hit.match for hit in known.search("2008", limit=3)] == ["tag", "date", "date"]
    known.feedback("turkey", bad=known.search(glob="turkey*"))
    assert "turkey-dinner" not in names(known.search("turkey"))


def test_a_fact_narrows_a_subject_without_changing_its_score(known):
    scores = {hit.id: hit.score for hit in known.search("snow")}
    hits = known.search("snow from 2008")
    assert (names(hits), [hit.score for hit in hits]) == (["DSCN0011", "DSCN0010"], [scores[hit.id] for hit in hits])
    assert names(known.search("desert trip"))[0] == "DSCN0010"


def test_everyday_words_are_not_taken_for_parts_of_names(known):
    assert {hit.match for text in ("apple", "beach", "library") for hit in known.search(text)} == {"guess"}
    assert {hit.match for hit in known.search("turkey", visual=True)} == {"guess"}
    with pytest.raises(UsageError, match="unknown word 'anna'"):
        known.search("anna")  # it lies above the root


def test_what_was_removed_or_never_there_is_unknown(known, built):
    assert known.search("izmri").notes == ("searched for 'izmir' in place of 'izmri'",)
    known.remove(built / "Türkiye Trip")
    for text in ("izmir", "izmri", "IMG_0043"):
        with pytest.raises(UsageError, match=f"unknown word '{text.lower()}'"):
            known.search(text)


def test_a_roots_own_name_counts_among_others(known, tmp_path):
    known.index(flat(tmp_path / "Lofoten/x.png", "red").parent)
    assert names(known.search("lofoten")) == ["x"]
    folders = [flat(tmp_path / f"{name}/x.png", "red").parent for name in ("Nuuk", "Nuuk/sub", "Nuuk 2")]
    (photos := Collection(tmp_path / "i")).index(folders[0], folders[2])
    assert len(photos.search("nuuk")) == 3


def test_order_in_words_and_folders_by_bare_name(known):
    assert names(known.search("2021, newest first")) == ["turkey-dinner", "IMG_0042", "a"]
    assert names(known.search("oldest", limit=1)) == ["DSCN0010"]
    for filters in (
        {"under": "turkiye trip"},
        {"under": "library/Türkiye Trip/"},
        {"where": "folder == 'Türkiye trip'"},
    ):
        assert names(known.search(**filters)) == ["DSCN0010", "DSCN0011"]


def test_the_reading_is_shown(known):
    done = run("search", "snow in izmir, no red", "--explain", "--format", "json", "--index", known.path)
    assert b"read as: snow (subject); izmir (city, region); no red (colour)" in done.stderr
    (hit,) = json.loads(done.stdout)
    assert (hit["reading"][1], hit["metadata"]["country"]) == ({"text": "izmir", "kinds": ["city", "region"]}, "Turkey")


def test_looks(tmp_path):
    for number, name in enumerate(("astronaut", "chelsea", "coffee", "rocket")):
        image = Image.fromarray(getattr(skimage_data, name)())
        looks = {
            "plain": image,
            "grey": image.convert("L"),
            "brown": ImageOps.colorize(image.convert("L"), (30, 18, 6), (255, 240, 210), (160, 120, 80)),
            "soft": image.filter(ImageFilter.GaussianBlur(image.width / 100)),
            "wide": image.resize((900, 300)),
        }
        for folder, (look, made) in enumerate(looks.items()):
            saved(made, tmp_path / f"p/{folder}/{look}.{number}.jpg")
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")

    def found(text):
        return sorted(hit.path.name.partition(".")[0] for hit in photos.search(text, min_score=0.5))

    for text, look in {"Black & white photos": "grey", "sepia": "brown", "blurry": "soft", "panoramas": "wide"}.items():
        assert found(text) == [look] * 4
    assert found("monochrome") == ["brown"] * 4 + ["grey"] * 4
    assert photos.search("cats in black and white")[0].path.name == "grey.1.jpg"


def test_copies_never_overwrite(tmp_path):
    sources = [flat(tmp_path / f"p/{colour}/a.png", colour) for colour in ("red", "blue")]
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    mine = flat(tmp_path / "out/a.png", "green").read_bytes()
    for _ in range(2):
        run("search", "red", "--copy-to", tmp_path / "out", "--index", photos.path)
    held = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert held == {"a.png": mine, "a (2).png": sources[0].read_bytes(), "a (3).png": sources[1].read_bytes()}
    sources[0].unlink()
    assert b"1 photo could not" in run("search", "--copy-to", tmp_path / "b", "--index", photos.path, status=1).stderr
    with pytest.raises(PixhoundError, match="cannot copy into"):
        photos.search().copy_to(sources[1])


def test_a_photo_that_lacks_its_scene_vector_is_found_by_an_everyday_word_in_its_name(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-1.zip", tmp_path)
    (photos := Collection(tmp_path / "default")).index()  # its folder is offline, so the old vectors go
    assert sorted(names(photos.search("sunset", min_score=0.8))) == ["sunset-01", "sunset-02"]
