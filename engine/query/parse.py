"""Query text to terms, by reading phrases, longest first. `arrange` then gives each modifier to its terms."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pixhound.colour.palette import NAMES
from pixhound.colour.regions import PLACES
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.arrange import Entry, Item, Mark, arrange, as_terms
from pixhound.query.tree import And, Colour, FreeText, Not, Or, Term, Word

MAX_LENGTH = 2000
MAX_TERMS = 32
_LONGEST_PHRASE = 12

_PLACE_WORDS = {
    "centre": "centre center middle centred centered central",
    "top": "top upper above up",
    "bottom": "bottom lower below down foreground",
    "left": "left",
    "right": "right",
    "surround": "surround surrounding around edge border outside background corner periphery",
}
_PLACES = {words.stem(word): PLACES[place] for place, names in _PLACE_WORDS.items() for word in names.split()}
_PLACES |= {
    f"{first}{gap}{second}": PLACES[f"{level}-{side}"]
    for level, names in (("top", ("top", "upper")), ("bottom", ("bottom", "lower")))
    for name in names
    for side in ("left", "right")
    for first, second in ((name, side), (side, name))
    for gap in (" ", "")
}
_PLACES |= {f"{place} {noun}": _PLACES[place] for place in _PLACES for noun in ("corner", "edge", "side", "half")}
_TONES = {"light": "light", "pale": "light", "pastel": "light", "dark": "dark", "deep": "dark"}
_FREE_TEXT = 'For free text: pip install ".[neural]", then pixhound index --neural'
_NEGATIONS = {"no", "not", "without", "except", "nor"}
_FILLERS = frozenset(
    "a an the of in on at to for by from near beside into is are it its that this some any very mostly "
    "mainly bright lot lots all please me my i want find show search photo photos picture pictures image images "
    "pic pics shot shots scene scenes colour color colours colors coloured colored part area region".split()
)
_TOKEN = re.compile(
    r"""(?P<minus>(?<!\S)-(?=\S))
      | (?:(?P<prefix>tag|keyword|colou?r):\s*)? (?: ["“](?P<quoted>[^"”]*)["”] | (?P<hex>\#\w*) )
      | (?P<forced>tag|keyword|colou?r):\s*(?P<value>[^\s,;]*)
      | (?P<share>\d+(?:\.\d+)?)\s*(?:%|percent\b)
      | (?P<comma>[,;])
      | (?P<plain>[^\s,;"“”]+)""",
    re.VERBOSE,
)
_KEYWORD_PREFIX = re.compile(r"(tag|keyword):\s*")
_WORD_END = re.compile(r"(?=[\s,;])|$")
_PUNCTUATED = re.compile(r'[,;"“”%#:/]|^-')

Token = re.Match[str] | Word  # a Word is a stored keyword, recognised whole


class KnownWords(NamedTuple):
    spellings: Mapping[str, str]  # one for the `words.key` of every keyword and built-in word
    stored: frozenset[str] = frozenset()  # the index's own keywords, exactly


def parse(text: str, known: KnownWords, unknown: str = "refuse") -> tuple[Term, ...]:
    """The terms of a query, all of which must fit.

    An unknown word is an error ("refuse"), a new keyword ("accept"), or makes its clause free text ("describe").
    """
    if len(text) > MAX_LENGTH:
        raise UsageError(f"the query is longer than {MAX_LENGTH} characters")
    # Folding twice can differ from folding once, and a keyword may be typed either as it was given or as it is listed.
    folded = text if text in known.stored else words.fold(text)
    if folded not in known.stored:
        return _terms(folded, known, unknown)
    # A keyword can be anything, even "me", "no entry" or "light blue". Typed alone, it is always found.
    try:
        others = _terms(folded, known._replace(stored=frozenset()), "refuse")
    except UsageError:
        others = ()
    if others and all(isinstance(term.child if isinstance(term, Not) else term, Colour) for term in others):
        return (Or((Word(folded, tagged=True), And(others)), sure_first=True),)
    return (Word(folded),)


def _terms(folded: str, known: KnownWords, unknown: str) -> tuple[Term, ...]:
    entries: list[Entry] = []
    descriptions: list[FreeText] = []
    for clause in _clauses(folded, known.stored):
        items = list(_read(clause, known))
        strangers = [item.text for item in items if isinstance(item, Mark) and item.kind == "unknown"]
        if strangers and unknown == "refuse":
            raise UsageError(f"{unknown_word(strangers[0], known)} {_FREE_TEXT}")
        if strangers and unknown == "describe":
            explicit = [t for t in clause if isinstance(t, Word) or t["prefix"] or t["forced"] or t["hex"]]
            descriptions.append(FreeText(" ".join(token[0] for token in clause if token not in explicit)))
            items = list(_read(explicit, known))
        arrange([Word(i.text) if isinstance(i, Mark) and i.kind == "unknown" else i for i in items], entries)
    if len(entries) + len(descriptions) > MAX_TERMS:
        raise UsageError(f"the query has more than {MAX_TERMS} terms")
    return tuple(dict.fromkeys([*descriptions, *as_terms(entries)]))


def _clauses(folded: str, stored: frozenset[str]) -> list[list[Token]]:
    clauses: list[list[Token]] = [[]]
    position = 0
    while token := _TOKEN.search(folded, position):
        if literal := _stored_keyword(folded, token.start(), stored):
            clauses[-1].append(literal[0])
        elif token["comma"]:
            clauses.append([])
        else:
            clauses[-1].append(token)
        position = literal[1] if literal else token.end()
    if len(clauses) > 2 and clauses[-1] and not isinstance(joint := clauses[-1][0], Word) and joint[0] == "or":
        listed = [token for clause in clauses[:-1] for token in (joint, *clause)]  # "beach, lake, or forest"
        return [listed[1:] + clauses[-1]]
    return clauses


def _stored_keyword(folded: str, start: int, stored: frozenset[str]) -> tuple[Word, int] | None:
    """The longest keyword that is spelt out at a position and would otherwise be misread, and where it ends.

    That is any keyword after `tag:` or in double quotes, and one that holds the query's own punctuation.
    """
    prefix = _KEYWORD_PREFIX.match(folded, start)
    start = prefix.end() if prefix else start
    ends = [end.start() for end in _WORD_END.finditer(folded, start + 1, start + 2 * words.MAX_KEYWORD_BYTES)]
    for end in reversed(ends):
        typed = folded[start:end]
        inside = typed[1:-1] if len(typed) > 2 and typed[0] in '"“' and typed[-1] in '"”' else ""
        for keyword in (typed if prefix or _PUNCTUATED.search(typed) else "", inside, inside.replace('\\"', '"')):
            if keyword in stored:
                return Word(keyword, tagged=bool(prefix and prefix[1] == "tag")), end
    return None


def _read(tokens: list[Token], known: KnownWords) -> Iterator[Item]:
    run: list[str] = []
    for token in tokens:
        if isinstance(token, Word):
            yield from (*_read_phrases(run, known), token)
            run = []
            continue
        if token["plain"]:
            run += words.split(token[0])
            continue
        yield from _read_phrases(run, known)
        run = []
        prefix = token["prefix"] or token["forced"] or ""
        value = token["quoted"] or token["hex"] or token["value"] or ""
        if token["minus"]:
            yield Mark("no", "-")
        elif token["share"]:
            yield Mark("share", token["share"] + "%")
        elif prefix.startswith("col") or (token["hex"] and not prefix):
            yield _forced_colour(value)
        elif words.key(value := value.strip()) in known.spellings:
            yield Word(value, tagged=prefix == "tag")
        elif value:
            yield Word(value, tagged=True) if prefix == "tag" else Mark("unknown", value)
    yield from _read_phrases(run, known)


def _read_phrases(run: list[str], known: KnownWords) -> Iterator[Item]:
    stems = [words.stem(word) for word in run]
    start = 0
    while start < len(run):
        for end in range(min(len(run), start + _LONGEST_PHRASE), start, -1):
            if item := _phrase(run[start:end], " ".join(stems[start:end]), known.spellings):
                break
        item = item or Mark("unknown", run[start])
        if item.text == "me" and "me" in known.stored and run[start - 1 : start] not in (["show"], ["find"]):
            item = Word("me")
        if not isinstance(item, Mark) or item.kind != "filler":
            yield item
        start = end


def _phrase(phrase: list[str], key: str, known: Mapping[str, str]) -> Item | None:
    text = " ".join(phrase)
    if key in _PLACES:
        return Mark("place", text, _PLACES[key])
    if colour := _basic_colour(text, key):
        return colour
    if text in _NEGATIONS:
        return Mark("no", text)
    if text in ("and", "&", "+", "or", "with", "but", "over", "under"):
        return Mark({"&": "and", "+": "and", "but": "with"}.get(text, text), text)
    if text in _FILLERS:
        return Mark("filler", text)
    if key in known:
        return Word(text)
    if text in _TONES:
        return Colour(text, tone=_TONES[text])
    if len(phrase) == 1 or (len(phrase) <= 3 and phrase[0] not in _PLACES and phrase[0] not in _FILLERS):
        return _css_colour(phrase, sure=len(phrase) == 1)
    return None


def _basic_colour(text: str, key: str) -> Colour | None:
    tone, _, name = key.rpartition(" ")
    return Colour(text, name, _TONES.get(tone, "")) if name in NAMES and (not tone or tone in _TONES) else None


def _css_colour(phrase: list[str], sure: bool = True) -> Colour | None:
    """A CSS name, written in one word or several, perhaps after a tone or before its family: "navy blue"."""
    text, last = " ".join(phrase), words.stem(phrase[-1])
    if not sure and last not in NAMES and phrase[0] not in (*_TONES, "rebecca", "medium"):
        return None  # spares most queries the import
    from PIL.ImageColor import colormap, getrgb

    if (name := "".join(phrase)) not in colormap and len(phrase) > 1:
        if phrase[0] in _TONES and (plain := _css_colour(phrase[1:])) and plain.rgb:
            towards = 255 if _TONES[phrase[0]] == "light" else 0
            red, green, blue = (round(0.6 * value + 0.4 * towards) for value in plain.rgb)
            return Colour(text, rgb=(red, green, blue))
        name = phrase[0] if len(phrase) == 2 and last in NAMES and words.stem(phrase[0]) not in NAMES else ""
    return Colour(text, rgb=getrgb(name)[:3]) if name in colormap else None


def _forced_colour(text: str) -> Colour:
    if digits := re.fullmatch(r"#([0-9a-f]{3}|[0-9a-f]{6})", text):
        red, green, blue = bytes.fromhex(digits[1] if len(text) == 7 else "".join(digit * 2 for digit in digits[1]))
        return Colour(text, rgb=(red, green, blue))
    if colour := _basic_colour(text, words.key(text)) or _css_colour(words.split(text) or [""]):
        return colour
    raise UsageError(f"unknown colour {text!r}: use a name such as blue or navy, or #rrggbb")


def unknown_word(word: str, known_words: KnownWords) -> str:
    from difflib import get_close_matches

    known = known_words.spellings
    if words.key(word) in (*NAMES, *PLACES):
        return f"unknown word {word!r}: it is a colour or a place, but not yet a keyword or tag."
    near = [known.get(key, key) for key in get_close_matches(words.key(word), {*known, *NAMES, *PLACES}, 3, 0.7)]
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else "see `pixhound keywords list`."
    return f"unknown word {word!r}: {advice}"
