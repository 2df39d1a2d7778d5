"""The default preset's searches, through the public API."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import contents, everything, expanded, flat, kinds, links, names, saved, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import XKCD_COLORS
from PIL import Image, ImageDraw

from pixhound import Collection, ImageError, NotIndexedError, StoreError, UsageError
from pixhound.colour.palette import NAMES, PALETTES
from pixhound.colour.regions import weights
from pixhound.query.filters import glob_pattern
from pixhound.search.conditions import _matching
from pixhound.segments import shares
from pixhound.segments.columns import TextColumn
from pixhound.segments.segment import Segment

QUERIES = [
    {"text": "blue top, green bottom"},
    {"text": "sunset"},
    {"text": "snow, no orange"},
    {"like": 5},
    {"like": 5, "by": "texture"},
    {"like": 5, "good": [6], "bad": [20]},
    {"text": "green", "good": [20], "refine": "rocchio"},
    {"orientation": "landscape"},
]


@pytest.mark.parametrize("by", ["scene", "colour", "texture"])
def test_by_example_agrees_with_brute_force(photos, tmp_path, by):
    exported = contents(photos, tmp_path)
    vectors, ids = np.array(exported[by], float), np.array(exported["ids"])
    point = expanded(vectors, 7) if by == "scene" else vectors[7]
    order = np.argsort(((vectors - point) ** 2).sum(axis=1), kind="stable")
    assert [hit.id for hit in photos.search(like=ids[7], by=by, limit=12)] == ids[order[order != 7][:12]].tolist()


@pytest.mark.parametrize("query", QUERIES)
def test_pages_join_up_and_scores_do_not_depend_on_the_limit(photos, paper, query):
    for collection in (photos, paper):
        pages = [hit for offset in range(0, 42, 7) for hit in collection.search(**query, limit=7, offset=offset)]
        assert pages
        assert pages == collection.search(**query, limit=0) == collection.search(**query, limit=10**12)


def test_search_many_and_threads_agree_with_search(photos, scenes):
    queries = [*QUERIES, {"like": scene(scenes, "snow-01").read_bytes()}, {"like": 9}]
    expected = [photos.search(**query, limit=5) for query in queries]
    assert photos.search_many(queries, limit=5) == expected
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda query: photos.search(**query, limit=5), queries * 20)) == expected * 20


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("sunsets", "sunset"),
        ("dunes", "desert"),
        ("seaside", "coast"),
        ("snow", "snow"),
        ("green, no blue", "forest"),
        ("blue top, green bottom", "meadow"),
    ],
)
def test_words_and_colours_find_their_scenes(photos, text, kind):
    assert kinds(photos.search(text, limit=4)) == {kind}


def test_every_kind_of_image_gives_the_same_hits(photos, scenes):
    path = saved(Image.open(scene(scenes, "coast-02")), photos.path.parent / "new.png")
    expected = photos.search(like=path)
    assert names(expected)[0] == "coast-02"
    for image in (
        str(path),
        path.read_bytes(),
        Image.open(path),
        np.asarray(Image.open(path)),
        np.asarray(Image.open(path)) / 255,
    ):
        assert photos.search(like=image) == expected


def test_a_smaller_recompressed_copy_finds_its_original(photos):
    """The drawn scenes of one kind differ less than photos do. test_public_sets.py asks more of real ones."""
    ranks = []
    for hit in everything(photos):
        Image.open(hit.path).resize((180, 120)).save(copy := io.BytesIO(), "JPEG", quality=60)
        ranks.append([each.id for each in photos.search(like=copy.getvalue())].index(hit.id))
    assert (ranks.count(0) >= 34, max(ranks) < 6) == (True, True)


def test_an_indexed_example_is_left_out_and_needs_no_file(indexed, library):
    expected = indexed.search(like=scene(library, "snow-01"), limit=0)
    scene(library, "snow-01").unlink()
    assert indexed.search(like=scene(library, "snow-01"), limit=0) == expected
    assert len(expected) == 35


def test_colour_terms_must_all_fit(tmp_path):
    def split(name, left, right, share):
        image = Image.new("RGB", (100, 100), right)
        image.paste(left, (0, 0, 100, share))
        saved(image, tmp_path / "p" / f"{name}.png")

    for colour in ("blue", "navy", "lightblue", "red"):
        flat(tmp_path / "p" / f"{colour}.png", colour)
    split("sixty", "navy", "orange", 60)
    split("ninety", "navy", "orange", 90)
    split("tainted", "green", "red", 15)
    dot = Image.new("RGB", (100, 100), "white")
    dot.paste("blue", (0, 0, 100, 20))
    ImageDraw.Draw(dot).ellipse((35, 35, 65, 65), "red")
    saved(dot, tmp_path / "p" / "dot.png")
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    winners = {
        "red centre, blue surround": "dot",
        "60% navy, 40% orange": "sixty",
        "light blue": "lightblue",
        "dark blue": "navy",
        "#00007a": "navy",
        "red, no green": "red",
    }
    assert {text: names(photos.search(text))[0] for text in winners} == winners


def test_flat_swatches_get_the_name_that_the_xkcd_survey_gave(tmp_path):
    photos, right = Collection(tmp_path / "none"), []
    for name, code in XKCD_COLORS.items():
        *modifiers, last = name.removeprefix("xkcd:").split()
        if last in NAMES and not set(modifiers) & set(NAMES):
            right.append(photos.describe(Image.new("RGB", (16, 16), code)).dominant["centre"] == last)
    print(f"{np.mean(right):.3f} of {len(right)}")
    assert len(right) > 400
    assert np.mean(right) >= 0.85


def test_tags_outrank_guesses_and_are_told_apart(photos, scenes):
    photos.tag("Sunsets", scene(scenes, "forest-01"))
    assert names(photos.search("tag:sunset")) == ["forest-01"]
    photos.feedback("sunset", good=[scene(scenes, "snow-01")], bad=[scene(scenes, "sunset-01")])
    hits = photos.search("sunset", limit=0)
    assert [(hit.path.stem, hit.match) for hit in hits[:2]] == [("forest-01", "tag"), ("snow-01", "feedback")]
    assert {hit.match for hit in hits[2:]} == {"guess"}
    assert "sunset-01" not in names(hits)
    assert "sunset" not in [each.keyword for each in photos.describe(scene(scenes, "sunset-01")).keywords]


def test_a_taught_word_ranks_unmarked_look_alikes(photos, scenes):
    photos.feedback("zorb", good=[scene(scenes, "meadow-01"), scene(scenes, "meadow-02")])
    assert kinds(photos.search("zorb", limit=6)) == {"meadow"}


@pytest.mark.parametrize("refine", ["kernel", "rocchio"])
@pytest.mark.parametrize("query", [{"text": "blue top"}, {"text": "landscape"}, {"by": "scene", "like": 1}])
def test_marks_pull_results_their_way(photos, scenes, refine, query):
    before = names(photos.search(**query, limit=0)).index("snow-03")
    good, bad = (
        [scene(scenes, "snow-01"), scene(scenes, "snow-02")],
        [scene(scenes, "coast-02"), scene(scenes, "desert-01")],
    )
    assert names(photos.search(**query, good=good, bad=bad, refine=refine, limit=0)).index("snow-03") < max(before, 6)
    assert links(photos, good[0]) == {}


def test_kernel_feedback_agrees_with_scikit_learn(photos, tmp_path):
    from sklearn.kernel_ridge import KernelRidge

    vectors = np.array(contents(photos, tmp_path)["scene"]) / 160
    model = KernelRidge(0.05, kernel="rbf", gamma=0.75).fit(vectors[[0, 8, 20]], [1, 1, -0.4])
    expected = [at + 1 for at in np.argsort(-model.predict(vectors)) if at not in (0, 8)]
    assert [hit.id for hit in photos.search(like=1, good=[9], bad=[21], limit=0) if hit.id != 9] == expected


def test_a_place_that_cannot_be_used_is_reported(photos):
    photos.tag("anna", 1)
    assert "place was not used" in photos.search("anna on the left").notes[0]
    assert "place" not in str(photos.search("snow at the bottom").notes)


def test_explain_gives_each_terms_own_score(photos):
    hit = photos.search("blue top, 30% green", like=1, explain=True)[0]
    assert list(hit.parts) == ["blue top", "30% green", "example"]
    assert hit.score == pytest.approx(np.prod(list(hit.parts.values())) ** (1 / 3), abs=0.005)


def test_filters(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[36867] = "2021:06:30 23:59:59"
    exif[274] = 6
    saved(Image.new("RGB", (300, 200)), tmp_path / "p/trip/turned.jpg", exif=exif)
    os.utime(flat(tmp_path / "p/trip2/old.png", "red", (50, 50)), (0, 1_500_000_000))
    os.utime(flat(tmp_path / "p/trip/day/wide.PNG", "red", (400, 100)), (0, 1_700_000_000))
    (photos := Collection(tmp_path / "i")).index(tmp_path / "p")
    photos.tag("keep", tmp_path / "p/trip2/old.png")
    for filters, expected in [
        ({"under": tmp_path / "p/trip"}, {"turned", "wide"}),
        ({"under": [tmp_path / "p/trip2", tmp_path / "p/trip/day"]}, {"old", "wide"}),
        ({"under": tmp_path / "elsewhere"}, set()),
        ({"glob": "*.png"}, {"old", "wide"}),
        ({"date": "2021-06"}, {"turned"}),
        ({"date": "..2021"}, {"turned", "old"}),
        ({"min_size": "300x200"}, {"turned"}),
        ({"orientation": "portrait"}, {"turned"}),
        ({"orientation": "square", "tag": "Keep"}, {"old"}),
    ]:
        assert set(names(photos.search(**filters))) == set(names(photos.search("red", **filters))) == expected


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ({"text": " "}, UsageError),
        ({"text": "the"}, UsageError),
        ({"text": "red", "limit": -1}, UsageError),
        ({"text": "red", "colour": 1}, UsageError),
        ({"text": "tag:nobody"}, UsageError),
        ({"like": 1, "by": "neural"}, UsageError),
        ({"like": {}}, UsageError),
        ({"like": 999}, NotIndexedError),
        ({"like": "absent.jpg"}, ImageError),
        ({"like": b"not an image"}, ImageError),
        ({"like": np.zeros((2, 2, 7))}, ImageError),
    ],
)
def test_wrong_calls(photos, query, error):
    with pytest.raises(error):
        photos.search(**query)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_missing_empty_and_tiny_collections(tmp_path, preset):
    photos = Collection(tmp_path / "i", preset=preset)
    with pytest.raises(StoreError, match="there is no index"):
        photos.search("red")
    assert not photos.path.exists()
    (tmp_path / "p").mkdir()
    assert photos.index(tmp_path / "p").photos == 0
    assert photos.search("red") == photos.search("snow") == photos.duplicates() == []
    dot = flat(tmp_path / "p/dot.png", "red", (1, 1))
    photos.index()
    assert [hit.score for hit in photos.search("red", limit=50)] == pytest.approx([1])
    assert photos.search(like=dot, by="texture") == []
    assert sum(photos.describe(dot).texture) == 100


def test_notebook_output_escapes_names(tmp_path):
    (photos := Collection(tmp_path / "i")).index(flat(tmp_path / "<b>x.png", "red"))
    html = photos.search("red")._repr_html_()
    assert "&lt;b&gt;x.png" in html
    assert "data:image/jpeg" in html


def test_deleting_a_keyword_forgets_a_slip_but_keeps_rejections(photos):
    photos.feedback("beacj", good=[1])
    photos.untag("beacj", 1)
    photos.feedback("beach", bad=[1])
    photos.keywords.delete("beacj", "beach")
    assert 1 not in [hit.id for hit in photos.search("beach", limit=0)]
    assert "beacj" not in [each.keyword for each in photos.keywords.list()]


PIECES = st.sampled_from([*"aAbi./*?[]!@`é", "É", "**/", "./", "/*", ".jpg"])


@settings(max_examples=400)
@given(st.lists(st.text("aAb./@`éÉ[İ", min_size=1, max_size=6), min_size=1, max_size=12), st.lists(PIECES, max_size=4))
def test_the_glob_filters_shortcuts_agree_with_its_pattern(stems, pieces):
    paths, glob = [f"/{stem}{end}" for stem in stems for end in ("a", ".JPG")], "".join(pieces)
    segment = Segment.__new__(Segment)
    for name, position in (("folders", 0), ("names", 2)):
        packed = TextColumn.pack([os.fsencode(path.rpartition("/")[position]) for path in paths])
        setattr(segment, name, TextColumn({f"x.{part}": array for part, array in packed.items()}, "x"))
    expected = [bool(glob_pattern(glob).match(path)) for path in paths]
    assert _matching(segment, glob).tolist() == expected


@settings(max_examples=200)
@given(
    st.dictionaries(st.integers(0, 45), st.sampled_from([1, 0.5, 0.25]), min_size=1),
    st.sampled_from([(), (0,), (1, 2)]),
)
def test_running_totals_give_any_blend_of_shades(weighted, place):
    palette = PALETTES["everyday"]
    own = np.random.default_rng(0).multinomial(255, np.full(46, 1 / 46), (5, 7)).swapaxes(1, 2).astype(np.uint8)
    expected = sum(
        float(a * b) * own[region, shade] / 255 for region, a in weights(place).items() for shade, b in weighted.items()
    )
    shares.accumulate(own, palette)
    found = shares.share(own, shares.blend(palette, tuple(weighted.items()), place), slice(0, 7))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_folder_filter_that_holds_no_photo_is_noted(photos, scenes):
    assert photos.search("blue", under=[scenes / "coast", scenes / "cost"]).notes == (
        f"no photo is indexed under {scenes / 'cost'}",
    )


def test_several_globs_keep_what_any_matches(photos):
    assert kinds(photos.search(glob=["coast/*", "SNOW-*.jpg"], limit=0)) == {"coast", "snow"}
