"""Results go to standard output and messages to standard error. Users' text never reaches a terminal raw."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from pixhound.common.text import printable
from pixhound.results import plain

_WIDEST_PADDED = 60


def say(message: str) -> None:
    emit(b"", flush=True)  # keeps the two streams in order where they meet
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def emit(data: bytes, flush: bool = False) -> None:
    """A reader that has gone, such as `head`, is no failure."""
    try:
        sys.stdout.buffer.write(data)
        if flush:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(0) from None


def write(text: str) -> None:
    emit(text.encode(sys.stdout.encoding, "backslashreplace") + b"\n")


def print_json(value: Any) -> None:
    write(json.dumps(plain(value)))


def print_table(rows: Sequence[Sequence[Any]]) -> None:
    cells = [[printable(cell if isinstance(cell, os.PathLike) else str(cell)) for cell in row] for row in rows]
    widths = [min(_WIDEST_PADDED, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        write("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_paths(paths: Iterable[Any], null: bool) -> None:
    names = [os.fsencode(path) for path in paths]
    if not null and sys.stdout.isatty():
        names = [printable(name).encode() for name in names]
    elif not null and any(b"\n" in name for name in names):
        say("note: a path holds a line break; -0 or --format json keeps it in one piece")
    end = b"\0" if null else b"\n"
    emit(b"".join(name + end for name in names))


def print_csv(rows: Iterable[Sequence[Any]]) -> None:
    import csv
    import io

    from pixhound.keywords.rows import as_text

    csv.writer(text := io.StringIO()).writerows([as_text(str(cell)) for cell in row] for row in rows)
    emit(text.getvalue().encode("utf-8", "surrogateescape"))
