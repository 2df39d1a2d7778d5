"""The distinct contents among some files, decoded as they are needed, and compared two at a time."""

import io
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from pixhound.duplicates import precedence
from pixhound.duplicates.alignment import CloseUp, best_alignment, close_up
from pixhound.duplicates.disk import Copy, Disk
from pixhound.duplicates.remake import Remake
from pixhound.duplicates.verdict import Kinship, kinship
from pixhound.errors import ImageError
from pixhound.images.budget import MEMORY
from pixhound.images.stored import StoredImage, read_stored
from pixhound.sources.access import digest_of, open_file
from pixhound.sources.listing import RAW, extension

MOST_PIXELS = 130_000_000
_REVERSED = {Kinship.DERIVED: Kinship.SOURCE, Kinship.SOURCE: Kinship.DERIVED}
_BYTES_A_PIXEL = 30  # of the pictures that one comparison holds at once


class Version:
    """One content, and the indexed files that hold it, the one to keep first. An example has its bytes instead."""

    def __init__(self, copies: list[Copy], data: bytes | None = None, name: bytes = b"") -> None:
        self.copies, self._data = copies, data
        self.name = copies[0].record.file.path if copies else name

    def read(self) -> bytes:
        if self._data is not None:
            return self._data
        with open_file(self.name)[0] as file:
            data = file.read()
        if digest_of(io.BytesIO(data)) != self.copies[0].record.content.digest:
            raise OSError(0, "it has just changed")
        return data

    @cached_property
    def close_up(self) -> CloseUp:
        return close_up(self.read(), self.name)

    @property
    def likely_rank(self) -> tuple[int, ...]:
        """Sorts the likeliest original first, from what the index knows. It only decides what is compared first."""
        content, suffix = self.copies[0].record.content, extension(self.name)
        from_camera = suffix in RAW, suffix in (b"heic", b"heif", b"hif"), content.taken is not None
        return *(not each for each in from_camera), -content.width * content.height, *self.age

    @property
    def age(self) -> tuple[int, int]:
        return min(((copy.record.file.modified, copy.record.id) for copy in self.copies), default=(0, 0))


class Comparison(NamedTuple):
    """What a second version is to a first."""

    score: float
    relation: str
    comes_first: bool  # the second is the likelier original
    is_held: bool  # the first holds all that the second does


class Comparer:
    """For one thread. It keeps the last few pictures decoded, since one version is compared with many."""

    def __init__(self, disk: Disk, threshold: float) -> None:
        self._disk, self._threshold = disk, threshold
        self._decoded: Callable[[Version], StoredImage] = lru_cache(maxsize=3)(self._decode)
        self._known: dict[tuple[Version, Version], Comparison | None] = {}

    def _decode(self, version: Version) -> StoredImage:
        return read_stored(version.read(), version.name, MOST_PIXELS)

    def can_see(self, version: Version, in_full: bool = False) -> bool:
        try:
            return bool(self._decoded(version) if in_full else version.close_up)
        except (ImageError, OSError, MemoryError):
            self._disk.unreadable.update(copy.record.id for copy in version.copies)
            return False

    def compare(self, first: Version, second: Version) -> Comparison | None:
        """None if they are not one picture, or if that cannot be told."""
        if (first, second) not in self._known:
            self._known[first, second] = self._compare(first, second)
        return self._known[first, second]

    def _compare(self, first: Version, second: Version) -> Comparison | None:
        if not (self.can_see(first) and self.can_see(second)):
            return None
        alignment = best_alignment(first.close_up, second.close_up)
        if alignment.likeness < self._threshold or not all(self.can_see(each, True) for each in (first, second)):
            return None
        ours, theirs = self._decoded(first), self._decoded(second)
        with MEMORY.reserve(_BYTES_A_PIXEL * max(ours.area, theirs.area)):
            found = kinship(ours, theirs, alignment)
        if found == Kinship.DIFFERENT:
            self._known[second, first] = None
            return None
        comes_first = precedence.second_comes_first(ours, theirs, found, alignment)
        comes_first = second.age < first.age if comes_first is None else comes_first

        def seen_from(one: StoredImage, other: StoredImage, kin: Kinship, other_first: bool) -> Comparison:
            held = precedence.holds_everything(one, other, kin)
            return Comparison(alignment.likeness, precedence.relation(one, other, kin), other_first, held)

        self._known[second, first] = seen_from(theirs, ours, _REVERSED.get(found, found), not comes_first)
        return seen_from(ours, theirs, found, comes_first)

    def likeliest_source(self, sources: list[Version], copy: Version) -> Version:
        """Two frames of a burst can both explain a small copy, but its own frame explains it better."""

        def misfit(source: Version) -> tuple[bool, float]:
            remake = Remake(self._decoded(source), self._decoded(copy))
            return not remake.is_exact, remake.sample.ratio

        readable = [source for source in sources if self.can_see(source, True)] if len(sources) > 1 else []
        return min(readable, key=misfit) if readable and self.can_see(copy, True) else sources[0]

    def could_be_plain_copy(self, first: Version, second: Version) -> bool:
        """A quick test: resizing and compressing hardly change a picture's outline."""
        if not (self.can_see(first) and self.can_see(second)):
            return False
        return bool(abs(first.close_up.greys[0].astype(int) - second.close_up.greys[0]).mean() < 2)
