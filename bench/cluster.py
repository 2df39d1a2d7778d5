"""A real Dask scheduler and workers on loopback, beside local threads; and how fast the one writer can go."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pixhound.bench import blends, measure, samples
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection
from pixhound.common.cores import usable_cores
from pixhound.errors import PixhoundError
from pixhound.folder.handle import IndexFolder
from pixhound.indexing.cluster import connect
from pixhound.indexing.extract import Extracted
from pixhound.indexing.plan import Plan
from pixhound.indexing.writer import Writer
from pixhound.store.records import Content, File

_WRITTEN = 200_000
_DASK = [sys.executable, "-P", "-m", "dask"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def _process(command: list[str], environment: dict[str, str] | None = None) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env={**os.environ, **(environment or {})}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def scheduler(scratch: Path) -> Iterator[str]:
    """Runs `dask scheduler` on loopback, and gives its address."""
    file = scratch / "scheduler.json"
    with _process([*_DASK, "scheduler", *_LOOPBACK, "--port", "0", "--scheduler-file", str(file)]):
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            if time.monotonic() > deadline:
                raise PixhoundError("the Dask scheduler did not start")
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"]


def worker(
    address: str, name: str, environment: dict[str, str] | None = None
) -> "contextlib.AbstractContextManager[subprocess.Popen[bytes]]":
    """Runs a one-core `dask worker` on loopback."""
    return _process(
        [*_DASK, "worker", address, "--name", name, "--nthreads", "1", "--no-nanny", *_LOOPBACK], environment
    )


def _writer_rate(scratch: Path, real: Collection) -> float:
    """Records a second, from finished results to searchable segments."""
    attributes = blends.attributes_of(blends.real_features(real))
    results = [
        Extracted(
            File(f"{blends.folder_of(number)}/IMG_{number:07}.jpg".encode(), 1, 1, number),
            Content(os.urandom(16), 4000, 3000, None),
            attributes[number % len(attributes)],
        )
        for number in range(_WRITTEN)
    ]

    def write() -> None:
        with IndexFolder(scratch / "written", False, None, {}).changing_photos(create=True) as store:
            writer = Writer(store, Plan(store, [], [], False))
            for start in range(0, _WRITTEN, 16):
                writer.add([*results[start : start + 16]])
            writer.finish()

    return _WRITTEN / measure.seconds(write)


def run(scratch: Path, camera: Path | None, count: int) -> Results:
    sources = samples.photos_in(camera) if camera else samples.camera_sized(scratch)
    samples.repeated(sources, folder := scratch / "photos", count)
    cores = usable_cores()

    def rate(name: str, photos: Path, *options: str) -> float:
        return count / measure.seconds(
            partial(measure.command, "index", photos, "--index", scratch / name, "-q", *options)
        )

    rate("warm", sources[0])
    local = rate("local", folder)
    with scheduler(scratch) as address, contextlib.ExitStack() as stack:
        for number in range(cores):
            stack.enter_context(worker(address, str(number)))
        with connect(address) as client:
            client.wait_for_workers(cores, timeout=60)
        clustered = rate("cluster", folder, "--scheduler", address)
    samples.drawn(scratch / "small", 600)
    (small := Collection(scratch / "small" / "index")).index(scratch / "small" / "photos")
    rates = {f"{cores} local threads": local, f"{cores} one-core Dask workers": clustered}
    rates["the writer alone"] = _writer_rate(scratch, small)
    rows: list[Row] = [{"what": name, "photos/s": value, "x local": value / local} for name, value in rates.items()]
    title = f"{count:,} camera photos, as a whole command"
    notes = [
        f"The writer was given {_WRITTEN:,} finished results.",
        f"It could keep up with {rates['the writer alone'] / local * cores:.0f} such workers.",
    ]
    return Results(
        {title: rows}, [bars(title, rows, "what", ["photos/s"], "photos per second", logarithmic=True)], notes
    )
