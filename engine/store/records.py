"""What the store holds about a photo and a keyword link."""

import enum
import itertools
from typing import NamedTuple


class Content(NamedTuple):
    """Everything that depends on a file's bytes alone, so that a moved file or a copy need not be decoded."""

    digest: bytes
    width: int
    height: int
    taken: int | None  # by its EXIF, in seconds since 1970 on the camera's own clock


class File(NamedTuple):
    """A file as its source last showed it."""

    path: bytes  # its key
    size: int
    modified: int  # nanoseconds
    stamp: int  # changes whenever the file or its sidecar does


class State(enum.IntEnum):
    LIVE = 0
    GONE = 1  # its file has gone, and its tags wait for the picture to return
    REMOVED = 2  # the user has taken it out


class Record(NamedTuple):
    """A photo. When its file goes it is retired, not erased, so that its tags are there if the file returns."""

    id: int
    file: File
    content: Content
    state: State = State.LIVE

    @property
    def retired(self) -> bool:
        return self.state != State.LIVE


# A photo's attributes: each descriptor's features, and the list of its fields' values, by the names of their tables.
Attributes = dict[str, bytes]
REMOVED = "removed"  # a folder's rule is this, or a root's list of exclude patterns


class Origin(enum.IntEnum):
    """Who made a keyword link."""

    TAG = 0
    FILE = 1
    FEEDBACK = 2
    IMPORT = 3


class Mark(enum.IntEnum):
    """The latest feedback on a photo that also has the keyword as a tag."""

    NONE = 0
    GOOD = 1
    BAD = 2


class Earlier(enum.IntEnum):
    """What a link was before it became a tag, and is again after `untag`."""

    NOTHING = 0
    GOOD = 1
    REJECTED = 2
    IN_FILE = 3


class Link(NamedTuple):
    """A keyword's link to a photo. Weight 0 is a deleted link, kept so that indexing does not renew it."""

    weight: float
    origin: Origin
    mark: Mark = Mark.NONE
    earlier: Earlier = Earlier.NOTHING

    @property
    def is_tag(self) -> bool:
        """Typed, imported or read from the file."""
        return self.weight > 0 and self.origin != Origin.FEEDBACK

    @property
    def rejects(self) -> bool:
        """Whether the user has said that the keyword does not fit. Taking off a file's keyword does not say so."""
        return self.mark == Mark.BAD or (self.weight == 0 and self.origin != Origin.FILE)

    @property
    def flags(self) -> int:
        return self.origin | self.mark << 2 | self.earlier << 4

    @classmethod
    def from_flags(cls, weight: float, flags: int) -> "Link":
        return cls(weight, *_FLAGS[flags])


_FLAGS = {Link(0, *each).flags: each for each in itertools.product(Origin, Mark, Earlier)}
FROM_FILE = Link(1, Origin.FILE)
