"""Whether what `duplicates` calls spare is safe to delete: on plain copies, and on look-alikes made to deceive it."""

import io
import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from pixhound.bench import measure
from pixhound.bench.report import Row
from pixhound.collection import Collection
from pixhound.common.cores import usable_cores
from pixhound.demo.pages import PAGE_KINDS, draw_page
from pixhound.images.decode import inside, load

_FILTERS = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX")]
_PAGES_IN = 4  # one family in this many is a page
_TAKEN = 0x8769, 36867

# What a file is to its family's original: a plain copy, which should be spare; another version, which may be grouped
# with it; or a different picture, which must not be.
COPY, VERSION, DIFFERENT = "plain copy", "version", "different picture"
File = tuple[str, str, bytes]  # its role, its kind, and its bytes


def _encoded(image: Image.Image, kind: str = "JPEG", second: int | None = None, **options: Any) -> bytes:
    exif = Image.Exif()
    if second is not None:
        exif.get_ifd(_TAKEN[0])[_TAKEN[1]] = f"2021:05:01 10:00:{second:02}"
    image.save(buffer := io.BytesIO(), kind, exif=exif if second is not None else b"", compress_level=1, **options)
    return buffer.getvalue()


def _scaled(image: Image.Image, chance: random.Random, least: float, most: float) -> Image.Image:
    scale = chance.uniform(least, most)
    return image.resize((round(image.width * scale), round(image.height * scale)), chance.choice(_FILTERS))


def _plain_copies(original: bytes, chance: random.Random) -> Iterator[File]:
    image = Image.open(io.BytesIO(original)).convert("RGB")
    yield COPY, "resized", _encoded(_scaled(image, chance, 0.35, 0.9), quality=chance.randint(60, 92))
    yield COPY, "recompressed", _encoded(image, quality=chance.randint(30, 84))


def _page_family(number: int) -> Iterator[File]:
    chance, kind = random.Random(number), PAGE_KINDS[number % len(PAGE_KINDS)]
    options: dict[str, Any] = {"kind": "PNG"} if number % 2 else {"quality": chance.randint(85, 95)}
    yield "original", kind, (original := _encoded(draw_page(kind, number), **options))
    yield from _plain_copies(original, chance)
    yield DIFFERENT, f"{kind}, one word", _encoded(draw_page(kind, number, "word"), **options)
    digit = draw_page(kind, number, "digit")
    if chance.random() < 0.5:
        yield DIFFERENT, f"{kind}, one digit", _encoded(digit, **options)
    else:
        smaller = _scaled(digit, chance, 0.4, 1)
        yield DIFFERENT, f"{kind}, one digit, smaller", _encoded(smaller, quality=chance.randint(60, 90))


def _photo_family(number: int, source: Path) -> Iterator[File]:
    chance, noise = random.Random(number), np.random.default_rng(number)
    scene = load(source, inside(1600)).image
    width, height = scene.width - 6, scene.height - 6

    def exposure(left: int = 3, gain: float = 1, blink: bool = False) -> Image.Image:
        """The scene through a sensor, whose noise is new each time."""
        frame = scene.crop((left, 3, left + width, 3 + height))
        if blink:
            x, y, size = width * chance.uniform(0.2, 0.8), height * chance.uniform(0.2, 0.8), max(5, width // 60)
            is_dark = frame.convert("L").getpixel((int(x), int(y))) < 128  # type: ignore[operator]
            ImageDraw.Draw(frame).ellipse(
                (x - size, y - size / 2, x + size, y + size / 2), "white" if is_dark else "black"
            )
        pixels = np.asarray(frame) * gain + noise.normal(0, 2, (height, width, 1))
        return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))

    quality, dated = chance.randint(85, 95), number % 2 == 0
    yield "original", "photo", (original := _encoded(exposure(), second=0 if dated else None, quality=quality))
    yield from _plain_copies(original, chance)
    yield DIFFERENT, "burst, a blink", _encoded(exposure(chance.randint(0, 6), blink=True), quality=quality)
    if dated:
        yield DIFFERENT, "burst, by its time alone", _encoded(exposure(), second=1, quality=quality)
        yield DIFFERENT, "HDR pair", _encoded(exposure(gain=0.7), second=2, quality=quality)
    image = Image.open(io.BytesIO(original)).convert("RGB")
    covered = image.copy()
    covered.paste(0, (width // 3, height // 3, width // 3 + width // 10, height // 3 + height // 10))
    versions = {
        "enlarged": _scaled(image, chance, 1.2, 2),
        "enlarged and sharpened": _scaled(image, chance, 1.2, 2).filter(ImageFilter.UnsharpMask(2, 80, 0)),
        "enlarged thumbnail": _scaled(image, chance, 0.4, 0.6).resize((width * 3 // 2, height * 3 // 2)),
        "grey": image.convert("L").convert("RGB"),
        "brightened": ImageEnhance.Brightness(image).enhance(chance.uniform(1.05, 1.2)),
        "partly blacked out": covered,
    }
    for name in chance.sample(sorted(versions), 3):
        yield VERSION, name, _encoded(versions[name], second=0 if dated else None, quality=chance.randint(90, 100))
    whole = _encoded(image, quality=97)
    others = {"cut off": whole[: len(whole) * 92 // 100], "saved as PNG": _encoded(image, "PNG"), "saved finer": whole}
    yield VERSION, (name := chance.choice(sorted(others))), others[name]


def run(scratch: Path, sources: list[Path], families: int) -> tuple[list[Row], str]:
    """A row for each kind of file, and a note on the time."""
    (folder := scratch / "families").mkdir()

    def make(number: int) -> dict[Path, tuple[int, str, str]]:
        is_page = number % _PAGES_IN == 0 or number >= len(sources)
        files = list(_page_family(number) if is_page else _photo_family(number, sources[number]))
        random.Random(number).shuffle(files)  # so that neither names nor times tell which is the original
        made = {}
        for position, (role, kind, data) in enumerate(files):
            (path := folder / f"{number}-{position}.{'png' if data[1:4] == b'PNG' else 'jpg'}").write_bytes(data)
            made[path] = number, role, kind
        return made

    with ThreadPoolExecutor(usable_cores()) as pool:
        truth = {path: each for made in pool.map(make, range(families)) for path, each in made.items()}
    photos = Collection(scratch / "families-index")
    indexing = measure.seconds(lambda: photos.index(folder))
    groups: list[Any] = []
    took = measure.seconds(lambda: groups.extend(photos.duplicates()))
    counts: dict[tuple[str, str], Counter[str]] = {each[1:]: Counter() for each in sorted(truth.values(), key=_order)}
    for _, role, kind in truth.values():
        counts[role, kind]["files"] += 1
    for group in groups:
        with_original = {truth[copy.path][0] for copy in group if truth[copy.path][1] == "original"}
        for copy in group:
            number, role, kind = truth[copy.path]
            counts[role, kind].update(spare=copy.spare, first=copy is group[0], grouped=number in with_original)
    rows = [
        {"file": role, "kind": kind, "files": each["files"], "with its original": each["grouped"]}
        | {"first": each["first"], "spare": each["spare"]}
        for (role, kind), each in counts.items()
    ]
    return (
        rows,
        f"{_summary(rows)} That took {took:.1f} s for {len(truth):,} files; indexing them took {indexing:.1f} s.",
    )


def _order(entry: tuple[int, str, str]) -> tuple[int, str]:
    return ["original", DIFFERENT, VERSION, COPY].index(entry[1]), entry[2]


def _summary(rows: list[Row]) -> str:
    def total(column: str, *roles: str) -> int:
        return sum(row[column] for row in rows if row["file"] in roles)

    wrong, pairs = total("spare", "original", DIFFERENT), total("files", DIFFERENT, VERSION)
    return (
        f"In {pairs:,} hard pairs, {wrong} originals or different pictures are spare. "
        f"Of the plain copies, {total('spare', COPY) / total('files', COPY):.3f} are."
    )
