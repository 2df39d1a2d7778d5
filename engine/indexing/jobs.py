"""What goes to a worker, and what comes back when a file cannot be read."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

_LARGEST_CHUNK = 16


class Job(NamedTuple):
    path: bytes
    stamp: int
    sidecars: tuple[bytes, ...] = ()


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
