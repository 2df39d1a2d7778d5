"""Users' text in messages."""

import os
import unicodedata

_PLAIN_LETTERS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)


def printable(text: str | bytes | os.PathLike[str]) -> str:
    """The text with control characters and undecodable bytes spelt out, so that it is safe to show."""
    text = os.fsdecode(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def composed(text: str) -> str:
    """With each accent joined to its letter, as people type it. macOS keeps them apart in file names."""
    return unicodedata.normalize("NFC", text)


def unaccented(lowered: str) -> str:
    """Lower-case text as it is typed on a plain keyboard. Marks that are letters, as in Hindi or Japanese, stay."""
    if lowered.isascii():
        return lowered
    return composed(unicodedata.normalize("NFD", lowered).translate(_PLAIN_LETTERS))
