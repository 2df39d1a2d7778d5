"""Everyday words, with the shipped model."""

import shutil
from pathlib import Path

import pytest
from helpers import Visual, kinds, links, names, saved, scene
from PIL import Image
from skimage import data as skimage_data

from pixhound import Collection, UsageError
from pixhound.demo.pages import draw_page
from pixhound.descriptors.vocabulary import MODELS, shipped_vocabulary

THINGS = {
    "astronaut": ["astronaut", "a smiling astronaut with a flag"],
    "chelsea": ["cats", "a tabby kitten"],
    "coffee": ["coffee", "a cup of espresso on a saucer"],
    "page": ["document"],
    "coins": ["coins"],
    "motorcycle": ["motorbike", "a red motorcycle in a garage"],
}


@pytest.fixture(scope="module")
def built(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("things")
    for name in THINGS:
        if name == "motorcycle":
            image = Image.fromarray(skimage_data.stereo_motorcycle()[0])
        else:
            image = Image.fromarray(getattr(skimage_data, name)())
        saved(image, folder / f"photos/{name}.png")
    Collection(folder / "index").index(folder / "photos", scenes)
    return folder


@pytest.fixture
def things(built, tmp_path):
    return Visual(shutil.copytree(built / "index", tmp_path / "things"))


def read_as(photos, text):
    return list(photos.search(text, explain=True)[0].parts)


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, texts in THINGS.items() for text in texts])
def test_things_are_found(things, name, text):
    assert names(things.search(text))[0] == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a red car", ["red car"]),
        ("Show me a dog running on the beach", ["dog running on the beach"]),
        ("a black and white dog with a ball", ["black and white dog with a ball"]),
        ("a girl in a red top jumps off the edge of a pool", ["girl in a red top jumps off the edge of a pool"]),
        ("a man dressed in blue", ["man dressed in blue"]),
        ("a dog on a shore with a boat in the background", ["dog on a shore with a boat"]),
        ("cats lying down", ["cats lying down"]),
        ("2 children's t-shirts", ["2 children's t shirts"]),
        ("dog, beach", ["dog", "beach"]),
        ("dogs or cats", ["dogs or cats"]),
        ("beach without people or dogs", ["beach", "no people", "no dogs"]),
        ("street, no red cars", ["street", "no red cars"]),
        ("-people beach", ["no people", "beach"]),
        ("beach, no red and blue", ["beach", "no red", "no blue"]),
        ("a red car on the left", ["red car left"]),
        ("beach with a blue top", ["beach", "blue top"]),
        ("blue top beach", ["blue top", "beach"]),
        ("cloud in the centre and blue sky in the surrounding", ["cloud centre", "blue sky surround"]),
        ("red centre, blue surround", ["red centre", "blue surround"]),
        ("blue over green", ["blue top", "green bottom"]),
        ("60% navy beach", ["60% navy", "beach"]),
        ("steelblue sea", ["steelblue", "sea"]),
        ("dog #ff0000", ["dog", "#ff0000"]),
        ('"dog" "beach"', ["dog", "beach"]),
    ],
)
def test_a_clause_is_read_as_a_whole(photos, text, expected):
    assert read_as(photos, text) == expected


@pytest.mark.parametrize(
    ("text", "is_colour"),
    [("navy", 1), ("forest green", 1), ("orange", 1), ("30% salmon", 1), ("salmon", 0), ("oranges", 0), ('"navy"', 0)],
)
def test_a_word_that_is_a_colour_and_a_thing(photos, text, is_colour):
    assert photos.search(text)[0].match == (None if is_colour else "guess")


def test_inflections_and_phrases():
    spellings = shipped_vocabulary().spellings
    for first, second in [("puppies", "puppy"), ("geese", "goose"), ("hot dogs", "hot dog"), ("jumps", "jump")]:
        assert spellings.entries_in(first.split()) == spellings.entries_in(second.split()) != []
    assert [len(spellings.entries_in(text.split())) for text in ("polar bear", "sleepy bear")] == [1, 2]
    assert (
        len({spellings.entry(word) for letter in "abcdefghijklmnopqrstuvwxyz" for word in spellings.starting(letter)})
        > 20_000
    )


def test_a_score_of_a_half_means_likely_and_a_note_says_when_nothing_is(things):
    cats, giraffes = things.search("cat"), things.search("giraffe")
    assert (names(hit for hit in cats if hit.score >= 0.5), cats.notes) == (["chelsea"], ())
    assert (len(giraffes), giraffes[0].score < 0.5) == (20, True)
    assert giraffes.notes == things.search("giraffe", offset=5).notes != ()
    assert things.search("purple, no giraffe").notes == ()


def test_describe_names_what_is_likely(things):
    assert "cat" in [each.keyword for each in things.describe(skimage_data.chelsea()).keywords]
    assert things.describe(draw_page("document", 2)).keywords[0].keyword in ("document", "invoice", "receipt")


def test_a_misspelling_is_corrected_and_an_unknown_word_left_out(things):
    hits = things.search("a tabby kiten")
    assert (hits, hits.notes[0]) == (things.search("a tabby kitten"), "searched for 'kitten' in place of 'kiten'")
    for text in ("cat qzxv", "cat without qzxv", "cat or qzxv", "qzxv or cat", "cat, (qzxv)", "cat or"):
        assert things.search(text) == things.search("cat")
    assert "left out the unknown word 'qzxv'" in things.search("cat qzxv").notes[0]
    with pytest.raises(UsageError, match="unknown word 'qzxv'"):
        things.search("no qzxv")


def test_any_word_can_be_negated_placed_tagged_and_taught(things, built, scenes):
    cat, coffee = built / "photos/chelsea.png", built / "photos/coffee.png"
    assert names(things.search("no kitten", limit=0))[-1] == "chelsea"
    assert things.search("a red motorcycle in the centre").notes[:1] != things.search("kitten in the centre").notes[:1]
    things.tag("kittens", coffee)
    assert [(hit.path.stem, hit.match) for hit in things.search("kitten", limit=2)] == [
        ("coffee", "tag"),
        ("chelsea", "guess"),
    ]
    assert read_as(things, "a kitten on a table") == ["kitten", "table"]
    assert things.feedback("a sleepy cat", bad=[cat]) == ["sleepy cat"]
    assert "chelsea" not in names(things.search("a sleepy cat", limit=0))
    assert names(things.search("cat"))[0] == "chelsea"
    things.tag("work", scene(scenes, "meadow-01"), scene(scenes, "meadow-02"))
    assert kinds(things.search("work", limit=6)) == {"meadow"}


def test_tags_that_only_share_a_stem_with_a_word_stay_apart(photos):
    for keyword, id in (("julie", 1), ("glasses", 2), ("holiday", 3)):
        photos.tag(keyword, id)
    assert {photos.search(text)[0].match for text in ("july", "glass")} == {"guess"}
    photos.untag("holiday", 4)
    assert (photos.describe(4).rejected, links(photos, 3)) == ([], {"holiday": (1, "tag")})


def test_an_index_of_the_earlier_model_says_so_and_still_finds_tags(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-1.zip", tmp_path)
    hits = Collection(tmp_path / "default").search("holiday")
    assert (names(hits)[0], "run `pixhound index`" in hits.notes[0]) == ("coast-01", True)


def test_the_models_fit_in_twenty_megabytes():
    assert sum(path.stat().st_size for path in MODELS.iterdir()) <= 20e6
