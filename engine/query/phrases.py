"""Reads the tokens of one clause as items, taking the longest phrase that means something first."""

import re
from collections.abc import Iterator

from pixhound.query import words
from pixhound.query.arrange import Item, Mark
from pixhound.query.colours import basic_colour, css_colour, forced_colour
from pixhound.query.dates import DatePhrase
from pixhound.query.grammar import FILLERS, FUNCTION_WORDS, JOINTS, LOOKS, ORDERS, PLACE_PHRASES, TONES, is_grammar
from pixhound.query.known import KnownWords
from pixhound.query.tree import Colour, Fact, Or, Word

_LONGEST_PHRASE, _LONGEST_NAME = 12, 5  # words
_FILE_NAME = re.compile(r"\w*(?:\d_|_\d).*|.+\.(?:jpe?g|png|heic|webp|gif|tiff?|avif|cr[23]|nef|arw|dng)")
_DETERMINERS = ("a", "an", "the", "my", "our")
_BEFORE_PLACE = ("in", "at", "from", "near", "to", "around")
_BEFORE_CAMERA = re.compile(r"\b(?:taken|shot|made|photographed) (?:with|on|by|using)$|\b(?:from|with|on) my$")
_BEFORE_NAME, _AFTER_NAME = ("folder", "album", "named", "called", "titled", "captioned"), ("folder", "album")
# Beside a fact, these only say what kind it is.
_ABOUT_A_FACT = {*_BEFORE_NAME, "file", "files", "name", "camera", "made", "photographed", "using", "year", "rated"}

Flat = re.Match[str] | DatePhrase | Item  # a token, or brackets that have been read already


def read_items(tokens: list[Flat], known: KnownWords) -> list[Item]:
    has_share = any(isinstance(token, re.Match) and token["share"] for token in tokens)
    items: list[Item] = []
    run: list[str] = []
    for token in tokens:
        if isinstance(token, re.Match) and token["plain"] and not _is_file_name(token[0], known):
            run += words.split(token[0])
            continue
        items += _read_run(run, known, has_share)
        run = []
        if isinstance(token, DatePhrase):
            items.append(_date(token, known))
        elif item := _explicit(token, known) if isinstance(token, re.Match) else token:
            items.append(item)
    items += _read_run(run, known, has_share)
    return _without_labels(items)


def _is_file_name(text: str, known: KnownWords) -> bool:
    """Such as IMG_0042, which means nothing in parts."""
    if not known.written or text.isalpha() or words.key(text) in known.spellings:
        return False
    return bool(_FILE_NAME.fullmatch(text) or (re.search(r"[a-z]-\d{3}", text) and known.written.has_words(text)))


def _date(date: DatePhrase, known: KnownWords) -> Item:
    """It may also be a tag. With no word such as "from" before it, it may also be a part of a name."""
    readings: list[Fact | Word] = [Fact(date.text, "date", period) for period in date.periods]
    is_plain = date.text == date.core or date.text.startswith(("in ", "from ", "of "))
    if is_plain and words.key(date.core) in known.spellings:
        readings.append(Word(date.core))
    elif date.text == date.core and known.written and known.written.has_words(date.text):
        readings.append(Fact(date.text))
    return Or(tuple(readings)) if len(readings) > 1 else readings[0]


def _explicit(token: re.Match[str], known: KnownWords) -> Item | None:
    """What a token with punctuation of its own stands for."""
    prefix = token["prefix"] or token["forced"] or ""
    value = token["quoted"] or token["hex"] or token["value"] or token["plain"] or ""
    if token["minus"]:
        return Mark("no", "-")
    if token["share"]:
        return Mark("share", token["share"] + "%")
    if token["stars"]:
        stars = int(token["stars"])
        return Fact(token[0], "rating", (-1, stars - 1) if token["fewer"] else (stars + bool(token["more"]), 5))
    if prefix.startswith("col") or (token["hex"] and not prefix):
        return forced_colour(value)._replace(is_explicit=True)
    if not (value := value.strip()):
        return None
    is_word = words.key(value) in known.spellings or (known.built_in and known.built_in.is_built_in(value))
    if prefix == "tag" or (is_word and not token["plain"]):
        return Word(value, tagged=prefix == "tag")
    return Fact(value) if known.written and known.written.has_words(value) else Mark("unknown", value)


def _read_run(run: list[str], known: KnownWords, has_share: bool) -> Iterator[Item]:
    stems = [words.key(word) for word in run]
    start = 0
    while start < len(run):
        for end in range(min(len(run), start + _LONGEST_PHRASE), start, -1):
            key = " ".join(stems[start:end])
            item = _special(run, start, end, key, known, has_share) or _phrase(run[start:end], key, known, has_share)
            if item:
                break
        item = item or Mark("unknown", run[start])
        if item == Mark("filler", "me") and "me" in known.stored and run[start - 1 : start] not in (["show"], ["find"]):
            item = Word("me")
        yield item
        start = end


def _special(run: list[str], start: int, end: int, key: str, known: KnownWords, has_share: bool) -> Item | None:
    """An order, a look, or a name that the words around it mark as one."""
    if end - start > _LONGEST_NAME or key in known.spellings:
        return None
    text, before, after = " ".join(run[start:end]), run[:start], run[end:]
    if text in ORDERS and (end - start > 1 or not after or not before):
        return Mark("order", ORDERS[text])
    if (look := LOOKS.get(text)) and (known.built_in or not text.startswith("black")):
        is_named = known.written and known.written.has_words(text)
        found: Item = Or((Fact(text, "look", look), Fact(text))) if is_named else Fact(text, "look", look)
        # It is about a thing in "a black and white dog" and "a man in black and white shorts", and colours in a place.
        following = after[0] if after else "photo"
        is_placed = has_share or words.key(after[-1] if after else "") in PLACE_PHRASES
        if not text.startswith("black") or (is_grammar(following) and not is_placed):
            return found
    if text == "the us" and known.written and known.written.names_place("usa"):
        return Fact("usa")
    if not (written := known.written) or is_grammar(run[end - 1]) or run[start] in (*FILLERS, *JOINTS):
        return None
    previous, is_word = before[-1] if before else "", known.built_in and known.built_in.is_built_in(text)
    lead = " ".join(before[:-1] if previous in _DETERMINERS[:3] else before).removesuffix(" my")
    has_camera_cue = _BEFORE_CAMERA.search(lead) or _BEFORE_CAMERA.search(" ".join(before)) or after[:1] == ["camera"]
    is_model = end - start > 1 and (not is_word or run[end - 1].isdigit())
    if (has_camera_cue or is_model) and written.names_camera(text):
        return Fact(text, "camera") if has_camera_cue else Fact(text)
    if (previous in _BEFORE_PLACE or end - start > 1) and written.names_place(text):
        return Mark("word", text) if is_word and previous not in _BEFORE_PLACE else Fact(text)
    is_labelled = previous in _BEFORE_NAME or (after and after[0] in _AFTER_NAME)
    return Fact(text) if is_labelled and written.has_words(text) else None


def _phrase(phrase: list[str], key: str, known: KnownWords, has_share: bool) -> Item | None:
    text, built_in = " ".join(phrase), known.built_in
    is_entry = built_in is not None and built_in.has_entry(text)
    if key in PLACE_PHRASES:
        return Mark("place", text, PLACE_PHRASES[key])
    if (colour := basic_colour(text, key)) and not (is_entry and text == "oranges"):
        return colour
    if text in JOINTS:
        return Mark(JOINTS[text], text)
    if text in FILLERS:
        return Mark("filler", text)
    if key in known.spellings:
        if built_in and built_in.is_built_in(text):
            return Mark("linked" if key in known.linked else "word", text)
        return Word(text)
    if text in TONES:
        return Colour(text, tone=TONES[text])
    if text in FUNCTION_WORDS:
        return Mark("filler", text)
    if len(phrase) == 1 and not (is_entry or has_share) and known.written and known.written.has_words(text):
        return Fact(text)  # before the colours, since "Peru" is one
    # "Navy" is a colour, and "salmon" a fish unless it has a share.
    is_thing = built_in and is_entry and len(phrase) == 1 and not (has_share or built_in.is_colour(text))
    may_be_colour = len(phrase) == 1 or (
        len(phrase) <= 3 and phrase[0] not in PLACE_PHRASES and phrase[0] not in FILLERS
    )
    if may_be_colour and not is_thing and (colour := css_colour(phrase, sure=len(phrase) == 1)):
        return colour._replace(is_explicit=built_in is not None and not built_in.is_built_in(text))
    if len(phrase) == 1 and not is_entry and known.written and known.written.has_words(text):
        return Fact(text)
    return Mark("word", text) if is_entry else None


def _without_labels(items: list[Item]) -> list[Item]:
    """In "a file named Kenya" and "around Paris", only the name counts."""
    kept = list(items)
    for at, item in enumerate(items):
        for step in (-1, 1) if isinstance(item, Fact | Or) else ():
            near = at + step
            while 0 <= near < len(items) and isinstance(mark := items[near], Mark):
                if mark.text in _ABOUT_A_FACT or (mark.text == "around" and near == at - 1):
                    kept[near] = Mark("filler", mark.text)
                elif mark.kind not in ("filler", "with"):
                    break
                near += step
    return kept
