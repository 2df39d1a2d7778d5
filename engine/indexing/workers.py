"""Worker threads that a bad file cannot stop for good.

A decoder that hangs is abandoned with its thread. One that kills the process leaves the file's name in a journal,
from which the next run finds it (see `quarantine`).
"""

import mmap
import os
import queue
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, wait
from itertools import islice
from pathlib import Path
from typing import Any

from pixhound.images.budget import MEMORY
from pixhound.indexing.jobs import Failure, Job, Work, chunks

PATIENCE = 60  # seconds for one file
JOURNAL = "decoding"
_SLOT = 4097  # a path and its terminator

_Task = tuple["Future[list[Any]]", Work, Sequence[Job]]


def watch(path: bytes | None) -> None:
    """Say which file this thread is decoding, if any."""
    if isinstance(worker := threading.current_thread(), _Worker) and not worker.dismissed:
        worker.path, worker.seconds = path, 0
        entry = (path or b"")[: _SLOT - 1] + b"\0"
        worker.journal[worker.slot : worker.slot + len(entry)] = entry


def suspects(folder: Path) -> list[bytes]:
    """The files that were being decoded when an earlier run died."""
    journal = (folder / JOURNAL).read_bytes() if (folder / JOURNAL).exists() else b""
    return [path for at in range(0, len(journal), _SLOT) if (path := journal[at : at + _SLOT].partition(b"\0")[0])]


class _Worker(threading.Thread):
    def __init__(
        self, tasks: "queue.SimpleQueue[_Task | None]", journal: mmap.mmap, slot: int, hung: set[bytes]
    ) -> None:
        super().__init__(name="pixhound worker", daemon=True)
        self.journal, self.slot = journal, slot
        self._tasks, self._hung = tasks, hung
        self.task: _Task | None = None
        self.path: bytes | None = None
        self.seconds = 0
        self.dismissed = False
        self.start()

    def run(self) -> None:
        while not self.dismissed and (task := self._tasks.get()) and not self.dismissed:
            future, work, jobs = self.task = task
            try:
                done = iter(work([job for job in jobs if job.path not in self._hung]))
                if not self.dismissed:
                    future.set_result([hang(job) if job.path in self._hung else next(done) for job in jobs])
            except BaseException as error:
                if not self.dismissed:
                    future.set_exception(error)


def hang(job: Job) -> Failure:
    return Failure(job.path, job.stamp, f"the decoder hung for {PATIENCE} seconds", "fatal")


class Threads:
    """A `Runner` on this machine's cores. Decoders and kernels release the GIL."""

    def __init__(self, count: int, folder: Path) -> None:
        self._count, self._journal = count, folder / JOURNAL

    def map(self, work: Work, jobs: Sequence[Job], ahead: int) -> Generator[list[Any], None, None]:
        count = min(self._count, len(jobs))
        self._journal.write_bytes(bytes(count * _SLOT))
        with self._journal.open("r+b") as file:
            journal = mmap.mmap(file.fileno(), 0)
        tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        hung: set[bytes] = set()
        workers = [_Worker(tasks, journal, number * _SLOT, hung) for number in range(count)]
        waiting = chunks(jobs, count)
        flying: deque[Future[list[Any]]] = deque()
        try:
            while True:
                for chunk in islice(waiting, ahead * count - len(flying)):
                    flying.append(Future())
                    tasks.put((flying[-1], work, chunk))
                if not flying:
                    return
                if flying[0].done() or wait([flying[0]], timeout=1).done:
                    yield flying.popleft().result()
                    continue
                # Counting waits, not reading a clock, keeps a suspended run from blaming its files.
                for number, worker in enumerate(workers):
                    worker.seconds += worker.ident not in MEMORY.waiting
                    if (path := worker.path) and worker.seconds > PATIENCE:
                        worker.dismissed = True
                        MEMORY.release(worker.ident or 0)
                        hung.add(path)
                        tasks.put(worker.task)
                        workers[number] = _Worker(tasks, journal, worker.slot, hung)
                yield []
        finally:
            for worker in workers:
                worker.dismissed = True
            for _ in workers:
                tasks.put(None)
            for worker in workers:
                worker.join(timeout=2)
            if not any(worker.is_alive() for worker in workers):
                os.unlink(self._journal)
