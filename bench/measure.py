"""Clocks."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.bench.report import Row
from pixhound.errors import PixhoundError

WARM_UP = 20  # queries that are run first and not counted
# Prints the process's peak private memory as it exits. File pages that it has mapped are the system's to drop.
_WATCHED = """
import atexit, sys, threading, time
from pixhound.bench.memory import private_bytes
peak = [0]
def watch():
    while True:
        peak[0] = max(peak[0], private_bytes()); time.sleep(0.02)
threading.Thread(target=watch, daemon=True).start()
atexit.register(lambda: print(max(peak[0], private_bytes())))
"""


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def each(work: Callable[[Any], Any], inputs: Iterable[Any]) -> list[float]:
    """Milliseconds for each input, one after another."""
    times = []
    for item in inputs:
        start = time.perf_counter()
        work(item)
        times.append(1000 * (time.perf_counter() - start))
    return times


def spread(milliseconds: Sequence[float], percentiles: tuple[int, ...] = (50, 95)) -> Row:
    return {f"p{percent} ms": float(np.percentile(milliseconds, percent)) for percent in percentiles}


def python(*arguments: Any, **options: Any) -> str:
    """Run a fresh interpreter to its end, and return what it printed. The options are `subprocess.run`'s."""
    done = subprocess.run(
        [sys.executable, "-P", *map(str, arguments)], capture_output=True, text=True, errors="replace", **options
    )
    if done.returncode:
        raise PixhoundError(f"a timed command failed: {done.stderr.strip()[-400:]}")
    return str(done.stdout)


def command(*arguments: Any, **options: Any) -> str:
    return python("-c", "from pixhound.cli import main; main()", *arguments, **options)


def peak_megabytes(code: str, *arguments: Any) -> float:
    return int(python("-c", _WATCHED + code, *arguments).split()[-1]) / 1e6


def as_arguments(query: dict[str, Any]) -> list[Any]:
    """`search`'s parameters as its command's arguments."""
    options = [
        (name, item) for name, value in query.items() for item in (value if isinstance(value, list) else [value])
    ]
    return [
        part for name, item in options for part in ([item] if name == "text" else [f"--{name.replace('_', '-')}", item])
    ]


def scan_times(matrix: NDArray[np.float32], count: int) -> list[float]:
    """A bare NumPy top-20 scan of some vectors."""

    def top(query: Any) -> Any:
        scores = matrix @ query
        best = np.argpartition(scores, -20)[-20:]
        return best[np.argsort(-scores[best])]

    return each(top, matrix[np.random.default_rng(0).integers(len(matrix), size=count + 2)])[2:]
