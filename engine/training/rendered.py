"""Screenshots, documents, charts and sketches, which photo sets lack and real libraries are full of."""

import io
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from pixhound.demo.pages import draw_page
from pixhound.training.photos import Example, reduced

_FONTS = Path(matplotlib.get_data_path()) / "fonts/ttf"
_SANS, _SERIF, _MONO = "DejaVuSans", "STIXGeneral", "DejaVuSansMono"

Colour = tuple[int, int, int]


class Page:
    """Draws with random words, colours and photos. Positions are in pixels."""

    def __init__(self, chance: random.Random, words: Sequence[str], photos: Sequence[Image.Image]) -> None:
        self.chance, self._words, self._photos = chance, words, photos

    def start(self, width: int, height: int, may_be_dark: bool = False) -> None:
        is_dark = may_be_dark and self.chance.random() < 0.4
        self.image = Image.new("RGB", (width, height), self.colour(10, 40) if is_dark else self.colour(240, 255))
        self.draw, self.ink = ImageDraw.Draw(self.image), self.colour(210, 255) if is_dark else self.colour(0, 40)
        self.accent, self.faint = self.colour(20, 230), self.colour(50, 70) if is_dark else self.colour(215, 230)

    def colour(self, low: int, high: int) -> Colour:
        return self.chance.randint(low, high), self.chance.randint(low, high), self.chance.randint(low, high)

    def words(self, least: int, most: int) -> str:
        return " ".join(self.chance.choices(self._words, k=self.chance.randint(least, most)))

    def price(self) -> str:
        return f"{self.chance.uniform(1, 99):.2f}"

    def write(self, x: int, y: int, text: str, size: int, face: str = _SANS, ink: Colour | None = None) -> None:
        self.draw.text((x, y), text, ink or self.ink, ImageFont.truetype(_FONTS / f"{face}.ttf", size))

    def photo(self, size: tuple[int, int]) -> Image.Image:
        return ImageOps.fit(self.chance.choice(self._photos), size)


def _letter(page: Page) -> Image.Image:
    page.start(620, 877)
    size, face = page.chance.randint(11, 16), page.chance.choice([_SANS, _SERIF])
    page.write(60, 50, page.words(2, 4).title(), 2 * size, face)
    for y in range(120, page.chance.randint(500, 820), size * 3 // 2):
        page.write(60, y, (page.words(14, 14) if page.chance.random() < 0.85 else "")[: 900 // size], size, face)
    return page.image


def _bill(page: Page) -> Image.Image:
    is_receipt = page.chance.random() < 0.6
    page.start(*((320, 700) if is_receipt else (620, 877)))
    right, face = page.image.width - 90, _MONO if is_receipt else _SANS
    page.write(40, 30, page.words(1, 2).upper() if is_receipt else "INVOICE", 26, face)
    rows = range(120, page.chance.randint(300, 600), 24)
    for y in rows:
        page.write(24, y, page.words(1, 3)[:20].upper(), 14, face)
        page.write(right, y, page.price(), 14, face)
    page.draw.line((20, rows.stop + 15, right + 70, rows.stop + 15), page.ink)
    page.write(24, rows.stop + 30, f"TOTAL   $ {page.price()}", 22, face)
    return page.image


def _photographed_paper(page: Page) -> Image.Image:
    paper = page.chance.choice([_letter, _bill])(page).convert("RGBA")
    paper = paper.rotate(page.chance.uniform(-10, 10), Image.Resampling.BILINEAR, expand=True)
    table = Image.new("RGB", (paper.width + page.chance.randint(20, 250), paper.height + 40), page.colour(50, 150))
    table.paste(paper, ((table.width - paper.width) // 2, 20), paper)
    return table


def _spreadsheet(page: Page) -> Image.Image:
    page.start(900, 560)
    page.draw.rectangle((0, 0, 900, 50), page.accent)
    for y in range(70, 560, 22):
        for x in range(0, 900, 112):
            page.draw.rectangle((x, y, x + 112, y + 22), page.faint if y == 70 else None, (180, 180, 180))
            page.write(x + 5, y + 4, page.price() if x and y > 70 else page.words(1, 1)[:13], 12)
    return page.image


def _phone(page: Page) -> Image.Image:
    """A chat, a list of settings, or a feed of photos."""
    page.start(390, 844, may_be_dark=True)
    page.write(24, 10, "9:41", 16)
    page.write(24, 50, page.words(1, 2).title(), 24)
    kind, y = page.chance.choice(["chat", "list", "feed"]), 100
    while y < 780:
        if kind == "chat":
            text, is_own = page.words(2, 6)[:32], page.chance.random() < 0.5
            left = 350 - 8 * len(text) if is_own else 14
            page.draw.rounded_rectangle(
                (left, y, left + 8 * len(text) + 26, y + 40), 18, page.accent if is_own else page.faint
            )
            page.write(left + 12, y + 11, text, 14)
        else:
            page.draw.rounded_rectangle((16, y, 52, y + 36), 18 if kind == "feed" else 8, page.colour(20, 230))
            page.write(66, y + 8, page.words(1, 3).capitalize(), 17)
        if kind == "feed":
            page.image.paste(page.photo((390, 280)), (0, y + 48))
        y += 350 if kind == "feed" else 56
    return page.image


def _desktop(page: Page) -> Image.Image:
    """A web page, or an editor with code."""
    page.start(960, 600, may_be_dark=True)
    page.draw.rectangle((0, 0, 960, 44), page.faint)
    page.write(120, 14, f"{page.words(1, 1)}.example/{page.words(1, 1)}", 14)
    if page.chance.random() < 0.4:
        for y in range(56, 590, 18):
            name, argument = page.words(1, 1), page.words(1, 1)
            line = page.chance.choice([f"def {name}({argument}):", f"{name} = {argument}[0]", f"return {name}()", ""])
            page.write(20 + 32 * page.chance.randint(0, 3), y, line, 14, _MONO, page.colour(70, 220))
        return page.image
    page.write(40, 70, page.words(2, 5).title(), 32, ink=page.accent)
    for x in range(40, 900, 300):
        page.image.paste(page.photo((270, 170)), (x, 140))
        for y in range(325, page.chance.randint(400, 580), 20):
            page.write(x, y, page.words(8, 8)[:36], 13)
    return page.image


def _slide(page: Page) -> Image.Image:
    page.start(960, 540, may_be_dark=True)
    page.write(60, 40, page.words(2, 4).title(), 44, ink=page.accent)
    for y in range(150, page.chance.randint(280, 480), 60):
        page.write(80, y, f"\u2022 {page.words(3, 6).capitalize()}", 26)
    return page.image


def _chart(page: Page) -> Image.Image:
    figure, values = Figure((5, 3.6)), [page.chance.uniform(1, 9) for _ in range(page.chance.randint(4, 9))]
    axes, kind = figure.subplots(), page.chance.choice(["bar", "barh", "plot", "pie", "scatter"])
    axes.pie(values) if kind == "pie" else getattr(axes, kind)(range(len(values)), values, color=f"C{len(values)}")
    axes.set_title(page.words(2, 3))
    figure.savefig(file := io.BytesIO())
    return Image.open(file).convert("RGB")


def _code(page: Page) -> Image.Image:
    """A QR code or a barcode, as far as the eye can tell."""
    is_square = page.chance.random() < 0.6
    cells = Image.frombytes("1", (32, 32) if is_square else (96, 1), page.chance.randbytes(128))
    for x, y in ((0, 0), (25, 0), (0, 25)) if is_square else ():
        for inset, shade in ((-1, 255), (0, 0), (1, 255), (2, 0)):
            ImageDraw.Draw(cells).rectangle((x + inset, y + inset, x + 6 - inset, y + 6 - inset), shade)
    enlarged = cells.resize((288, 288 if is_square else 140)).convert("RGB")
    return ImageOps.expand(enlarged, page.chance.randint(10, 90), "white")


def _sketch(page: Page) -> Image.Image:
    edges = page.photo((320, 320)).convert("L").filter(ImageFilter.GaussianBlur(1.5)).filter(ImageFilter.CONTOUR)
    return ImageOps.autocontrast(edges.crop((2, 2, 318, 318)), (2, 30)).convert("RGB")


def _template(page: Page) -> Image.Image:
    return draw_page(page.chance.choice(["document", "screenshot", "wallpaper"]), page.chance.randint(10**6, 10**7))


_KINDS: list[Callable[[Page], Image.Image]] = [
    *(_letter, _bill, _photographed_paper, _spreadsheet, _phone, _phone, _desktop, _slide, _chart, _code, _sketch),
    _template,
]


def rendered(count: int, words: Sequence[str], photos: Sequence[Image.Image], seed: int) -> list[Example]:
    pages = (Page(random.Random(f"{seed} {number}"), words, photos) for number in range(count))
    return [Example(f"rendered {at}", reduced(_KINDS[at % len(_KINDS)](page))) for at, page in enumerate(pages)]
