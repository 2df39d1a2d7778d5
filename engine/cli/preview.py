"""Pictures and swatches in the terminal."""

import base64
import io
import os
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pixhound.cli.output import emit, say, write

if TYPE_CHECKING:
    from pixhound.results import Hit

_CELL = (26, 18)  # pixels; a character cell holds two, one above the other
_RESET = "\x1b[0m"


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def swatch_bar(shares: dict[str, float], width: int = 30) -> str:
    """A bar in which each hex colour takes its share."""
    bar, total = "", 0.0
    for code, share in shares.items():
        cells, total = round((total + share) * width) - round(total * width), total + share
        bar += "\x1b[48;2;{};{};{}m".format(*bytes.fromhex(code[1:])) + " " * cells
    return bar + _RESET


def show_thumbnails(hits: Sequence["Hit"], first_rank: int) -> None:
    """Real images in kitty, Ghostty, iTerm2 and WezTerm; coloured half blocks elsewhere."""
    if not has_colour():
        say("note: --preview needs a colour terminal; --sheet saves the pictures to a file")
        return
    program = "" if os.environ.get("TMUX") else f"{os.environ.get('TERM')} {os.environ.get('TERM_PROGRAM')}".lower()
    if any(name in program for name in ("kitty", "ghostty")):
        data = _sheet(hits, first_rank)
        for start in range(0, len(data), 4096):
            more = int(start + 4096 < len(data))
            emit(b"\x1b_G%bm=%d;%b\x1b\\" % (b"a=T,f=100," * (not start), more, data[start : start + 4096]))
        write("")
    elif any(name in program for name in ("iterm", "wezterm")):
        emit(b"\x1b]1337;File=inline=1:%b\a\n" % _sheet(hits, first_rank))
    else:
        _half_blocks(hits, first_rank)


def _sheet(hits: Sequence["Hit"], first_rank: int) -> bytes:
    from pixhound.images.sheet import contact_sheet

    contact_sheet({"": hits}, first_rank, columns=4).save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return base64.b64encode(buffer.getvalue())


def _half_blocks(hits: Sequence["Hit"], first_rank: int) -> None:
    import numpy as np
    from PIL import ImageOps

    from pixhound.images.sheet import thumbnails

    across = max(1, shutil.get_terminal_size().columns // (_CELL[0] + 1))
    for start in range(0, len(hits), across):
        row = [
            np.asarray(ImageOps.pad(image, _CELL)).tolist() for image in thumbnails(hits[start : start + across], 64)
        ]
        for y in range(0, _CELL[1], 2):
            cells = (zip(pixels[y], pixels[y + 1], strict=True) for pixels in row)
            lines = (
                "".join("\x1b[38;2;{};{};{};48;2;{};{};{}m▀".format(*up, *down) for up, down in cell) for cell in cells
            )
            write(f"{_RESET} ".join(lines) + _RESET)
        write(" ".join(str(first_rank + start + at).ljust(_CELL[0]) for at in range(len(row))).rstrip())
