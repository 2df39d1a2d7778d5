"""And, or and not, over any kind of leaf."""

import numpy as np
import pytest
from helpers import everything, kinds

from pixhound.search.conditions import EVERYTHING, select
from pixhound.search.logic import AllOf, AnyOf
from pixhound.search.planner import rank
from pixhound.search.scorer import Scorer


def scores(photos, text):
    found = {hit.id: hit.score for hit in photos.search(text, limit=0)}
    return np.array([found.get(hit.id, 0) for hit in everything(photos)])


@pytest.mark.parametrize(("first", "second"), [("snow", "desert"), ("blue top", "30% green"), ("forest", "no blue")])
def test_or_scores_the_best_of_its_sides(photos, first, second):
    expected = np.maximum(scores(photos, first), scores(photos, second))
    np.testing.assert_allclose(scores(photos, f"{first} or {second}"), expected, atol=1e-6)


def test_or_finds_both_kinds_and_says_what_each_rests_on(photos):
    assert kinds(photos.search("snow or desert", limit=8)) == {"snow", "desert"}
    photos.tag("anna", 1)
    assert [hit.match for hit in photos.search("snow or tag:anna", limit=2)] == ["tag", "guess"]


def test_a_leaf_that_can_only_score_works_under_every_node(photos):
    class NearId(Scorer):
        def __init__(self, id):
            self.id = id

        def score(self, block):
            return 1 / (1 + np.abs(block.segment.ids[block.rows] - float(self.id)))

    with photos._folder.snapshots.current() as (snapshot, tables):
        selections = select(EVERYTHING, snapshot, tables).selections

    def best(count, *children):
        return rank(AllOf(list(children)), selections, count, False, {}).ids.tolist()

    either = AnyOf([NearId(5), NearId(30)], AllOf)
    assert best(4, either) == [5, 30, 4, 6]
    assert best(1, either, NearId(29)) == [29]
    assert best(2, either.negated()) == [17, 18]
