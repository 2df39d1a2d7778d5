"""Keyword files, CSV or JSON, as rows of named text."""

import csv
import io
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pixhound.common.files import replacing
from pixhound.common.text import printable
from pixhound.errors import PixhoundError

COLUMNS = ("path", "keyword", "weight", "source", "colour", "digest", "missing", "mark")
MAX_FILE_SIZE = 1 << 30
_HEADER_WITHIN = 100  # lines
_ALIASES = {name: name for name in COLUMNS} | {
    **dict.fromkeys(["file", "filename", "filepath", "sourcefile", "photo", "image"], "path"),
    **dict.fromkeys(["keywords", "tags", "subject"], "keywords"),
    "tag": "keyword",
    "color": "colour",
}
# A spreadsheet would run a cell that starts like this. An apostrophe in front keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r\n]")

Row = dict[str, str]


def as_text(cell: str) -> str:
    return f"'{cell}" if cell and _FORMULA.match(cell) else cell


def write_rows(path: Path, rows: list[Row]) -> None:
    with replacing(path) as binary:
        if path.suffix.lower() == ".json":
            typed = [{**row, "weight": float(row["weight"])} for row in rows]
            binary.write(("[\n" + ",\n".join(map(json.dumps, typed)) + "\n]\n").encode())
            return
        writer = csv.writer(text := io.StringIO(), delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerows([COLUMNS, *([as_text(row.get(column, "")) for column in COLUMNS] for row in rows)])
        binary.write(text.getvalue().encode("utf-8-sig", "surrogateescape"))  # Excel needs the BOM


def read_rows(path: Path) -> list[tuple[str, Row]]:
    """Each row with where it stands ("line 7"), one keyword to a row."""
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise ValueError("it is larger than 1 GiB")
        text = path.read_bytes().decode("utf-8-sig", "surrogateescape")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text: save it as CSV UTF-8")
        is_json = path.suffix.lower() == ".json" or re.match(r"\s*\[\s*[{\]]", text)
        return _one_keyword_each(list(_json_rows(text) if is_json else _csv_rows(text)))
    except (OSError, ValueError, csv.Error, RecursionError) as error:
        raise PixhoundError(f"cannot read {printable(path)}: {getattr(error, 'strerror', error)}") from None


@lru_cache(maxsize=256)
def _column(name: str) -> str | None:
    return _ALIASES.get(re.sub(r"[\W_]", "", name.lower()))


def _json_rows(text: str) -> Iterator[tuple[str, Row]]:
    items = json.loads(text)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError("expected an array of objects, as `pixhound keywords export` writes")
    for number, item in enumerate(items, 1):
        row = {column: value for name, value in item.items() if (column := _column(name)) and value not in (None, "")}
        listed = row.pop("keywords") if isinstance(row.get("keywords"), list) else [None]
        for keyword in listed:
            cells = row if keyword is None else row | {"keyword": keyword}
            if any(isinstance(value, list | dict) for value in cells.values()):
                raise ValueError(f"item {number} holds a list or object where text is expected")
            yield f"item {number}", {column: str(value) for column, value in cells.items()}


def _find_header(lines: list[str]) -> tuple[int, str, list[str | None]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in ",;\t|":
            columns = [
                _column(name) for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if {"keyword", "keywords"} & set(columns) and {"path", "colour"} & set(columns):
                if twice := [name for name in columns if name and columns.count(name) > 1]:
                    raise ValueError(f"line {number + 1} names the column {twice[0]} twice")
                return number, delimiter, columns
    raise ValueError(
        "found no header row with the columns path (or colour) and keyword, separated by commas, semicolons or tabs"
    )


def _csv_rows(text: str) -> Iterator[tuple[str, Row]]:
    lines = io.StringIO(text, newline="").readlines()
    header, delimiter, columns = _find_header(lines)
    reader = csv.reader(lines[header + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    line, keyword = header + 2, "keyword" if "keyword" in columns else "keywords"
    try:
        for cells in reader:
            if len(cells) > len(columns) and "".join(cells[len(columns) :]).strip():
                raise csv.Error(f"more cells than the header has; put a cell that holds {delimiter!r} in double quotes")
            row = {
                column: cell[1:] if cell[0] == "'" and _FORMULA.match(cell) else cell
                for column, cell in zip(columns, cells, strict=False)
                if column and cell.strip()
            }
            maybe_header = _column(row.get(keyword, "")) == keyword  # joined files repeat it
            if row and not (maybe_header and list(map(_column, cells[: len(columns)])) == columns):
                yield f"line {line}", row
            line = header + 2 + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from None


def _one_keyword_each(rows: list[tuple[str, Row]]) -> list[tuple[str, Row]]:
    """Split a `keywords` column at , ; or |. If it has none, split cells whose words all stand alone too."""
    cells = {row["keywords"].strip().lower() for _, row in rows if "keywords" in row}
    by_spaces = not any(re.search("[,;|]", cell) for cell in cells)
    single = []
    for where, row in rows:
        if not (cell := row.pop("keywords", "")):
            single.append((where, row))
            continue
        listed = cell.split() if by_spaces and cells.issuperset(cell.lower().split()) else re.split("[,;|]", cell)
        single += [
            (where, row | {"keyword": keyword}) for keyword in [row.get("keyword", ""), *listed] if keyword.strip()
        ]
    return single
