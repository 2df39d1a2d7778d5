"""Tags stay with the picture, feedback does what it says, and both can be taken back."""

import shutil

import numpy as np
import pytest
from helpers import everything, links, names, noise, run, saved, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance
from skimage import data as skimage_data

from pixhound import Collection, ImageError, StoreError, UsageError
from pixhound.demo.pages import draw_page
from pixhound.query import words

PHOTO = Image.fromarray(skimage_data.coffee())


def captioned(image):
    ImageDraw.Draw(image := image.copy()).rectangle((0, 330, 600, 400), "black")
    return image


EDITS = {
    "cropped": lambda image: image.crop((60, 20, 540, 360)),
    "grey": lambda image: image.convert("L"),
    "brightened and turned": lambda image: ImageEnhance.Brightness(image).enhance(1.3).rotate(90, expand=True),
    "smaller": lambda image: image.reduce(3),
    "captioned": captioned,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_keeps_its_id_and_tags_and_the_original_gets_them_back(indexed, library, edit):
    original = saved(PHOTO, path := library / "a.jpg").read_bytes()
    indexed.index()
    indexed.tag("mine", id := indexed.photo(path).id)
    saved(EDITS[edit](PHOTO), path)
    assert (indexed.index().waiting, [hit.id for hit in indexed.search("tag:mine")]) == (0, [id])
    (library / "restored.jpg").write_bytes(original)
    indexed.index()
    assert names(indexed.search("tag:mine")) == ["a", "restored"]


def taken(second):
    (exif := Image.Exif()).get_ifd(0x8769)[36867] = f"2021:05:01 10:00:{second:02}"
    return exif


@pytest.mark.parametrize("kind", ["another photo", "the next of a burst", "another page"])
def test_another_picture_under_the_same_name_takes_no_tags(indexed, library, tmp_path, kind):
    first, second = {
        "another photo": [(PHOTO, b""), (Image.fromarray(skimage_data.astronaut()), b"")],
        "the next of a burst": [(PHOTO, taken(0)), (PHOTO.crop((9, 0, 600, 400)), taken(1))],
        "another page": [(draw_page("document", number), b"") for number in (1, 2)],
    }[kind]
    path = saved(first[0], library / "IMG_0001.JPG", exif=first[1])
    indexed.index()
    indexed.tag("grandma", path)
    path.rename(tmp_path / "away.jpg")
    saved(second[0], path, exif=second[1])
    assert b"The tags of 1 missing photo are waiting" in run("index", "--index", indexed.path).stderr
    assert (indexed.search("tag:grandma"), indexed.info().waiting) == ([], [path])
    (tmp_path / "away.jpg").rename(library / "snow/back.jpg")
    assert (indexed.index(library / "snow").waiting, names(indexed.search("tag:grandma"))) == (0, ["back"])


def test_a_tag_given_before_a_refresh_goes_to_what_the_file_now_shows(indexed, library):
    first, second = scene(library, "snow-01"), scene(library, "coast-01")
    hit = indexed.search(glob="snow-01.jpg")[0]
    snow, coast = first.read_bytes(), second.read_bytes()
    first.write_bytes(coast)
    second.write_bytes(snow)
    indexed.tag("seaside trip", first)
    indexed.index()
    indexed.tag("ski trip", hit)
    assert [list(links(indexed, path)) for path in (first, second)] == [["seaside trip"], ["ski trip"]]
    assert list(indexed.info().roots) == [str(library)]
    first.write_bytes(b"half")
    with pytest.raises(ImageError, match="has changed"):
        indexed.tag("other", first)


def test_a_new_computer_gets_each_photo_once_with_its_tags_and_rules(indexed, library, tmp_path, decodes):
    indexed.index(library, exclude="forest")
    indexed.remove(library / "desert")
    indexed.tag("mine", scene(library, "snow-01"))
    moved = Collection(shutil.copytree(indexed.path, tmp_path / "new-index"))
    shutil.copytree(library, new := tmp_path / "home/Pictures")
    shutil.rmtree(library)
    report = moved.index(new)
    assert (report.photos, report.moved, decodes) == (24, 24, [])
    assert [hit.path for hit in moved.search("tag:mine")] == [scene(new, "snow-01")]
    assert (moved.index().offline, len(moved), moved.info().offline) == ([], 24, [])


def test_a_drive_that_returns_after_its_backup_was_indexed_has_its_tags(indexed, library, tmp_path):
    indexed.tag("mine", scene(library, "snow-01"))
    shutil.copytree(library, tmp_path / "backup")
    library.rename(tmp_path / "unplugged")
    indexed.index(tmp_path / "backup")
    (tmp_path / "unplugged").rename(library)
    assert indexed.index().photos == 72
    assert names(indexed.search("tag:mine")) == ["snow-01", "snow-01"]


@pytest.mark.parametrize("how", ["made again", "moved", "restored", "overwritten"])
def test_an_index_replaced_under_an_open_collection_is_noticed(indexed, library, tmp_path, how):
    indexed.tag("first", 1)
    Collection(other := tmp_path / "other").index(library / "snow")
    if how == "overwritten":
        shutil.copyfile(other / "data.mdb", indexed.path / "data.mdb")
    else:
        away = indexed.path.rename(tmp_path / "away")
        if how == "moved":
            Collection(away).tag("second", 1)
        else:
            shutil.copytree(other if how == "made again" else away, indexed.path)
    for call in (lambda: indexed.tag("mine", 1), lambda: indexed.search("blue")):
        with pytest.raises(StoreError, match="replaced or moved"):
            call()


@pytest.mark.parametrize(("one", "other"), [("Mary", "Marie"), ("Luca", "Lucas"), ("c", "c-"), ("Andreas", "Andrea")])
def test_similar_names_are_different_tags(photos, one, other):
    photos.tag(one, 1)
    photos.tag(other, 2)
    photos.untag(other, 1)
    photos.feedback(other, good=[3])
    assert [hit.id for hit in photos.search(tag=one)] == [hit.id for hit in photos.search(f"tag:{one}")] == [1]
    assert [hit.id for hit in photos.search(other) if hit.match != "guess"] == [2, 3]


def test_a_plural_falls_back_on_the_tag_with_a_note(photos):
    photos.tag("zorby", 1)
    hits = photos.search("zorbies")
    assert (hits[0].id, hits.notes) == (1, ("there is no keyword 'zorbies', so 'zorby' was used",))
    photos.tag("Marie", 2)
    for text in ("Mary", "tag:zorbies"):
        with pytest.raises(UsageError, match="unknown word"):
            photos.search(text)


AWKWARD = ["me", "50% off", "light blue", 'the "big" day', "no entry", "top", "a, b", "-1", "#fff", "tag:x", "or", "?"]


@settings(max_examples=120)
@given(st.one_of(st.sampled_from(AWKWARD), st.lists(st.sampled_from(AWKWARD), max_size=3).map(" ".join), st.text()))
def test_every_tag_that_can_be_stored_can_be_searched(own_index, keyword):
    try:
        stored = words.keyword(keyword)
    except UsageError:
        return
    own_index.tag(keyword, 7)
    try:
        for query in (
            {"text": keyword},
            {"text": stored},
            {"text": f"tag:{keyword}"},
            {"text": f'tag:"{keyword}", red'},
            {"tag": keyword},
        ):
            assert own_index.search(**query)[0].id == 7
    finally:
        own_index.undo()


@pytest.fixture(scope="module")
def own_index(prepared, tmp_path_factory):
    return Collection(shutil.copytree(prepared / "default", tmp_path_factory.mktemp("own") / "index"))


def test_a_tag_that_reads_as_something_else_finds_both(photos):
    by_colour = [hit.id for hit in photos.search("light blue", limit=0) if hit.id != 14]
    photos.tag("light blue", 14)
    photos.tag("me", 3)
    assert [hit.id for hit in photos.search("light blue", limit=0)] == [14, *by_colour]
    assert photos.search("me, blue")[0].id == 3
    assert photos.search("show me snow") == photos.search("snow")


@pytest.mark.parametrize("renamed", ["", "private"])
def test_a_removed_photo_stays_out_when_a_folder_is_renamed(indexed, library, tmp_path, renamed):
    secret = noise(library / "2020/private/secret.png", 1)
    indexed.index()
    indexed.tag("affair", secret)
    indexed.remove(secret.parent)
    (library / "2020" / renamed).rename(new := library / "holiday")
    if not renamed:
        noise(new / "private/later.png", 2)
    assert indexed.index().photos == indexed.index().photos == 36
    indexed.keywords.export(tmp_path / "tags.csv")
    shown = (tmp_path / "tags.csv").read_text() + str(indexed.keywords.list()) + str(indexed.info())
    assert "secret" not in shown
    assert "affair" not in shown
    with pytest.raises(UsageError, match="see `pixhound keywords list`"):
        indexed.search("tag:affai")
    indexed.index(new if renamed else new / "private")
    assert names(indexed.search("tag:affair")) == ["secret"]


def test_erasing_leaves_no_trace(indexed, library):
    from pixhound.sources.access import digest_at

    secret = saved(PHOTO, library / "hushhush/rendezvous.jpg")
    indexed.index()
    indexed.tag("liaison", secret)
    traces = [b"hushhush", b"rendezvous", b"liaison", digest_at(bytes(secret))]
    saved(EDITS["grey"](PHOTO), secret)
    indexed.index()
    indexed.tag("kept", 1)
    indexed.remove(secret)
    run("remove", "--erase", secret.parent, "--index", indexed.path)
    stored = b"".join(path.read_bytes() for path in indexed.path.iterdir())
    assert [trace for trace in traces if trace in stored] == []
    assert indexed.index().photos == indexed.check().photos == 36
    assert indexed.undo().keywords == ["kept"]
    assert indexed.index(secret.parent).photos == indexed.index().photos == 37
    assert links(indexed, secret) == {}


def ranked(photos, text):
    return [(hit.id, hit.score, hit.match) for hit in photos.search(text, limit=0)]


@pytest.mark.parametrize("tagged", [False, True])
def test_the_latest_mark_wins_and_a_repeat_changes_nothing(photos, tagged):
    if tagged:
        photos.tag("sea", 20)
    seen = []
    for mark in ("good", "good", "bad", "bad", "good"):
        photos.feedback("sea", **{mark: [20]})
        seen.append(ranked(photos, "sea"))
        assert seen[-1][0][0] == 20 if mark == "good" else 20 not in [id for id, _, _ in seen[-1]]
        assert photos.describe(20).rejected == ["sea"] * (mark == "bad")
        assert [hit.id for hit in photos.search(tag="sea")] == [20] * (tagged or mark == "good")
    assert seen[0] == seen[1] == seen[4] != seen[2] == seen[3]


@pytest.mark.parametrize("earlier", [{}, {"good": [2]}, {"bad": [2]}])
def test_tag_then_untag_leaves_results_as_they_were(photos, earlier):
    photos.feedback("sea", **earlier)
    before = ranked(photos, "sea"), photos.keywords.list(), photos.describe(2)
    for keyword in ("sea", "novel"):
        photos.tag(keyword, 2)
        assert photos.search(keyword)[0].id == 2
        photos.untag(keyword, 2)
    assert (ranked(photos, "sea"), photos.keywords.list(), photos.describe(2)) == before
    assert photos.search("tag:novel") == []


def test_untag_rejects_a_guess_and_nothing_else(photos, scenes):
    photos.tag("sunset", tagged := scene(scenes, "sunset-01"))
    photos.untag("sunset", tagged, other := scene(scenes, "sunset-02"))
    photos.untag("sunset", guessed := scene(scenes, "sunset-03"))
    assert [photos.describe(path).rejected for path in (tagged, other, guessed)] == [[], [], ["sunset"]]


def test_one_mistaken_mark_changes_little(data, tmp_path):
    (photos := Collection(tmp_path / "i")).index(data / "scene8")
    changed = []
    for word in ("sea", "forest", "mountain", "street", "field", "highway"):
        before = photos.search(word)
        for mark in ({"bad": before[:1]}, {"good": everything(photos)[-1:]}):
            photos.feedback(word, **mark)
            changed.append(len({hit.id for hit in before} - {hit.id for hit in photos.search(word)}))
            photos.undo()
    assert 1 <= np.mean(changed) <= 5


def test_undo_goes_back_one_change_at_a_time_also_after_a_restart(photos, scenes, tmp_path):
    def state():
        photos.keywords.export(tmp_path / "state.json")
        return (tmp_path / "state.json").read_text(), ranked(photos, "sea")

    (table := tmp_path / "in.csv").write_text("path,keyword,colour\nsnow/snow-01.jpg,skis,\n,flamingo,pink\n")
    changes = [
        lambda: photos.tag("sea", 1, 2),
        lambda: photos.feedback("sea zorb", good=[1], bad=[2, 3]),
        lambda: photos.untag("sea", 1),
        lambda: photos.keywords.import_(table),
    ]
    states = []
    for change in changes:
        states.append(state())
        change()
    for action in ("import", "untag", "feedback", "tag"):
        assert f"Took back the {action}".encode() in run("undo", "--index", photos.path).stderr
        assert state() == states.pop()
    with pytest.raises(UsageError, match="nothing to undo"):
        photos.undo()
