"""A `Runner` on a Dask cluster. Its workers must see the photos at the same paths as this machine."""

import contextlib
from collections import deque
from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any

import pixhound
from pixhound.common.text import printable
from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.errors import PixhoundError
from pixhound.indexing.jobs import Failure, Job, Work, chunks
from pixhound.sources.access import source_of

try:
    import distributed
except ImportError:
    raise PixhoundError(
        'indexing on a cluster needs the cluster extra: pip install ".[cluster]" in the source folder'
    ) from None

_WAIT_FOR_WORKERS = 60  # seconds


def connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PixhoundError(f"cannot reach a Dask scheduler at {printable(address)}: {error}") from None


def _edition() -> str:
    return f"{pixhound.__version__} (scene model {shipped_vocabulary().scene_model})"


def _same(work: Work) -> Work:
    return work


def _on_worker(work: Work, jobs: Sequence[Job]) -> tuple[str, str, list[Any]]:
    return _name(distributed.get_worker().name, distributed.get_worker().address), _edition(), work(jobs)


def _name(name: object, address: str) -> str:
    return address if name == address else f"{name} at {address}"


def _is_readable(key: bytes) -> bool:
    with contextlib.suppress(OSError), source_of(key).open(key)[0]:
        return True
    return False


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._await_workers()
        # A lambda travels by value, so this also runs on a worker that has no pixhound.
        versions = client.run(lambda: __import__("pixhound").__version__, on_error="return")
        for address, version in versions.items():
            if version != pixhound.__version__:
                self._refuse(self._named(address), version if isinstance(version, str) else "(not installed)")

    def _named(self, address: str) -> str:
        return _name(
            self._client.scheduler_info(n_workers=-1)["workers"].get(address, {}).get("name", address), address
        )

    def _await_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
        except (TimeoutError, OSError):
            raise PixhoundError("the Dask scheduler has no workers; what was indexed so far is saved") from None
        return max(1, sum(self._client.nthreads().values()))

    def _refuse(self, worker: str, edition: str) -> None:
        raise PixhoundError(f"worker {worker} runs pixhound {edition}, not {_edition()}")

    def map(self, work: Work, jobs: Sequence[Job], ahead: int) -> Generator[list[Any], None, None]:
        threads = self._await_workers()
        # The models go out once, as a task's result, which Dask makes again if the worker holding it dies.
        shared = self._client.submit(_same, work, pure=False)

        def submit(chunk: Sequence[Job]) -> tuple[Sequence[Job], Any]:
            return chunk, self._client.submit(_on_worker, shared, _Opaque(chunk), pure=False)

        waiting = chunks(jobs, threads)
        flying: deque[tuple[Sequence[Job], Any]] = deque()
        try:
            while True:
                flying += map(submit, islice(waiting, max(0, min(ahead, 8) * threads - len(flying))))
                if not flying:
                    return
                chunk, future = flying[0]
                try:
                    results = self._checked(*future.result(timeout=1))
                except TimeoutError:
                    self._await_workers()
                    yield []
                    continue
                except distributed.KilledWorker:  # it has killed several workers: find which file does that
                    flying.popleft()
                    if len(chunk) > 1:
                        flying.extendleft(submit([job]) for job in reversed(chunk))
                    else:
                        yield [Failure(chunk[0].path, chunk[0].stamp, "it crashed the decoder", "fatal")]
                    continue
                except distributed.client.FutureCancelledError as error:
                    raise PixhoundError(
                        f"the cluster gave up ({error.reason}); what was indexed so far is saved"
                    ) from None
                flying.popleft()
                yield results
        finally:
            self._client.cancel([future for _, future in flying])

    def _checked(self, worker: str, edition: str, results: list[Any]) -> list[Any]:
        if edition != _edition():
            self._refuse(worker, edition)
        for item in results:
            unseen = isinstance(item, Failure) and item.kind == "passing" and item.cause != "out of memory"
            if unseen and _is_readable(item.path):
                raise PixhoundError(f"worker {worker} cannot see {printable(item.path)}: {item.cause}")
        return results


class _Opaque(Sequence[Job]):
    """Keeps Dask from searching a chunk for futures, item by item."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = jobs

    def __len__(self) -> int:
        return len(self._jobs)

    def __getitem__(self, index: Any) -> Any:
        return self._jobs[index]
