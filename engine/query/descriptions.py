"""Joins the built-in words of a clause into descriptions, so that "a red car" is about the car.

A user's own keywords stay terms of their own, and so do colours that have a place or a share.
"""

from itertools import takewhile

from pixhound.query.arrange import Item, Mark
from pixhound.query.tree import Colour, Word

_GLUE = ("filler", "and", "with", "over", "under")  # these may stand inside a description
_MOST_PLACED = 2  # words. In "a dog on a shore with a boat in the background", the place is not about them all
_PARTICLES = ("up", "down", "outside")  # straight after a word they go with it, as in "lying down"


def _kind(item: Item) -> str:
    """Of a mark: "word" is a built-in word, and "linked" one that also has tags or feedback."""
    if isinstance(item, Colour):
        return "term" if item.is_explicit else "colour"
    return item.kind if isinstance(item, Mark) else "term"


def _text(item: Item) -> str:
    return item.text if isinstance(item, Mark | Colour) else ""


def _without_false_places(items: list[Item]) -> list[Item]:
    """In "a girl in a red top jumping off the edge of a pool", no word is a place in the picture."""
    kinds, texts = list(map(_kind, items)), list(map(_text, items))
    for at, text in enumerate(texts):
        if kinds[at] == "place" and "word" in kinds[:at]:
            is_particle = text in _PARTICLES and kinds[at - 1] == "word"
            is_part_of_a_thing = "word" in kinds[at:] and texts[at + 1] == "of"
            run = takewhile(lambda kind: kind in ("word", *_GLUE), reversed(kinds[:at]))
            ends_a_sentence = list(run).count("word") > _MOST_PLACED
            kinds[at] = "word" if is_particle else "filler" if is_part_of_a_thing or ends_a_sentence else "place"
    content = [kind for kind in kinds if kind not in _GLUE]
    if content and "place" not in (content[0], content[-1]):  # a layout starts or ends with a place
        kinds = ["filler" if kind == "place" and "word" in kinds[:at] else kind for at, kind in enumerate(kinds)]
    return [
        Mark(kind, _text(item)) if kind in ("word", "filler") else item for item, kind in zip(items, kinds, strict=True)
    ]


def _end_of_description(kinds: list[str], start: int, is_negated: bool) -> int:
    """Where the description that begins at `start` ends, or `start` if none does."""
    allowed = ("word", *_GLUE) if "share" in kinds else ("word", "colour", *_GLUE)
    end = next((at for at in range(start, len(kinds)) if kinds[at] not in allowed), len(kinds))
    if kinds[start] in _GLUE or "word" not in kinds[start:end]:
        return start
    if is_negated:  # "no red cars on the beach" is about the beach, but "no red and blue" about two colours
        word = kinds.index("word", start)
        return word + 1 if set(kinds[start:word]) <= {"colour"} else start
    last = ("word",) if kinds[end : end + 1] == ["place"] else ("word", "colour")  # "a beach with a blue top"
    return 1 + max(at for at in range(start, end) if kinds[at] in last)


def join_descriptions(items: list[Item]) -> list[Item]:
    """The clause with each description as one `Word`, and without its fillers."""
    items = _without_false_places(items)
    kinds, joined = list(map(_kind, items)), list[Item]()
    at, is_negated = 0, False
    while at < len(items):
        item, kind, end = items[at], kinds[at], _end_of_description(kinds, at, is_negated)
        if kinds[at : at + 2] == ["colour", "linked"] and not is_negated and "share" not in kinds:
            joined.append(Word(f"{_text(item)} {_text(items[at + 1])}"))  # beside the keyword itself, which comes next
            joined.append(Mark("and", ""))
        elif end > at:
            joined.append(Word(" ".join(map(_text, items[at:end]))))
        elif kind != "filler":
            joined.append(Word(_text(item)) if kind == "linked" else item)
        at = max(end, at + 1)
        # A negation goes on to the next term, and then over "and" and "or".
        is_term = end == at or kind in ("colour", "linked", "term")
        following = next((each for each in kinds[at:] if each != "filler"), "")
        is_negated = kind == "no" or (is_negated and (not is_term or following in ("and", "or")))
    return joined
