"""The first paper's Table 2: how long each query mode takes."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pixhound.bench import measure, samples
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection
from pixhound.errors import PixhoundError

_COLD_RUNS = 11
_PUBLISHED = {"keywords": 270.0, "colours": 300.0, "example": 132_130.0}  # milliseconds


def run(scratch: Path, images: Path | None, index: Path | None, preset: str, count: int, queries: int) -> Results:
    if index is None:
        if images is None:
            samples.drawn(scratch, count)
        Collection(index := scratch / "index", preset=preset).index(images or scratch / "photos")
    photos = Collection(index, readonly=True)
    info = photos.info()
    if not info.photos:
        raise PixhoundError("there are no photos to search")
    ask = samples.Queries(photos)
    sources = [Path(path) for path in ask.paths if os.path.exists(path)][:40]
    new = samples.repeated(sources, scratch / "new", len(sources)) if sources else samples.drawn(scratch, 12)
    modes: dict[str, Callable[[], dict[str, Any]]] = {
        "keywords": lambda: {"text": ask.keywords()},
        "colours": lambda: {"text": ask.colours()},
        "example, indexed": lambda: {"like": ask.example()},
        "example, new file": lambda: {"like": str(ask.pick(new)[0])},
        "texture, indexed": lambda: {"like": ask.example(), "by": "texture"},
        "texture, new file": lambda: {"like": str(ask.pick(new)[0]), "by": "texture"},
    }
    floor = float(np.median(measure.scan_times(max(info.photos, 21), queries)))
    rows = [
        _time_mode(photos, name, [make() for _ in range(queries + measure.WARM_UP)], floor)
        for name, make in modes.items()
    ]
    title = f"Query time on {info.photos:,} images, preset {info.settings['preset']}"
    notes = [
        f"'x scan' is p50 over a bare NumPy top-20 scan of {info.photos:,} x 96 float32, which took {floor:.3f} ms.",
        "'published' is Ren, Shen and Guo's Table 2: other photos, and other hardware (Matlab on a Pentium III).",
    ]
    chart = bars(title, rows, "mode", ["p50 ms", "cold p50 ms", "published ms"], "milliseconds", logarithmic=True)
    chart.series["published, on other hardware"] = chart.series.pop("published ms")
    return Results({title: rows}, [chart], notes)


def _time_mode(photos: Collection, name: str, queries: list[dict[str, Any]], floor: float) -> Row:
    warm = measure.each(lambda query: photos.search(**query), queries)[measure.WARM_UP :]
    commands = [["search", "--index", photos.path, *measure.as_arguments(query)] for query in queries]
    cold = measure.each(lambda arguments: measure.command(*arguments), commands[: min(_COLD_RUNS, len(warm))])
    return {
        "mode": name,
        **measure.spread(warm),
        "queries/s": 1000 / float(np.mean(warm)),
        "x scan": float(np.median(warm)) / floor,
        **{f"cold {column}": value for column, value in measure.spread(cold).items()},
        "published ms": _PUBLISHED.get(name.partition(",")[0]),
    }
