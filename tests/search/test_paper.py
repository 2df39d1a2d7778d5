"""`--preset paper` against brute force, and its feedback steps worked by hand."""

import numpy as np
import pytest
from helpers import contents, everything, flat, links, names, scene
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

from pixhound import Collection, UsageError
from pixhound.bench import reference
from pixhound.descriptors.space import Space
from pixhound.descriptors.texture import TextureClasses
from pixhound.schema.schema import read_schema
from pixhound.search.refine import rocchio

GREEN, BLUE, CYAN, WHITE = 1, 2, 5, 7


@pytest.fixture
def shares(paper):
    return {hit.id: reference.colour_shares(reference.read(hit.path)) for hit in everything(paper)}


def assert_ranked(hits, keys):
    """`keys` holds each id's sort key, lowest first. Rounding lets true ties fall to the id."""
    assert [hit.id for hit in hits] == sorted(keys, key=lambda id: (*np.round(np.atleast_1d(keys[id]), 6), id))


def test_by_example_is_euclidean_over_the_forty_shares(paper, shares):
    assert_ranked(
        paper.search(like=3, limit=0), {id: np.linalg.norm(s - shares[3]) for id, s in shares.items() if id != 3}
    )


def test_by_colours_is_the_mean_share_in_each_place(paper, shares):
    hits = paper.search("white in the centre and blue in the surrounding", limit=0)
    expected = {id: (s[0, WHITE] + s[1:, BLUE].mean()) / 2 for id, s in shares.items()}
    assert_ranked(hits, {id: -share for id, share in expected.items()})
    assert [hit.score for hit in hits] == pytest.approx([expected[hit.id] for hit in hits], abs=1e-6)


def test_by_keywords_is_matches_then_weights_then_share(paper, shares):
    cloudy = [id for id, s in shares.items() if s[0].argmax() == WHITE]
    paper.feedback("cloud", good=cloudy[-1:])
    keys = {}
    for id, s in shares.items():
        cloud, sky = id in cloudy, bool(np.isin(s[1:].argmax(axis=1), [BLUE, CYAN]).any())
        share = cloud * s[0, WHITE] + sky * s[1:, [BLUE, CYAN]].sum(axis=1).mean()
        if cloud or sky:
            keys[id] = (-(cloud + sky), -(id == cloudy[-1]), -share)
    assert len({key[0] for key in keys.values()}) == 2
    assert_ranked(paper.search("clouds in the centre and sky in the surrounding", limit=0), keys)


def test_by_texture_uses_the_querys_two_largest_classes(paper):
    with paper._folder.store.read() as tables:
        codebook = read_schema(tables)[TextureClasses].codebook
    classifier = KNeighborsClassifier(1).fit(codebook.windows, codebook.labels)
    counts = {hit.id: np.array(paper.describe(hit).texture) for hit in everything(paper)}
    for hit in everything(paper)[::9]:
        pixels = reference.read(hit.path)
        labels = classifier.predict(reference.window_features(pixels, reference.grid(*pixels.shape[:2])))
        assert counts[hit.id].tolist() == np.bincount(labels, minlength=6).tolist()
        two = np.argsort(-counts[hit.id], kind="stable")[:2]
        squares = {id: (each - counts[hit.id]) ** 2 for id, each in counts.items() if id != hit.id}
        assert_ranked(
            paper.search(like=hit, by="texture", limit=0), {id: (s[two].sum(), s.sum()) for id, s in squares.items()}
        )


def test_rocchio_worked_example():
    # (0.6, 0.4, 0) + 0.75 (0.2, 0.8, 0) - 0.25 (0, 0, 1) = (0.75, 1, -0.25), clipped, then rescaled to sum 1
    good, bad = [np.array([0.4, 0.6, 0]), np.array([0, 1.0, 0])], [np.array([0, 0, 1.0])]
    moved = rocchio(np.array([0.6, 0.4, 0]), good, bad, (1, 0.75, 0.25), Space(3, np.dtype("f4"), 2, "histogram"))
    assert moved == pytest.approx([3 / 7, 4 / 7, 0])


def test_refining_ranks_by_the_moved_query(paper, shares):
    moved = (0.5 * shares[1] + 0.75 * (shares[9] + shares[20]) / 2 - 0.25 * shares[30]).clip(0)
    moved *= 5 / moved.sum()
    hits = paper.search(like=1, good=[9, 20], bad=[30], alpha=0.5, limit=0)
    assert_ranked(hits, {id: np.linalg.norm(s - moved) for id, s in shares.items() if id != 1})


@pytest.fixture
def swatches(tmp_path):
    paths = {name: flat(tmp_path / "flat" / f"{name}.png", name) for name in ("red", "blue", "white", "black")}
    (photos := Collection(tmp_path / "flat-index", preset="paper")).index(tmp_path / "flat")
    return photos, paths


def test_semantic_feedback_worked_example(swatches):
    photos, paths = swatches
    assert links(photos, paths["red"])["rose"] == (1, "colour")  # 1: every link starts at 1
    photos.feedback("tulip")  # 2: a new keyword has no links
    assert photos.search("tulip") == []
    photos.feedback("rose tulip", good=[paths["red"]])  # 3: a link gains 1, a missing one starts at 1
    assert [links(photos, paths["red"])[word][0] for word in ("rose", "tulip", "sun")] == [2, 1, 1]
    photos.feedback("rose", good=[paths["red"]])
    photos.feedback("rose tulip", bad=[paths["red"], paths["blue"]])  # 4: halved, and deleted below 1
    assert links(photos, paths["red"])["rose"][0] == 1.5
    assert "tulip" not in links(photos, paths["red"])
    photos.feedback("rose", bad=[paths["red"]])
    assert photos.search("rose") == []


def test_a_deleted_link_survives_indexing_until_it_is_renewed(swatches):
    photos, paths = swatches
    photos.feedback("snow", bad=[paths["white"]])
    flat(paths["white"], "#fefefe")
    photos.index()
    photos.train()
    assert photos.search("snow") == []
    photos.feedback("snow", good=[paths["white"]])
    assert links(photos, paths["white"])["snow"] == (1, "feedback")


def test_the_colour_table_can_be_edited(swatches):
    photos, _ = swatches
    photos.keywords.add("Blue", "Blue Bell")
    assert names(photos.search("blue bells")) == ["blue"]
    photos.keywords.delete("blue bell")
    with pytest.raises(UsageError, match="unknown word 'bell'"):
        photos.search("bell")
    with pytest.raises(UsageError, match="unknown colour"):
        photos.keywords.add("orange", "pumpkin")


def test_learning_links_a_tag_to_its_telling_colour(photos, scenes):
    photos.tag("sahara", (scenes / "desert").iterdir())
    learned = photos.keywords.learn()
    assert "orange" in learned["sahara"]
    assert "blue" not in learned["sahara"]  # their skies are blue, but so are most
    assert photos.keywords.learn() == {}


def test_table_one_counts_every_training_window(paper):
    counts = paper.info().texture_classes
    assert (len(counts), sum(counts)) == (6, 36 * 300)


def test_a_thin_codebook_is_retrained_and_a_full_one_is_kept(scenes, tmp_path):
    photos = Collection(tmp_path / "i", preset="paper", classes=4, sample_photos=10, sample_windows=20)
    photos.index(scenes / "coast")
    assert sum(photos.info().texture_classes) == 6 * 20
    photos.index(scenes / "forest")
    full = photos.info().texture_classes
    assert (len(full), sum(full)) == (4, 10 * 20)
    photos.index(scenes / "snow")
    assert photos.info().texture_classes == full
    photos.train()
    assert photos.info().texture_classes != full
    assert (
        photos.describe(scene(scenes, "coast-01")).texture
        == photos.describe(Image.open(scene(scenes, "coast-01"))).texture
    )


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_the_index_is_the_same_for_any_number_of_workers(preset, scenes, prepared, tmp_path):
    for workers in (1, 5):
        (photos := Collection(tmp_path / str(workers), preset=preset)).index(scenes, workers=workers)
        assert contents(photos, tmp_path) == contents(Collection(prepared / preset), tmp_path)


def test_other_settings_for_an_existing_index_are_refused(paper):
    for asked in ({"preset": "default"}, {"seed": 5}):
        with pytest.raises(UsageError, match="make a new index"):
            Collection(paper.path, **asked)
