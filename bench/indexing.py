"""Indexing speed as a whole command, beside decoding alone, the peers, and the papers written plainly."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from pixhound.bench import clip, measure, peers, samples
from pixhound.bench.report import Results, Row, bars
from pixhound.common.cores import usable_cores

_RUNS = 3
_FLOOR = "decoding alone"
_CLIP = "CLIP ViT-B/32, float32"


def _index(folder: Path, index: Path, *options: str) -> None:
    measure.command("index", folder, "--index", index, "--quiet", *options)


def _fresh(folder: Path, scratch: Path, *options: str) -> None:
    _index(folder, scratch / "indexes" / os.urandom(4).hex(), *options)


def _medians(contenders: dict[str, Callable[[], Any]], runs: int) -> dict[str, float]:
    """They take turns, so that a slow minute falls on all alike."""
    times = [[measure.seconds(work) for work in contenders.values()] for _ in range(runs)]
    return dict(zip(contenders, np.median(times, axis=0).tolist(), strict=True))


def _rates(count: int, seconds: dict[str, float]) -> list[Row]:
    return [
        {"what": name, "photos/s": count / took, "pixhound's rate over it": took / seconds["pixhound"]}
        for name, took in seconds.items()
    ]


def _against_peers(sources: list[Path], scratch: Path, count: int, with_clip: bool = False) -> list[Row]:
    paths = samples.repeated(sources, folder := scratch / "timed", count)
    others: dict[str, Callable[[Path], Any]] = {_FLOOR: peers.decode_only, **peers.installed()}
    for work in others.values():
        work(paths[0])
    contenders: dict[str, Callable[[], Any]] = {"pixhound": partial(_fresh, folder, scratch)}
    contenders |= {name: partial(peers.on_all_cores, work, paths) for name, work in others.items()}
    if with_clip:
        contenders[_CLIP] = clip.batch_runner()
        contenders[_CLIP]()
    seconds = _medians(contenders, _RUNS)
    if with_clip:
        seconds[_CLIP] *= count / clip.BATCH
    shutil.rmtree(folder)
    return _rates(count, seconds)


def _against_plain(sources: list[Path], scratch: Path, count: int) -> list[Row]:
    from pixhound.bench import reference

    paths = samples.repeated(sources, folder := scratch / "plain", count)
    ours = _medians({"pixhound": partial(_fresh, folder, scratch, "--preset", "paper")}, _RUNS)
    return _rates(
        count,
        ours | _medians({"NumPy, scikit-image, scikit-learn": partial(reference.index, paths, usable_cores())}, 1),
    )


def _walk(folder: bytes) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            _walk(entry.path) if entry.is_dir(follow_symlinks=False) else entry.stat()


def _refresh(source: Path, scratch: Path, count: int) -> list[Row]:
    samples.repeated(samples.crops([source], scratch / "tiny", 1, (32, 32)), folder := scratch / "refreshed", count)
    _index(folder, index := scratch / "refresh")
    _index(source, one := scratch / "one")
    refresh, walk, start = _medians(
        {
            "refresh": partial(_index, folder, index),
            "walk": partial(_walk, bytes(folder)),
            "start": partial(_index, source, one),
        },
        7,
    ).values()
    return [
        {
            "refresh s": refresh,
            "start-up s": start,
            "scandir and stat s": walk,
            "x walk, less start-up": (refresh - start) / walk,
        }
    ]


def run(
    scratch: Path, images: Path | None, camera: Path | None, count: int, camera_count: int, refresh_count: int
) -> Results:
    small = samples.photos_in(images) if images else samples.drawn(scratch, min(count, 1000))
    large = samples.photos_in(camera) if camera else samples.camera_sized(scratch)
    _fresh(small[0], scratch)  # compiles the kernels, if this is the first run
    results = Results(
        notes=[f"Medians of {_RUNS} runs. pixhound is timed as a whole command, the others inside a warm process."]
    )
    results.tables[f"{count:,} small photos"] = _against_peers(small, scratch, count, bool(find_spec("onnx")))
    results.tables[f"{camera_count:,} camera photos"] = _against_peers(large, scratch, camera_count)
    if find_spec("skimage"):
        results.tables[f"The papers' methods on {min(count, 2000):,} small photos"] = _against_plain(
            small, scratch, min(count, 2000)
        )
    results.charts = [
        bars(title, rows, "what", ["photos/s"], "photos per second") for title, rows in results.tables.items()
    ]
    results.tables[f"Refreshing {refresh_count:,} unchanged files"] = _refresh(small[0], scratch, refresh_count)
    return results
