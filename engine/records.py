"""What the store holds about a photo and a keyword link."""

import enum
from typing import NamedTuple


class Content(NamedTuple):
    """Everything that depends on a file's bytes alone, so that a moved file or a copy need not be decoded."""

    digest: bytes
    width: int
    height: int
    taken: int | None  # seconds since 1970 on the camera's own clock
    keywords: tuple[str, ...]  # embedded in the file
    codebook: int  # which texture codebook made the features; 0 if there are none
    features: bytes


class File(NamedTuple):
    """A file as it was seen on disk."""

    path: bytes
    size: int
    modified: int  # nanoseconds
    stamp: int  # changes whenever the file or its sidecar does


class Record(NamedTuple):
    """A photo. When its file goes it is retired, not erased, so that its tags are there if the file returns."""

    id: int
    file: File
    content: Content
    retired: bool = False


REMOVED = "removed"  # a folder's rule is this, or a root's list of exclude patterns


class Source(enum.IntEnum):
    """Who made a keyword link."""

    TAG = 0
    FILE = 1
    FEEDBACK = 2
    IMPORT = 3


SOURCES = tuple(Source)  # by number


class Link(NamedTuple):
    """A keyword's link to a photo. Weight 0 is a deleted link, kept so that indexing does not renew it."""

    weight: float
    source: Source
