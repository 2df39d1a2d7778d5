"""Users' text in messages."""

import os
import unicodedata


def printable(text: str | bytes | os.PathLike[str]) -> str:
    """The text with control characters and undecodable bytes spelt out, so that it is safe to show."""
    text = os.fsdecode(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def composed(text: str) -> str:
    """With each accent joined to its letter, as people type it. macOS keeps them apart in file names."""
    return unicodedata.normalize("NFC", text)
