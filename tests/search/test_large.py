"""Approximate search and several segments, brought down to a size that a test can build."""

import numpy as np
import pytest
from helpers import contents, flat

from pixhound import Collection
from pixhound.bench import blends
from pixhound.bench.modes import recall
from pixhound.folder.handle import IndexFolder
from pixhound.search import planner
from pixhound.segments import build, catalogue

SIZE = 24_000


@pytest.fixture(scope="module")
def large(prepared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "APPROXIMATE_FROM", 10_000)
        blends.fill(IndexFolder(folder, False, None, {}), blends.real_features(Collection(prepared / "default")), SIZE)
    return Collection(folder)


QUERIES = [
    {"like": 7},
    {"like": 7, "by": "texture"},
    {"text": "sunset"},
    {"text": "snow, blue top"},
    {"like": 7, "good": [8], "bad": [9]},
    {"good": [70, 800, 9000], "bad": [5]},
    {"like": 7, "text": "green bottom"},
    {"like": 7, "text": "sunset"},
    {"like": 7, "by": "colour", "text": "forest"},
    {"text": "forest, no blue", "orientation": "landscape"},
    {"text": "no snow"},
    {"text": "snow or desert"},
    {"text": "sunset or forest, blue top"},
]


@pytest.mark.parametrize("query", QUERIES)
def test_approximate_search_finds_nearly_all_and_pages_never_repeat(large, query):
    truth = large.search(**query, exact=True)
    assert (
        np.mean(
            [hit.id in [each.id for each in truth] or hit.score == truth[-1].score for hit in large.search(**query)]
        )
        >= 0.9
    )
    pages = [
        hit
        for offset in range(0, 2 * planner.APPROXIMATE_DEPTH, 200)
        for hit in large.search(**query, limit=200, offset=offset)
    ]
    assert pages == large.search(**query, limit=len(pages))
    assert len({hit.id for hit in pages}) == len(pages) == 2 * planner.APPROXIMATE_DEPTH


@pytest.mark.parametrize(
    "filters", [{"under": blends.folder_of(5000)}, {"date": "2011"}, {"tag": "tag150"}, {"glob": "IMG_00001?7.jpg"}]
)
def test_a_narrow_filter_returns_the_true_top(large, tmp_path, filters):
    vectors = np.array(contents(large, tmp_path)["colour"], float)
    allowed = np.array([hit.id for hit in large.search(**filters, limit=0)])
    order = np.argsort(((vectors[allowed - 1] - vectors[6]) ** 2).sum(axis=1), kind="stable")
    assert [hit.id for hit in large.search(like=7, by="colour", **filters)] == allowed[order][allowed[order] != 7][
        :20
    ].tolist()


def test_a_tag_query_is_the_start_of_the_full_ranking(large):
    large.feedback("tag0", good=[SIZE])
    assert large.search("tag0") == large.search("tag0", limit=0)[:20]


def test_small_changes_leave_the_big_segment_alone_and_are_seen_at_once(large, tmp_path):
    before = set(large.path.glob("*.segment"))
    best = large.search(like=100)[0]
    large.remove(best)
    large.index(red := flat(tmp_path / "red.png", "red"))
    assert set(large.path.glob("*.segment")) == before
    assert large.search("red")[0].path == red
    large.remove(blends.folder_of(20_000))  # enough changes for a second segment
    assert set(large.path.glob("*.segment")) > before
    assert best.id not in [hit.id for hit in large.search(like=100, limit=600)]
    assert large.search(under=blends.folder_of(20_000)) == []
    assert len(large.search(limit=0)) == len(large) == large.check().photos


@pytest.fixture(scope="module")
def crowded(prepared, tmp_path_factory):
    """Half of its photos are copies of three."""

    def with_copies(real, *arguments):
        made = blend(real, *arguments)
        made[::2] = real[np.arange(len(made[::2])) % 3 * 7]
        return made

    folder, blend = tmp_path_factory.mktemp("crowded"), blends._blend
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "APPROXIMATE_FROM", 1000)
        patch.setattr(blends, "_blend", with_copies)
        blends.fill(IndexFolder(folder, False, None, {}), blends.real_features(Collection(prepared / "default")), 3000)
    return Collection(folder)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("more", [{}, {"date": "2019.."}, {"text": "blue top"}, {"good": [3], "bad": [4]}])
@pytest.mark.parametrize("like", [1, 2, 4, 6])
def test_pages_agree_among_many_identical_photos(crowded, like, more):
    pages = [hit for offset in range(0, 600, 50) for hit in crowded.search(like=like, limit=50, offset=offset, **more)]
    assert pages == crowded.search(like=like, limit=600, **more)
    assert pages[0].score == pytest.approx(crowded.search(like=like, exact=True, **more)[0].score, abs=0.02)


def test_rocchio_from_text_scores_alike_at_any_limit(large):
    query = {"text": "snow, desert", "good": [8], "bad": [9], "refine": "rocchio"}
    scores = {hit.id: hit.score for hit in large.search(**query, limit=0)}
    assert all(hit.score == scores[hit.id] for hit in large.search(**query))


@pytest.mark.parametrize("text", ["sunset", "snow", "forest, green bottom"])
@pytest.mark.parametrize("like", [1, 2, 4, 6])
def test_a_crowd_of_copies_hides_nothing(crowded, like, text):
    assert recall(crowded, {"like": like, "text": text}) >= 0.9


@pytest.mark.parametrize("text", ["sunset in Cornwall", "snow or Paris", "forest, 2011", "desert, taken with a Canon"])
def test_facts_beside_an_approximate_search(large, text):
    assert recall(large, {"text": text}) >= 0.9
    assert large.search(text, limit=40)[20:] == large.search(text, offset=20)


def test_sorting_stops_early_and_still_finds_the_first(large):
    likely = large.search("forest", min_score=0.3, limit=0)
    expected = sorted(likely, key=lambda hit: (-hit.metadata["size"], hit.id))[:3]
    assert large.search("forest", min_score=0.3, sort="-size", limit=3) == expected


def test_a_long_run_fills_segments_of_bounded_size_that_search_as_one(prepared, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "APPROXIMATE_FROM", 1000)
    monkeypatch.setattr(catalogue, "_LARGEST_SEGMENT", 3000)
    blends.fill(IndexFolder(tmp_path, False, None, {}), blends.real_features(Collection(prepared / "default")), 10_000)
    photos = Collection(tmp_path)
    assert (len(list(tmp_path.glob("*.segment"))), photos.check().photos) == (4, 10_000)
    for query in QUERIES:
        assert recall(photos, query) >= 0.9
        assert photos.search(**query, limit=70)[:7] == photos.search(**query, limit=7)
    # Such a run adds a segment every so often, and merges them whenever they would nearly fill one.
    assert catalogue._how_many_stay([2900, *[100] * 27], 100, merge=False) != 1
    assert catalogue._how_many_stay([2900, *[100] * 28], 100, merge=False) == 1


@pytest.mark.parametrize("text", ["pink top", "black", "giraffe"])
def test_copies_of_the_example_are_found_however_badly_they_fit_the_text(crowded, text):
    assert min(recall(crowded, {"like": like, "text": text}) for like in (1, 3, 5)) >= 0.9
