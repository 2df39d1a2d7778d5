"""What goes to a worker, and what comes back when a file cannot be read."""

import marshal
import os
import tempfile
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple, Protocol

_LARGEST_CHUNK = 16
_BLOCK, _MOST_IN_MEMORY = 4096, 32 << 20  # jobs, and bytes


class Job(NamedTuple):
    path: bytes
    stamp: int
    sidecars: tuple[bytes, ...] = ()


class Jobs(Sequence[Job]):
    """It keeps all but its last block in a temporary file, since a run may have ten million. Read it in order."""

    def __init__(self, jobs: Iterable[Job] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []  # of the blocks in the file
        self._last: list[Job] = []
        self._read: tuple[int, list[Job]] = (-1, [])
        for job in jobs:
            self.append(job)

    def append(self, job: Job) -> None:
        self._last.append(job)
        if len(self._last) == _BLOCK:
            self._starts.append(self._file.seek(0, os.SEEK_END))
            marshal.dump(list(map(tuple, self._last)), self._file)
            self._last = []

    def __len__(self) -> int:
        return _BLOCK * len(self._starts) + len(self._last)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[each] for each in range(len(self))[position]]
        block, within = divmod(range(len(self))[position], _BLOCK)
        if block == len(self._starts):
            return self._last[within]
        if self._read[0] != block:
            start, end, *_ = *self._starts[block : block + 2], self._file.seek(0, os.SEEK_END)
            self._file.seek(start)
            self._read = block, list(starmap(Job, marshal.loads(self._file.read(end - start))))
        return self._read[1][within]


class Failure(NamedTuple):
    """`kind` is "passing" (tried on every run), "lasting" (tried when the file changes) or "fatal" to a decoder."""

    path: bytes
    stamp: int
    cause: str
    kind: str

    @property
    def note(self) -> list[Any]:
        return list(self[1:])


Work = Callable[[Sequence[Job]], list[Any]]


class Runner(Protocol):
    def map(self, work: Work, jobs: Sequence[Job], ahead: int) -> Generator[list[Any], None, None]:
        """One result for each job, in order, a list at a time, with at most `ahead` chunks in flight per worker.

        An empty list comes every second while nothing is ready, so that the caller can commit.
        """


def chunks(jobs: Sequence[Job], workers: int) -> Iterator[Sequence[Job]]:
    """Chunks shrink towards the end, so that all workers finish together."""
    start = 0
    while start < len(jobs):
        size = max(1, min(_LARGEST_CHUNK, (len(jobs) - start) // (4 * workers)))
        yield jobs[start : start + size]
        start += size
