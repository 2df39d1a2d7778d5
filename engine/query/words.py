"""How text is cut into words, so that keywords and queries meet whatever their case, accents or number."""

import re
import unicodedata

from pixhound.common.text import unaccented
from pixhound.errors import UsageError

MAX_KEYWORD_BYTES = 400

_WORD = re.compile(r"""[^\s,;"“”_/|()\[\]-]+""")
_IRREGULAR = {
    "people": "person", "children": "child", "men": "man", "women": "woman", "leaves": "leaf", "shelves": "shelf",
    "wolves": "wolf", "mice": "mouse", "geese": "goose", "cacti": "cactus", "buses": "bus", "gray": "grey",
}  # fmt: skip


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())


def keyword(text: str) -> str:
    """The one spelling under which a keyword is stored."""
    if not isinstance(text, str) or not (folded := fold(text)):
        raise UsageError(f"a keyword is some text, not {text!r}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in folded):
        raise UsageError(f"a keyword cannot hold control characters: {text!r}")
    if len(folded.encode()) > MAX_KEYWORD_BYTES:
        raise UsageError(f"a keyword has at most {MAX_KEYWORD_BYTES} bytes: {text[:40]!r}...")
    return folded


def split(folded: str) -> list[str]:
    return [word for match in _WORD.findall(folded) if (word := match.strip(".:!?'"))]


def plain(folded: str) -> list[str]:
    return split(unaccented(folded))


def stem(word: str) -> str:
    """A form that a word shares with its plural. It need not be a word itself."""
    word = _IRREGULAR.get(word, word)
    if len(word) <= 3:
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes", "oes")):
        return word[:-2]
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return word[:-1]
    if word.endswith("ie"):  # "prairie" must meet "prairies"
        return word[:-2] + "y"
    return word[:-1] if word.endswith(("che", "oe")) else word


def key(folded: str) -> str:
    """What two spellings of one keyword have in common."""
    return " ".join(map(stem, plain(folded))) or folded


def differ_in_number(first: str, second: str) -> bool:
    """Whether two spellings with one `key` are a singular and its plural. "Marie" and "Mary" are not."""
    pairs = zip(plain(first), plain(second), strict=False)
    return all(a == b or a.endswith("s") != b.endswith("s") or a in _IRREGULAR or b in _IRREGULAR for a, b in pairs)
