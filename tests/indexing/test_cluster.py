"""Extraction on a real Dask scheduler and workers."""

import contextlib
import threading
import time

import pytest
from helpers import contents, run

from pixhound import Collection, PixhoundError
from pixhound.bench import samples
from pixhound.bench.cluster import scheduler, worker
from pixhound.indexing.cluster import connect


@contextlib.contextmanager
def cluster(scratch, **start_up_code):
    """A worker for each name, which first runs that code."""
    with scheduler(scratch) as address, connect(address) as client, contextlib.ExitStack() as stack:
        workers = []
        for name, code in start_up_code.items():
            (scratch / name).mkdir()
            (scratch / name / "sitecustomize.py").write_text(code)
            workers.append(stack.enter_context(worker(address, name, {"PYTHONPATH": str(scratch / name)})))
        client.wait_for_workers(len(workers), timeout=120)
        yield client, workers


def test_the_index_equals_a_local_one_even_if_a_worker_dies(scenes, prepared, tmp_path):
    samples.crops(samples.photos_in(scenes), many := tmp_path / "many", 1500, (96, 64))
    (local := Collection(tmp_path / "local")).index(many)
    with cluster(tmp_path, first="", second="") as (client, workers):
        run(
            "index", scenes, "--index", tmp_path / "paper", "--preset", "paper", "--scheduler", client.scheduler.address
        )
        assert contents(Collection(tmp_path / "paper"), tmp_path) == contents(Collection(prepared / "paper"), tmp_path)

        def kill_when_busy():
            while not all(client.processing().values()):
                time.sleep(0.005)
            workers[0].kill()

        threading.Thread(target=kill_when_busy, daemon=True).start()
        (photos := Collection(tmp_path / "clustered")).index(many, scheduler=client)
        assert workers[0].poll() == -9
    assert contents(photos, tmp_path) == contents(local, tmp_path)


BLIND = """
import os
real = os.open
os.open = lambda p, *a, **k: real(b'/absent' if os.fsencode(p).endswith(b'.jpg') else p, *a, **k)
"""


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (BLIND, "worker odd at .* cannot see"),
        ("import pixhound; pixhound.__version__ = '9'", "worker odd at .* runs pixhound 9"),
    ],
)
def test_an_unfit_worker_is_named(scenes, tmp_path, code, message):
    with cluster(tmp_path, odd=code) as (client, _), pytest.raises(PixhoundError, match=message):
        Collection(tmp_path / "i").index(scenes, scheduler=client)
    assert Collection(tmp_path / "i").info().failed == []
