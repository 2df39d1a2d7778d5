"""Query text to terms, by reading phrases, longest first.

`descriptions` then joins the words that are about one thing, and `arrange` gives each modifier to its terms.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from pixhound.colour.palette import NAMES
from pixhound.colour.regions import PLACES
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.arrange import Entry, Item, Mark, arrange, as_terms
from pixhound.query.descriptions import join_descriptions
from pixhound.query.grammar import FILLERS, FUNCTION_WORDS, JOINTS, PLACE_PHRASES, TONES
from pixhound.query.tree import And, Colour, FreeText, Not, Or, Term, Word

MAX_LENGTH = 2000
MAX_TERMS = 32
_LONGEST_PHRASE = 12

_FREE_TEXT = 'For any text: pip install ".[neural]", then pixhound index --neural'
_TOKEN = re.compile(
    r"""(?P<minus>(?<!\S)-(?=\S))
      | (?:(?P<prefix>tag|keyword|colou?r):\s*)? (?: ["“](?P<quoted>[^"”]*)["”] | (?P<hex>\#\w+) )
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


class BuiltIn(Protocol):
    """The words that a model can tell."""

    def has_entry(self, phrase: str) -> bool: ...

    def is_built_in(self, text: str) -> bool: ...

    def is_colour(self, word: str) -> bool: ...

    def spellings_like(self, word: str) -> list[str]: ...


class KnownWords(NamedTuple):
    spellings: Mapping[str, str]  # one for the `words.key` of every keyword
    stored: frozenset[str] = frozenset()  # the index's own keywords, exactly
    linked: frozenset[str] = frozenset()  # the `words.key` of those that have tags or feedback
    built_in: BuiltIn | None = None


class Reading(NamedTuple):
    terms: tuple[Term, ...]  # all of them must fit
    left_out: tuple[str, ...] = ()  # unknown words


def parse(text: str, known: KnownWords, unknown: str = "refuse") -> Reading:
    """An unknown word is an error ("refuse"), a new keyword ("accept"), or makes its clause free text ("describe").

    One that would be refused is left out instead, if it is only a part of a description.
    """
    if len(text) > MAX_LENGTH:
        raise UsageError(f"the query is longer than {MAX_LENGTH} characters")
    # Folding twice can differ from folding once, and a keyword may be typed either as it was given or as it is listed.
    folded = text if text in known.stored else words.fold(text)
    if folded not in known.stored:
        return _terms(folded, known, unknown)
    # A keyword can be anything, even "me", "no entry" or "light blue". Typed alone, it is always found.
    try:
        others = _terms(folded, known._replace(stored=frozenset()), "refuse").terms
    except UsageError:
        others = ()
    if others and all(isinstance(term.child if isinstance(term, Not) else term, Colour) for term in others):
        return Reading((Or((Word(folded, tagged=True), And(others)), sure_first=True),))
    return Reading((Word(folded),))


def _terms(folded: str, known: KnownWords, unknown: str) -> Reading:
    entries: list[Entry] = []
    free_texts: list[FreeText] = []
    left_out: list[str] = []
    for clause in _clauses(folded, known.stored):
        items = list(_read(clause, known))
        kinds = {item.kind for item in items if isinstance(item, Mark)}
        strangers = [item for item in items if isinstance(item, Mark) and item.kind == "unknown"]
        if strangers and unknown == "refuse":
            if "word" not in kinds or kinds & {"no", "or", "share"}:  # without it, the rest would mean something else
                raise UsageError(f"{unknown_word(strangers[0].text, known)} {_FREE_TEXT}")
            left_out += [stranger.text for stranger in strangers]
            items = [item for item in items if item not in strangers]
        if strangers and unknown == "describe":
            explicit = [t for t in clause if isinstance(t, Word) or t["prefix"] or t["forced"] or t["hex"]]
            free_texts.append(FreeText(" ".join(token[0] for token in clause if token not in explicit)))
            items = list(_read(explicit, known))
        items = join_descriptions([Word(item.text) if item in strangers else item for item in items])
        arrange(items, entries)
    if len(entries) + len(free_texts) > MAX_TERMS:
        raise UsageError(f"the query has more than {MAX_TERMS} terms")
    return Reading(tuple(dict.fromkeys([*free_texts, *as_terms(entries)])), tuple(dict.fromkeys(left_out)))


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
    has_share = any(not isinstance(token, Word) and token["share"] for token in tokens)
    for token in tokens:
        if not isinstance(token, Word) and token["plain"]:
            run += words.split(token[0])
            continue
        yield from _read_phrases(run, known, has_share)
        run = []
        if item := token if isinstance(token, Word) else _explicit(token, known):
            yield item
    yield from _read_phrases(run, known, has_share)


def _explicit(token: re.Match[str], known: KnownWords) -> Item | None:
    """What a token with punctuation of its own stands for."""
    prefix = token["prefix"] or token["forced"] or ""
    value = token["quoted"] or token["hex"] or token["value"] or ""
    if token["minus"]:
        return Mark("no", "-")
    if token["share"]:
        return Mark("share", token["share"] + "%")
    if prefix.startswith("col") or (token["hex"] and not prefix):
        return _forced_colour(value)._replace(is_explicit=True)
    if not (value := value.strip()):
        return None
    is_known = words.key(value) in known.spellings or (known.built_in and known.built_in.is_built_in(value))
    return Word(value, tagged=prefix == "tag") if is_known or prefix == "tag" else Mark("unknown", value)


def _read_phrases(run: list[str], known: KnownWords, has_share: bool) -> Iterator[Item]:
    stems = [words.stem(word) for word in run]
    start = 0
    while start < len(run):
        for end in range(min(len(run), start + _LONGEST_PHRASE), start, -1):
            if item := _phrase(run[start:end], " ".join(stems[start:end]), known, has_share):
                break
        item = item or Mark("unknown", run[start])
        if item.text == "me" and "me" in known.stored and run[start - 1 : start] not in (["show"], ["find"]):
            item = Word("me")
        yield item
        start = end


def _phrase(phrase: list[str], key: str, known: KnownWords, has_share: bool) -> Item | None:
    text, built_in = " ".join(phrase), known.built_in
    is_entry = built_in is not None and built_in.has_entry(text)
    if key in PLACE_PHRASES:
        return Mark("place", text, PLACE_PHRASES[key])
    if (colour := _basic_colour(text, key)) and not (is_entry and text == "oranges"):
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
    # "Navy" is a colour, and "salmon" a fish unless it has a share.
    is_thing = built_in and is_entry and len(phrase) == 1 and not (has_share or built_in.is_colour(text))
    may_be_colour = len(phrase) == 1 or (
        len(phrase) <= 3 and phrase[0] not in PLACE_PHRASES and phrase[0] not in FILLERS
    )
    if may_be_colour and not is_thing and (colour := _css_colour(phrase, sure=len(phrase) == 1)):
        return colour._replace(is_explicit=built_in is not None and not built_in.is_built_in(text))
    return Mark("word", text) if is_entry else None


def _basic_colour(text: str, key: str) -> Colour | None:
    tone, _, name = key.rpartition(" ")
    return Colour(text, name, TONES.get(tone, "")) if name in NAMES and (not tone or tone in TONES) else None


def _css_colour(phrase: list[str], sure: bool = True) -> Colour | None:
    """A CSS name, written in one word or several, perhaps after a tone or before its family: "navy blue"."""
    text, last = " ".join(phrase), words.stem(phrase[-1])
    if not sure and last not in NAMES and phrase[0] not in (*TONES, "rebecca", "medium"):
        return None  # spares most queries the import
    from PIL.ImageColor import colormap, getrgb

    if (name := "".join(phrase)) not in colormap and len(phrase) > 1:
        if phrase[0] in TONES and (plain := _css_colour(phrase[1:])) and plain.rgb:
            towards = 255 if TONES[phrase[0]] == "light" else 0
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
    # The index's own keywords are the likelier, so the far larger vocabulary is tried only if none is near.
    near = [known.get(key, key) for key in get_close_matches(words.key(word), {*known, *NAMES, *PLACES}, 3, 0.8)]
    if not near and known_words.built_in:
        near = get_close_matches(word, known_words.built_in.spellings_like(word), 3, 0.8)
    near = near or [known[key] for key in get_close_matches(words.key(word), known, 3, 0.7)]
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else "see `pixhound keywords list`."
    return f"unknown word {word!r}: {advice}"
