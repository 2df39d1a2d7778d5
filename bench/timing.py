"""How long each query mode takes, and how much of the exact answer it finds."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from pixhound.bench import measure, modes, samples
from pixhound.bench.modes import Query
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection
from pixhound.errors import PixhoundError, UsageError
from pixhound.query.parameters import refuse_unknown
from pixhound.query.requests import SearchRequest

_COLD_RUNS = 5
_NEW_FILE = "example, new file"
# Ren, Shen and Guo's Table 2, in milliseconds. These modes are also timed as whole commands.
_PUBLISHED = {"words": 270.0, "colours": 300.0, "example by colour": 132_130.0, _NEW_FILE: 132_130.0}


class Options(NamedTuple):
    images: Path | None
    own_index: Path | None
    preset: str
    photos: int
    queries: int
    recall_queries: int
    query_file: Path | None
    earlier_run: Path | None


def _own_queries(photos: Collection, file: Path) -> dict[str, list[Query]]:
    """Each line is as for `search --stdin`, and may name the "mode" under which it is counted."""
    found: dict[str, list[Query]] = {}
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            if not line.strip():
                continue
            if not isinstance(query := json.loads(line), dict):
                raise UsageError('a line holds one object, such as {"text": "blue top"}')
            mode, _ = str(query.pop("mode", "your queries")), query.pop("ref", None)
            refuse_unknown(SearchRequest, query)
            query = {name: value for name, value in query.items() if value is not None}
            photos.search(**query)
        except (ValueError, RecursionError, PixhoundError) as error:
            raise UsageError(f"{file}, line {number}: {error}") from None
        found.setdefault(mode, []).append(query)
    if not found:
        raise UsageError(f"{file} holds no query")
    return found


def _earlier_times(file: Path) -> dict[str, float]:
    try:
        (rows,) = json.loads(file.read_bytes())["tables"].values()
        return {row["mode"]: float(row["p50 ms"]) for row in rows}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{file} is not the output of `pixhound bench timing --format json`") from None


def _every_mode(photos: Collection, scratch: Path, count: int) -> dict[str, list[Query]]:
    ask = modes.Queries(photos)
    sources = [Path(path) for path in ask.paths[:200] if os.path.exists(path)][:40]
    new = samples.repeated(sources, scratch / "new", len(sources)) if sources else samples.drawn(scratch, 12)
    return {_NEW_FILE: [{"like": str(ask.pick(new))} for _ in range(count + measure.WARM_UP)]} | ask.of_every_mode(
        count
    )


def run(scratch: Path, options: Options) -> Results:
    earlier = _earlier_times(options.earlier_run) if options.earlier_run else {}
    if (index := options.own_index) is None:
        if options.images is None:
            samples.drawn(scratch, options.photos)
        Collection(index := scratch / "index", preset=options.preset).index(options.images or scratch / "photos")
    photos = Collection(index, readonly=True)
    if not (info := photos.info()).photos:
        raise PixhoundError("there are no photos to search")
    file, rows = options.query_file, []
    for name, queries in (
        _own_queries(photos, file) if file else _every_mode(photos, scratch, options.queries)
    ).items():
        row: Row = {
            "mode": name,
            **modes.measured(photos, queries, options.recall_queries, 0 if file else measure.WARM_UP),
        }
        if name in _PUBLISHED and not file:
            commands = [["search", "--index", photos.path, *measure.as_arguments(query)] for query in queries]
            cold = measure.each(lambda each: measure.command(*each), commands[: min(_COLD_RUNS, options.queries)])
            row |= {"cold p50 ms": measure.spread(cold)["p50 ms"], "published ms": _PUBLISHED[name]}
        rows.append(row | ({"x earlier": row["p50 ms"] / earlier[name]} if earlier.get(name) else {}))
    title = f"Query time on {info.photos:,} images, preset {info.settings['preset']}"
    notes = [
        "No query is answered from a cache. Recall is against the same query with --exact, and 'least' is its worst.",
        "'published' is Ren, Shen and Guo's Table 2: other photos, and other hardware (Matlab on a Pentium III).",
    ]
    return Results({title: rows}, [bars(title, rows, "mode", ["p50 ms", "p99 ms"], "milliseconds", True)], notes)
