"""Results as pictures: thumbnails, contact sheets and notebook output."""

import base64
import contextlib
import io
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from pixhound.common.cores import usable_cores
from pixhound.common.files import replacing
from pixhound.common.text import printable
from pixhound.errors import ImageError, UsageError
from pixhound.images.decode import inside, load
from pixhound.images.formats import open_image
from pixhound.sources.access import open_file

MAX_ON_SHEET = 1000
_MOST_IN_NOTEBOOK = 100
_NEARLY = 1.5  # a preview serves a request for up to this many times its own size
_SOFTWARE, _MAKER = 305, "pixhound contact sheet"  # an EXIF tag, and its value
_CELL, _CAPTION, _GAP, _HEADING = (240, 180), 24, 10, 38
_BACKGROUND, _INK, _FAINT = "#16181d", "#eceff4", "#9aa3b2"


def thumbnail(key: str, side: int) -> Image.Image:
    """At most `side` long. A phone's HEIC holds a preview that decodes far faster, if it will nearly do."""
    previews = _heif_previews(key) if key.lower().endswith((".heic", ".heif", ".hif")) else []
    if previews and side <= _NEARLY * max(previews):
        side = min(side, max(previews) * 39 // 40)  # inside it, however its shorter side was rounded
    return load(key, inside(side)).image


def _heif_previews(key: str) -> list[int]:
    """Their longer sides. What is wrong with a file is for `load` to say."""
    with contextlib.suppress(Exception), open_file(os.fsencode(key))[0] as file:
        return list(open_image(file, file.read(64)).info["thumbnails"])
    return []


def jpeg(image: Image.Image) -> bytes:
    image.save(buffer := io.BytesIO(), "JPEG", quality=85, comment=b"")
    return buffer.getvalue()


def thumbnails(hits: Sequence[Any], side: int) -> list[Image.Image]:
    """A grey picture stands in for a photo that is out of reach."""

    def one(hit: Any) -> Image.Image:
        try:
            return thumbnail(hit.key, side)
        except ImageError:
            return Image.new("RGB", (side, side * 3 // 4), "#3a3f4b")

    with ThreadPoolExecutor(min(8, usable_cores())) as pool:
        return list(pool.map(one, hits))


def font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu comes with matplotlib, and covers far more scripts than Pillow's own font."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def _shortened(text: str, face: ImageFont.FreeTypeFont, width: float) -> str:
    while len(text) > 4 and face.getlength(text) > width:
        text = "…" + text[2:]
    return text


def contact_sheet(sections: Mapping[str, Sequence[Any]], first_rank: int = 1, columns: int = 5) -> Image.Image:
    """Each section's hits under its heading, with ranks, names and scores."""
    if sum(map(len, sections.values())) > MAX_ON_SHEET:
        raise UsageError(f"a sheet holds at most {MAX_ON_SHEET} photos: lower the limit")
    columns = max(1, min(columns, max(map(len, sections.values()), default=1)))
    step_x, step_y = _CELL[0] + _GAP, _CELL[1] + _CAPTION + _GAP
    heights = [_HEADING * bool(title) + step_y * max(1, -(-len(hits) // columns)) for title, hits in sections.items()]
    sheet = Image.new("RGB", (_GAP + columns * step_x, _GAP + sum(heights)), _BACKGROUND)
    draw, small, large, top = ImageDraw.Draw(sheet), font(13), font(18), _GAP
    for (title, hits), height in zip(sections.items(), heights, strict=True):
        draw.text((_GAP, top + 6), printable(title), _INK, large)
        start = top + _HEADING * bool(title)
        if not hits:
            draw.text((_GAP, start + _GAP), "No photos match.", _FAINT, large)
        for position, (hit, image) in enumerate(zip(hits, thumbnails(hits, _CELL[0]), strict=True)):
            x, y = _GAP + position % columns * step_x, start + position // columns * step_y
            sheet.paste(ImageOps.pad(image, _CELL, color=_BACKGROUND), (x, y))
            rank, y = f"{first_rank + position}. ", y + _CELL[1] + 5
            name = _shortened(printable(os.path.basename(hit.key)), small, _CELL[0] - 48 - small.getlength(rank))
            draw.text((x, y), rank + name, _INK, small)
            remark = ("spare" if hit.spare else "keep") if hasattr(hit, "spare") else f"{hit.score:.3f}"
            draw.text((x + _CELL[0], y), remark, _FAINT, small, anchor="ra")
        top += height
    return sheet


def save(sheet: Image.Image, file: str | os.PathLike[str]) -> None:
    path = Path(file).expanduser()
    if not (kind := {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())):
        raise UsageError(f"a sheet is a .png or .jpg file, not {printable(path.name)}")
    if _holds_a_photo(path):  # a slip such as `--sheet a.jpg` must not cost one
        raise UsageError(f"{printable(path)} exists and is not a contact sheet: choose another name")
    exif = Image.Exif()
    exif[_SOFTWARE] = _MAKER
    with replacing(path) as binary:
        sheet.save(binary, kind, exif=exif, **({"quality": 88} if kind == "JPEG" else {"compress_level": 3}))


def _holds_a_photo(path: Path) -> bool:
    try:
        with open_file(bytes(path))[0] as file:
            return open_image(file, file.read(64)).getexif().get(_SOFTWARE) != _MAKER
    except (OSError, ImageError, SyntaxError):
        return False


def html(hits: Sequence[Any]) -> str:
    shown = hits[:_MOST_IN_NOTEBOOK]
    figures = "".join(
        f'<figure style="margin:0"><img src="data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}" '
        'alt="" style="height:120px">'
        f"<figcaption>{escape(printable(os.path.basename(hit.key)))} {hit.score:.3f}</figcaption></figure>"
        for hit, image in zip(shown, thumbnails(shown, 200), strict=True)
    )
    more = f"<p>and {len(hits) - len(shown)} more</p>" if len(hits) > len(shown) else ""
    return (
        f'<div style="display:flex;flex-wrap:wrap;gap:8px;font-size:12px">{figures or "No photos match."}</div>{more}'
    )
