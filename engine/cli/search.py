"""`pixhound search`."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pixhound.cli import options as o
from pixhound.cli.output import emit, print_csv, print_json, print_paths, print_table, say
from pixhound.common.text import counted, printable
from pixhound.errors import PixhoundError, UsageError
from pixhound.query.parameters import refuse_unknown
from pixhound.query.requests import SearchRequest

if TYPE_CHECKING:
    from pixhound.collection import Collection
    from pixhound.results import Hits

_LONGEST_LINE = 1 << 20


@o.with_options_of(SearchRequest)
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="What to look for.")] = None,
    *,
    format: Annotated[o.ListFormat | None, o.option(help="[default: table on a terminal, paths in a pipe]")] = None,
    null: o.Null = False,
    sheet: o.Sheet = None,
    copy_to: Annotated[str | None, o.option(metavar="DIR", help="Also copy the hits there; never overwrites.")] = None,
    preview: Annotated[bool, o.option("--preview", help="Show thumbnails in the terminal.")] = False,
    stdin: Annotated[bool, o.option("--stdin", help="Answer one JSON query per line; options are defaults.")] = False,
    index: o.Index = None,
    **query: Any,
) -> None:
    """Find photos by words, names, dates, colours, an example, marks and filters, in any mix. With none, list them.

    \b
      pixhound search "a dog on the beach" --sheet dogs.png
      pixhound search "elephants in Kenya, 2019, newest first" --copy-to elephants
      pixhound search "60% #1d4e89, orange top, no green"
      pixhound search --like a.jpg --good b.jpg --bad c.jpg
      pixhound search --date 2021-06 --orientation portrait -n 0
      pixhound search birds --where 'iso >= 800' --sort -taken --fields camera,iso
      echo '{"text": "blue top", "limit": 5, "ref": 7}' | pixhound search --stdin
    """
    for word in words or ():
        if "." in word and os.path.isfile(word):
            raise UsageError(f"{word!r} is a file: put --like, --good or --bad before each image, and quote a --glob")
    query["text"] = " ".join(words) if words else None
    query["like"] = query["like"] if stdin else o.image_argument(query["like"])
    photos = o.collection(index)
    if stdin:
        if copy_to is not None:
            raise UsageError("--copy-to takes one search, and cannot go with --stdin")
        _answer_lines(photos, query)
        return
    if format == "json" and not query["fields"]:
        query["fields"] = "all"
    hits, offset = photos.search(**query), query["offset"]
    if query["explain"] and hits.reading:
        say("read as: " + "; ".join(f"{text} ({', '.join(kinds)})" for text, kinds in hits.reading))
    for note in hits.notes:
        say(f"note: {note}")
    if sheet:
        from pixhound.images.sheet import contact_sheet, save

        save(contact_sheet({"": hits}, offset + 1), sheet)
    if preview:
        from pixhound.cli.preview import show_thumbnails

        show_thumbnails(hits, offset + 1)
    tabular = not null and (query["explain"] or hits.fields or sys.stdout.isatty())
    _print_hits(hits, format or (o.ListFormat.table if tabular else o.ListFormat.paths), null, offset)
    if copy_to is not None:
        _copy(hits, copy_to)


def _copy(hits: "Hits", folder: str) -> None:
    if not folder:
        raise UsageError("--copy-to needs a folder")
    files, failed = hits.copy_to(folder)
    for path, cause in failed:
        say(f"cannot read {printable(path)}: {cause}")
    say(f"{counted(len(files), 'photo')} copied to {printable(folder)}.")
    if failed:
        raise PixhoundError(f"{counted(len(failed), 'photo')} could not be copied")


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
        rows: list[list[Any]] = [["rank", "id", "score", *["match"] * matches, *parts, *hits.fields, "path"]]
        for rank, hit in enumerate(hits, offset + 1):
            explained = map(number, (hit.parts or {}).values())
            fields = ["" if hit.metadata[name] is None else hit.metadata[name] for name in hits.fields]
            rows.append([rank, hit.id, number(hit.score), *[hit.match or ""] * matches, *explained, *fields, hit.key])
        print_table(rows) if format == "table" else print_csv(rows)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _answer_lines(photos: "Collection", defaults: dict[str, Any]) -> None:
    while line := sys.stdin.buffer.readline(_LONGEST_LINE):
        if not line.strip() and len(line) < _LONGEST_LINE:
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
            refuse_unknown(SearchRequest, query)
            answer["hits"] = hits = photos.search(**defaults | {k: v for k, v in query.items() if v is not None})
            if hits.reading:
                answer["reading"] = hits.reading
            if hits.notes:
                answer["notes"] = hits.notes
        except PixhoundError as error:
            answer["error"] = str(error)
        print_json(answer)
        emit(b"", flush=True)
