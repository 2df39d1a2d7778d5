"""Rendered documents, screenshots and wallpapers, each of which can be drawn again with one thing changed."""

import random
from collections.abc import Callable

from PIL import Image, ImageDraw, ImageFilter

from pixhound.images.sheet import font

PAGE_KINDS = ("document", "screenshot", "wallpaper")
CHANGES = ("digit", "word")

_WORDS = (
    "account amount balance branch charge credit deposit due fee invoice item monthly notice number order paid parcel "
    "payment period receipt refund rent return service total transfer travel water weekly"
).split()

Colour = tuple[int, int, int]
Line = tuple[int, int, int, Colour]  # left, top, the size of its letters, and their colour


def _colour(chance: random.Random, low: int, high: int) -> Colour:
    return chance.randint(low, high), chance.randint(low, high), chance.randint(low, high)


def _document(chance: random.Random) -> tuple[Image.Image, list[Line]]:
    image, size = Image.new("RGB", (1240, 1754), "white"), chance.randint(16, 30)
    draw, top = ImageDraw.Draw(image), chance.randint(260, 500)
    draw.rectangle((80, 80, chance.randint(400, 1160), chance.randint(150, 230)), _colour(chance, 0, 160))
    tops = range(top, chance.randint(1000, 1650), chance.randint(2 * size, 3 * size))
    for y in tops if chance.random() < 0.5 else ():
        draw.line((80, y - 8, 1160, y - 8), "grey", 2)
    return image, [(100, y, size, (0, 0, 0)) for y in tops]


def _screenshot(chance: random.Random) -> tuple[Image.Image, list[Line]]:
    (width, height), size = chance.choice(
        [((1080, 2340), chance.randint(30, 44)), ((1440, 900), chance.randint(12, 18))]
    )
    dark = chance.random() < 0.5
    image = Image.new("RGB", (width, height), _colour(chance, 10, 40) if dark else _colour(chance, 238, 255))
    draw, accent = ImageDraw.Draw(image), _colour(chance, 30, 220)
    draw.rectangle((0, 0, width, chance.randint(3, 7) * size), accent)
    left, top = chance.randint(0, width // 2), chance.randint(height * 3 // 4, height - 4 * size)
    draw.rounded_rectangle((left, top, left + width // 2, top + 3 * size), size, accent)
    inks = [(230, 230, 230), (140, 140, 140)] if dark else [(20, 20, 20), (120, 120, 120)]
    return image, [(2 * size, y, size, chance.choice(inks)) for y in range(9 * size, top - 2 * size, 3 * size)]


def _wallpaper(chance: random.Random) -> tuple[Image.Image, list[Line]]:
    patches = Image.frombytes("RGB", (5, 4), bytes(chance.randint(0, 190) for _ in range(60)))
    image = patches.resize((160, 90)).filter(ImageFilter.GaussianBlur(6)).resize((1600, 900))
    return image, [(chance.randint(40, 500), chance.randint(40, 800), chance.randint(18, 44), (255, 255, 255))]


_LAYOUTS: dict[str, Callable[[random.Random], tuple[Image.Image, list[Line]]]] = {
    "document": _document,
    "screenshot": _screenshot,
    "wallpaper": _wallpaper,
}


def draw_page(kind: str, number: int, change: str | None = None) -> Image.Image:
    """The page with this number; with a `change`, the same but for one digit or one word."""
    chance = random.Random(f"{kind} {number}")
    image, lines = _LAYOUTS[kind](chance)
    texts = [[*chance.choices(_WORDS, k=chance.randint(2, 4)), str(chance.randint(1000, 99999))] for _ in lines]
    changed = chance.choice(texts)
    if change == "digit":
        changed[-1] = changed[-1][:-1] + chance.choice([digit for digit in "0123456789" if digit != changed[-1][-1]])
    elif change == "word":
        changed[-2] = chance.choice([word for word in _WORDS if word != changed[-2]])
    draw = ImageDraw.Draw(image)
    for (left, top, size, ink), words in zip(lines, texts, strict=True):
        draw.text((left, top), " ".join(words), ink, font(size))
    return image
