"""Keys as the index keeps them: absolute paths or URLs, with links to folders resolved so that a file has one name."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pixhound.errors import UsageError
from pixhound.sources.access import SOURCES, is_folder

AnyPath = str | bytes | os.PathLike[str]

_URL = re.compile(rb"[a-z][a-z0-9+.-]+://")


def canonical(path: AnyPath) -> bytes:
    """The key for whatever a user typed."""
    try:
        typed = os.path.expanduser(os.fsencode(path))
        if not typed or b"\0" in typed:
            raise ValueError
    except (TypeError, ValueError):
        raise UsageError(f"not a path: {path!r}") from None
    if _URL.match(typed):
        return typed.rstrip(b"/")
    if is_folder(typed):
        return resolved(typed)
    folder, name = os.path.split(typed.rstrip(b"/"))
    return os.path.normpath(os.path.join(resolved(folder), name))


def literal(path: AnyPath) -> bytes:
    """Absolute, but through whatever links it names."""
    typed = os.path.expanduser(os.fsencode(path))
    return typed.rstrip(b"/") if _URL.match(typed) else os.path.abspath(typed)


def resolved(key: bytes) -> bytes:
    return next((source.resolve(key) for source in SOURCES if source.claims(key)), key)


def resolver() -> Callable[[bytes], bytes]:
    """Like `canonical` for the keys of many files: it looks each folder up once."""
    real_folder = cache(resolved)
    return lambda key: os.path.join(real_folder(os.path.dirname(key)), os.path.basename(key))


def local_path(key: bytes) -> Path | None:
    return Path(os.fsdecode(key)) if key.startswith(b"/") else None


def shown(key: bytes) -> Path | str:
    """A key as reports give it. A Path would squeeze a URL's two slashes into one."""
    return local_path(key) or os.fsdecode(key)


def within(key: bytes, folder: bytes) -> bool:
    """Whether `key` is `folder` or lies below it."""
    return key == folder or key.startswith(folder.rstrip(b"/") + b"/")


def parent(key: bytes) -> bytes:
    """The folder above. The topmost, such as / or s3://bucket, is its own parent."""
    return folder if b"/" in (folder := os.path.dirname(key)) else key


def lineage(key: bytes) -> Iterator[bytes]:
    """The key, then each folder above it."""
    yield key
    while (above := parent(key)) != key:
        yield (key := above)
