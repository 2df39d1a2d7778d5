"""Query text and filters."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixhound import Collection, PixhoundError, UsageError
from pixhound.query import words
from pixhound.query.filters import date, glob_pattern, period
from pixhound.query.known import KnownWords
from pixhound.query.parse import parse
from pixhound.query.tree import Colour, FreeText, Word, label

STORED = ["sunset", "sea", "blue sky", "cloud", "snow", "beach", "red deer", "orange", "東京", "prairie", "forest"]
SPELLINGS = {words.key(word): word for word in STORED}
KNOWN = KnownWords(SPELLINGS)  # as under the paper preset, where no word is built in


def terms(text, known=KNOWN, unknown="correct"):
    return parse(text, known, unknown).terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sunsets over the SEA", ["sunsets", "sea"]),
        ("white centre, blue surround", ["white centre", "blue surround"]),
        ("white in the center and blue in the surrounding", ["white centre", "blue surround"]),
        ("cloud in the centre and blue sky in the surrounding", ["cloud centre", "blue sky surround"]),
        ("blue top green bottom", ["blue top", "green bottom"]),
        ("top: blue, bottom: green", ["blue top", "green bottom"]),
        ("top blue bottom green", ["blue top", "green bottom"]),
        ("blue above and green below", ["blue top", "green bottom"]),
        ("red and yellow in the upper-left corner", ["red top-left", "yellow top-left"]),
        ("blue at the top and bottom", ["blue surround"]),
        ("beach with a blue top", ["beach", "blue top"]),
        ("beaches blue top", ["beaches", "blue top"]),
        ("60% #1d4e89, orange top, no green", ["60% #1d4e89", "orange top", "no green"]),
        ("navy 60%, 20 percent orange", ["60% navy", "20% orange"]),
        ("without green or blue", ["no green", "no blue"]),
        ("beach without sea and snow", ["beach", "no sea", "no snow"]),
        ("no white snow, -sea beach", ["no white", "no snow", "no sea", "beach"]),
        ("green under blue", ["blue top", "green bottom"]),
        ("blue 60% green 20%", ["60% blue", "20% green"]),
        ("red not in the centre", ["red", "no red centre"]),
        ("sea -snow", ["sea", "no snow"]),
        ("red deer, prairies, 東京", ["red deer", "prairies", "東京"]),
        ("light gray", ["light gray"]),
        ("beach or forest or sea, no red", ["beach or forest or sea", "no red"]),
        ("red or yellow on top", ["red top or yellow top"]),
        ("blue top or green bottom", ["blue top or green bottom"]),
        ("red at the top or bottom", ["red top or red bottom"]),
        ("sea or no snow", ["sea or no snow"]),
        ("sunet", ["sunset"]),
        ("red or", ["red"]),
        ("or red", ["red"]),
        ("(red or yellow) on top", ["red top or yellow top"]),
        ("not (beach, sea) or snow", ["no (beach, sea)", "no snow"]),
        ("(beach, red) or (snow, blue", ["(beach, red) or (snow, blue)"]),
        ("beach 2019 or snow 2020", ["(beach, 2019) or (snow, 2020)"]),
        ("beach 2019 or 2020", ["beach", "2019 or 2020"]),
        ("beach, sea, or forest", ["beach or sea or forest"]),
    ],
)
def test_everyday_phrasing(text, expected):
    assert list(map(label, terms(text))) == expected


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("orange", Colour("orange", "orange")),
        ("tag:orange", Word("orange", tagged=True)),
        ('"orange"', Word("orange")),
        ('tag:"red deer"', Word("red deer", tagged=True)),
        ("snow", Word("snow")),
        ("colour:snow", Colour("snow", rgb=(255, 250, 250), is_explicit=True)),
        ("forest green", Colour("forest green", rgb=(34, 139, 34))),
        ("navy blue", Colour("navy blue", rgb=(0, 0, 128))),
        ("dark blue", Colour("dark blue", "blue", "dark")),
        ("#F80", Colour("#f80", rgb=(255, 136, 0), is_explicit=True)),
    ],
)
def test_what_a_word_is_read_as(text, term):
    assert terms(text) == (term,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sunssett", "did you mean 'sunset'"),
        ("#12345", "unknown colour"),
        ("120% red", "between 0% and 100%"),
        ("50% beach", "goes with a colour"),
        ("under 10% blue", "a share is a target"),
        ("(" * 11 + "red", "nested more than"),
        ("red " * 600, "longer than"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text, KNOWN)


def test_with_a_neural_model_a_clause_with_strange_words_is_free_text():
    assert terms("a red dog on the beach, blue top", KNOWN, "describe") == (
        FreeText("a red dog on the beach"),
        Colour("blue", "blue", place=(1, 2)),
    )


SYNTAX = 'red top left no or and with , 50% - #fff # tag: colour: " dark navy 0% 100% light over'
SYNTAX += " ( ) 2019 june last 3 days ago before 1/2/2003 to sepia"
PIECES = [*SPELLINGS.values(), *SYNTAX.split(), *"dog car up of while oranges salmon".split(), "\0", "\udc80"]


@settings(max_examples=600)
@given(
    st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join)),
    st.sampled_from(["default", "paper"]),
)
def test_any_text_gives_hits_or_a_pixhound_error(prepared, text, preset):
    try:
        scores = [hit.score for hit in Collection(prepared / preset).search(text, explain=True)]
    except PixhoundError as error:
        assert "\n" not in str(error)
    else:
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score <= 1 for score in scores)


def test_dates():
    def days(text):
        ends = {each.operator: period(each.value) for each in date(text).children}
        return [ends.get(">=", (0, 0))[0] // 86400, ends["<="][1] // 86400]

    assert days("2021") == days(2021) == days("2021-01..2021-12") == [18628, 18993]
    assert days("2020-02") == days("2020/2") == [18293, 18322]
    assert days("2019-2021") == days("2019..2021")
    assert days("..1970-01-01")[1] == 1
    for wrong in ("01/02/2021", "2021-13", "2022..2021", "soon", ".."):
        with pytest.raises(UsageError):
            days(wrong)


@pytest.mark.parametrize(
    ("glob", "matches"),
    [
        ("*.jpg", True),
        ("b.jpg", True),
        ("a/*", True),
        ("**/trip/**/a/*", True),
        ("/x/*", True),
        ("rip/*", False),
        ("*.png", False),
    ],
)
def test_globs(glob, matches):
    assert bool(glob_pattern(glob).match("/x/trip/a/b.JPG")) == matches
