"""Paths as the index keeps them: absolute bytes, with links to folders resolved so that a file has one name."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pixhound.errors import UsageError

AnyPath = str | bytes | os.PathLike[str]


def canonical(path: AnyPath) -> bytes:
    try:
        typed = os.path.expanduser(os.fsencode(path))
        if not typed or b"\0" in typed:
            raise ValueError
    except (TypeError, ValueError):
        raise UsageError(f"not a path: {path!r}") from None
    if os.path.isdir(typed):
        return os.path.realpath(typed)
    folder, name = os.path.split(typed.rstrip(b"/"))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def literal(path: AnyPath) -> bytes:
    """Absolute, but through whatever links it names."""
    return os.path.abspath(os.path.expanduser(os.fsencode(path)))


def resolver() -> Callable[[bytes], bytes]:
    """Like `canonical` for the absolute paths of many files: it looks each folder up once."""
    real_folder = cache(os.path.realpath)
    return lambda path: os.path.join(real_folder(os.path.dirname(path)), os.path.basename(path))


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))


def within(path: bytes, folder: bytes) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path == folder or path.startswith(folder.rstrip(b"/") + b"/")


def lineage(path: bytes) -> Iterator[bytes]:
    """The path, then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)
