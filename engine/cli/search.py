"""`pixhound search`."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pixhound.cli import options as o
from pixhound.cli.output import emit, print_csv, print_json, print_paths, print_table, say
from pixhound.errors import PixhoundError, UsageError

if TYPE_CHECKING:
    from pixhound.collection import Collection
    from pixhound.results import Hits

_LONGEST_LINE = 1 << 20


def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="Keywords, colours and places.")] = None,
    like: Annotated[str | None, o.option(metavar="IMAGE", help="An example image; - reads it from stdin.")] = None,
    by: Annotated[str | None, o.option(metavar="WHAT", help="Compare by scene, colour, texture or neural.")] = None,
    good: o.Good = None,
    bad: o.Bad = None,
    refine: Annotated[str | None, o.option(metavar="HOW", help="Learn from marks by kernel or rocchio.")] = None,
    alpha: Annotated[float, o.option(help="Rocchio's weight for the query.")] = 1.0,
    beta: Annotated[float, o.option(help="Rocchio's weight for good marks.")] = 0.75,
    gamma: Annotated[float, o.option(help="Rocchio's weight for bad marks.")] = 0.25,
    under: o.Under = None,
    glob: o.Glob = None,
    date: o.Date = None,
    min_size: o.MinSize = None,
    orientation: o.Orientation = None,
    tag: o.Tag = None,
    limit: Annotated[int, o.option("--limit", "-n", help="How many hits; 0 for all.")] = 20,
    offset: Annotated[int, o.option(help="Skip this many hits.")] = 0,
    min_score: Annotated[float, o.option(help="Leave out hits below this score, from 0 to 1.")] = 0.0,
    exact: Annotated[bool, o.option("--exact", help="Never search approximately, however large the index.")] = False,
    explain: Annotated[bool, o.option("--explain", help="Show each term's own score.")] = False,
    format: Annotated[o.ListFormat | None, o.option(help="[default: table on a terminal, paths in a pipe]")] = None,
    null: o.Null = False,
    sheet: o.Sheet = None,
    preview: Annotated[bool, o.option("--preview", help="Show thumbnails in the terminal.")] = False,
    stdin: Annotated[bool, o.option("--stdin", help="Answer one JSON query per line; options are defaults.")] = False,
    index: o.Index = None,
) -> None:
    """Find photos by keywords, colours, an example, marks and filters, in any mix.

    \b
      pixhound search "sunset over the sea" --sheet sunsets.png
      pixhound search "60% #1d4e89, orange top, no green"
      pixhound search --like a.jpg --good b.jpg --bad c.jpg
      pixhound search --date 2021-06 --orientation portrait -n 0
      echo '{"text": "blue top", "limit": 5, "ref": 7}' | pixhound search --stdin
    """
    for word in words or ():
        if "." in word and os.path.isfile(word):
            raise UsageError(f"{word!r} is a file: put --like, --good or --bad before each image, and quote a --glob")
    query: dict[str, Any] = {"text": " ".join(words or ()), "by": by, "good": good, "bad": bad, "refine": refine}
    query |= {"alpha": alpha, "beta": beta, "gamma": gamma, "limit": limit, "offset": offset, "min_score": min_score}
    query |= {"under": under, "glob": glob, "date": date, "min_size": min_size, "orientation": orientation, "tag": tag}
    query |= {"exact": exact, "explain": explain, "like": like if stdin else o.image_argument(like)}
    photos = o.collection(index)
    if stdin:
        _answer_lines(photos, query)
        return
    hits = photos.search(**query)
    for note in hits.notes:
        say(f"note: {note}")
    if sheet:
        from pixhound.images.sheet import contact_sheet, save

        save(contact_sheet({"": hits}, offset + 1), sheet)
    if preview:
        from pixhound.cli.preview import show_thumbnails

        show_thumbnails(hits, offset + 1)
    tabular = not null and (explain or sys.stdout.isatty())
    _print_hits(hits, format or (o.ListFormat.table if tabular else o.ListFormat.paths), null, offset)


def _print_hits(hits: "Hits", format: o.ListFormat, null: bool, offset: int) -> None:
    if format == "json":
        print_json(hits)
    elif format == "paths":
        print_paths(hits, null)
    elif format == "table" and not hits:
        say("No photos match.")
    else:
        matches, parts = any(hit.match for hit in hits), list(hits[0].parts or ()) if hits else []
        number = "{:.3f}".format if format == "table" else repr
        rows: list[list[Any]] = [["rank", "id", "score", *["match"] * matches, *parts, "path"]]
        for rank, hit in enumerate(hits, offset + 1):
            explained = map(number, (hit.parts or {}).values())
            rows.append([rank, hit.id, number(hit.score), *[hit.match or ""] * matches, *explained, os.fspath(hit)])
        print_table(rows) if format == "table" else print_csv(rows)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _answer_lines(photos: "Collection", defaults: dict[str, Any]) -> None:
    while line := sys.stdin.buffer.readline(_LONGEST_LINE):
        if not line.strip():
            continue
        answer: dict[str, Any] = {"ref": None}
        try:
            if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                while (rest := sys.stdin.buffer.readline(_LONGEST_LINE)) and not rest.endswith(b"\n"):
                    pass
                raise UsageError("the line is longer than 1 MiB")
            try:
                query = json.loads(line, parse_constant=_refuse_constant)
            except (ValueError, RecursionError) as error:
                raise UsageError(f"the line is not JSON: {error}") from None
            if not isinstance(query, dict):
                raise UsageError('a line holds one object, such as {"text": "blue top"}')
            answer["ref"] = query.pop("ref", None)
            if strangers := query.keys() - defaults.keys():
                raise UsageError(f"unknown parameter {min(strangers)!r}")
            answer["hits"] = hits = photos.search(**defaults | {k: v for k, v in query.items() if v is not None})
            if hits.notes:
                answer["notes"] = hits.notes
        except PixhoundError as error:
            answer["error"] = str(error)
        print_json(answer)
        emit(b"", flush=True)
