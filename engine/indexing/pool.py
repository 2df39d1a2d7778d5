"""The workers of one run, local or on a cluster, with a progress bar."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pixhound.common.cores import usable_cores
from pixhound.errors import UsageError
from pixhound.indexing.jobs import Job, Runner, Work
from pixhound.indexing.workers import Threads

_MOST_WORKERS = 1024
_AHEAD = 32  # chunks in flight for each worker, so that one slow file does not leave the others idle


class Pool(contextlib.ExitStack):
    """`scheduler` is a Dask address or client. Nothing is started or reached until there is work."""

    def __init__(self, folder: Path, workers: int | None = None, scheduler: Any = None, progress: bool = False) -> None:
        super().__init__()
        if workers is not None and not (isinstance(workers, int) and 1 <= workers <= _MOST_WORKERS):
            raise UsageError(f"workers is a number from 1 to {_MOST_WORKERS}, not {workers!r}")
        self._threads, self._scheduler, self._progress = Threads(workers or usable_cores(), folder), scheduler, progress
        self.is_local = scheduler is None

    @cached_property
    def _cluster(self) -> Runner:
        from pixhound.indexing.cluster import Cluster, connect

        is_address = isinstance(self._scheduler, str)
        return Cluster(self.enter_context(connect(self._scheduler)) if is_address else self._scheduler)

    def results(self, label: str, work: Work, jobs: Sequence[Job], local: bool = False) -> Iterator[list[Any]]:
        """One result for each job, in order, a list at a time. With `local`, the cluster is not used."""
        if not jobs:
            return
        runner = self._threads if local or self.is_local else self._cluster
        with contextlib.ExitStack() as stack:
            bar = None
            if self._progress:
                from tqdm import tqdm

                bar = stack.enter_context(tqdm(desc=label, total=len(jobs), unit=" photos", leave=False))
            for results in stack.enter_context(contextlib.closing(runner.map(work, jobs, _AHEAD))):
                yield results
                if bar:
                    bar.update(len(results))
