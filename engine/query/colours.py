"""Colours by name and by code."""

import re

from pixhound.colour.palette import NAMES
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.grammar import TONES
from pixhound.query.tree import Colour


def basic_colour(text: str, key: str) -> Colour | None:
    tone, _, name = key.rpartition(" ")
    return Colour(text, name, TONES.get(tone, "")) if name in NAMES and (not tone or tone in TONES) else None


def css_colour(phrase: list[str], sure: bool = True) -> Colour | None:
    """A CSS name, written in one word or several, perhaps after a tone or before its family: "navy blue"."""
    text, last = " ".join(phrase), words.stem(phrase[-1])
    if not sure and last not in NAMES and phrase[0] not in (*TONES, "rebecca", "medium"):
        return None  # spares most queries the import
    from PIL.ImageColor import colormap, getrgb

    if (name := "".join(phrase)) not in colormap and len(phrase) > 1:
        if phrase[0] in TONES and (plain := css_colour(phrase[1:])) and plain.rgb:
            towards = 255 if TONES[phrase[0]] == "light" else 0
            red, green, blue = (round(0.6 * value + 0.4 * towards) for value in plain.rgb)
            return Colour(text, rgb=(red, green, blue))
        name = phrase[0] if len(phrase) == 2 and last in NAMES and words.stem(phrase[0]) not in NAMES else ""
    return Colour(text, rgb=getrgb(name)[:3]) if name in colormap else None


def forced_colour(text: str) -> Colour:
    if digits := re.fullmatch(r"#([0-9a-f]{3}|[0-9a-f]{6})", text):
        red, green, blue = bytes.fromhex(digits[1] if len(text) == 7 else "".join(digit * 2 for digit in digits[1]))
        return Colour(text, rgb=(red, green, blue))
    if colour := basic_colour(text, words.key(text)) or css_colour(words.split(text) or [""]):
        return colour
    raise UsageError(f"unknown colour {text!r}: use a name such as blue or navy, or #rrggbb")
