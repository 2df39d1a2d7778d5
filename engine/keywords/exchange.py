"""Export and import of all the user's keyword work: links, deleted links and the colour table."""

import os
import re
from functools import cache, lru_cache
from typing import NamedTuple

from pixhound.colour.palette import NAMES, PALETTES
from pixhound.colour.table import starting_table
from pixhound.common.text import printable
from pixhound.errors import PixhoundError, UsageError
from pixhound.keywords.links import tagged
from pixhound.keywords.rows import Row
from pixhound.keywords.table import colour_name, delete_keyword, link_colours
from pixhound.query import words
from pixhound.schema.schema import read_settings
from pixhound.sources.keys import canonical, resolver
from pixhound.store.records import REMOVED, Content, File, Link, Mark, Origin, Record, State
from pixhound.store.tables import Tables

_MOST_LISTED = 20
_MAX_WEIGHT = 1e9
_SOURCES = {origin.name.lower(): origin for origin in Origin}
_MARKS = {"": Mark.NONE, "good": Mark.GOOD, "bad": Mark.BAD}
_DIGEST = re.compile("x[0-9a-f]{32}")


class Imported(NamedTuple):
    links: int
    colours: int
    skipped: list[str]


def export_rows(tables: Tables) -> list[Row]:
    """Weight 0 marks what was deleted, starting entries of the colour table included."""
    table, starting = tables.keywords_in_use(), starting_table(read_settings(tables).palette)
    rows: list[Row] = []
    for keyword in sorted(table.keys() | starting.keys()):
        colours, links = table.get(keyword, []), tables.links(keyword)
        for colour in dict.fromkeys(colours + starting.get(keyword, [])):
            rows.append({"keyword": keyword, "colour": colour, "weight": str(int(colour in colours))})
        if not (colours or len(links)):
            rows.append({"keyword": keyword, "weight": str(int(keyword in table))})
        for record, (id, weight, flags) in zip(tables.records(links["id"].tolist()), links.tolist(), strict=True):
            if record.retired and not tables.entry("waiting", id):
                continue  # another photo has these links now
            link = Link.from_flags(weight, flags)
            row = {"path": os.fsdecode(record.file.path), "keyword": keyword, "weight": repr(weight).removesuffix(".0")}
            # The x keeps a spreadsheet from reading the digest as a number.
            row |= {"source": link.origin.name.lower(), "digest": f"x{record.content.digest.hex()}"}
            if link.mark:
                row["mark"] = link.mark.name.lower()
            rows.append(row | {"missing": "yes"} if record.retired else row)
    return rows


def import_rows(tables: Tables, rows: list[tuple[str, Row]], folder: bytes, skip_unmatched: bool) -> Imported:
    """Apply every row, or raise with the rows at fault, which undoes the transaction."""
    palette = PALETTES[read_settings(tables).palette]
    finder = _Finder(tables, folder)
    colours: dict[bool, list[tuple[str, str]]] = {True: [], False: []}
    links: dict[tuple[str, int], Link] = {}
    faults: list[str] = []
    skipped: list[str] = []
    deleted = []
    for where, row in rows:
        try:
            if "keyword" not in row and row.keys() == {"path"}:
                continue  # a photo that has no keywords
            keyword, weight = _keyword(row.get("keyword")), _weight(row.get("weight", "1").strip())
            if "path" in row:
                if (id := finder.find(row)) is None:
                    (skipped if skip_unmatched else faults).append(
                        f"{where}: {printable(row['path'])} is not in the index"
                    )
                    continue
                link = _link(row, weight, None if "weight" in row else tables.link(keyword, id))
                if links.setdefault((keyword, id), link) != link and "digest" not in row:
                    raise UsageError(f"an earlier row gives {keyword!r} another weight or source for this photo")
            elif "source" in row or "digest" in row:
                raise UsageError("the path is empty")
            elif "colour" not in row:
                if "weight" not in row:
                    raise UsageError(f"{keyword!r} has neither a path nor a colour")
                tables.add_keyword(keyword) if weight else deleted.append(keyword)
            elif row["colour"] in NAMES and row["colour"] not in palette.names:
                skipped.append(f"{where}: this index's palette has no {row['colour']}")
            else:
                colours[weight > 0].append((keyword, colour_name(row["colour"], palette)))
        except UsageError as error:
            faults.append(f"{where}: {error}")
    if faults:
        more = f"\n  and {len(faults) - _MOST_LISTED} more" if len(faults) > _MOST_LISTED else ""
        raise PixhoundError("nothing was imported:" + "".join(f"\n  {fault}" for fault in faults[:_MOST_LISTED]) + more)
    for (keyword, id), link in links.items():
        tables.set_link(keyword, id, link)
    for linked, pairs in colours.items():
        link_colours(tables, pairs, linked)
    for keyword in deleted:
        delete_keyword(tables, keyword)
    return Imported(len(links), len(colours[True]), skipped)


@lru_cache(maxsize=4096)
def _keyword(text: str | None) -> str:
    if text is None:
        raise UsageError("the keyword is empty")
    if re.search("[\udc80-\udcff]", text):
        raise UsageError(f"{printable(text)} is not UTF-8: save the file as CSV UTF-8")
    return words.keyword(text)


@lru_cache(maxsize=256)
def _weight(text: str) -> float:
    if (
        not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text)
        or float(text.replace(",", ".")) > _MAX_WEIGHT
    ):
        raise UsageError(f"the weight {text!r} is not a number from 0 to {_MAX_WEIGHT:,.0f}")
    return float(text.replace(",", "."))


def _link(row: Row, weight: float, present: Link | None) -> Link:
    source = row.get("source", "import").strip().lower()
    if source not in _SOURCES:
        raise UsageError(f"the source is tag, file, feedback or import, not {row['source']!r}")
    if (mark := row.get("mark", "").strip().lower()) not in _MARKS:
        raise UsageError(f"the mark is good, bad or empty, not {row['mark']!r}")
    if present and not mark:  # a bare list of tags must not flatten what feedback has built
        return tagged(present)._replace(origin=_SOURCES[source])
    return Link(weight, _SOURCES[source], _MARKS[mark])


def _shared_ending(first: bytes, second: bytes) -> list[bool]:
    return [a == b for a, b in zip(reversed(first.split(b"/")), reversed(second.split(b"/")), strict=False)]


class _Finder:
    """A row's photo: by its path, tried from the file's folder and from each root; else by its content."""

    def __init__(self, tables: Tables, folder: bytes) -> None:
        self._tables = tables
        roots = [path for path, rule in tables.notes("rules").items() if rule != REMOVED and not tables.file_at(path)]
        self._folder, self._roots = folder, roots
        self._resolve = resolver()
        self._found = cache(self._find)

    def find(self, row: Row) -> int | None:
        missing = row.get("missing", "").strip().lower() in ("yes", "true")
        return self._found(row["path"], row.get("digest", "").strip().lower(), missing)

    def _find(self, typed: str, digest_text: str, missing: bool) -> int | None:
        if digest_text and not _DIGEST.fullmatch(digest_text):
            raise UsageError(f"the digest {digest_text!r} is not one that pixhound wrote")
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", typed):  # JSON can spell what no file name holds
            raise UsageError(f"not a path: {typed!r}")
        tables, digest, here = self._tables, bytes.fromhex(digest_text[1:]), self._at(typed)
        if not digest or (here and here.content.digest == digest):
            return here.id if here else None
        path = canonical(typed)
        if not missing:
            copies = tables.copies(digest, False, like=path) or tables.copies(digest, False)
            if not copies:
                return here.id if here else None
            # Of identical files, the one whose path ends most like the row's.
            return max(tables.records(copies), key=lambda record: _shared_ending(record.file.path, path)).id
        for record in tables.records(tables.copies(digest, True, like=path)):
            if record.state == State.GONE:
                tables.set_entry("waiting", record.id, True)
                return record.id
        # The links of a photo that had gone wait here, as they did there, for its file to return.
        content = Content(digest, 0, 0, None)
        tables.put_record(waiting := Record(tables.count_up("last_id"), File(path, 0, 0, 0), content, State.GONE), None)
        tables.set_entry("waiting", waiting.id, True)
        return waiting.id

    def _from(self, base: bytes, path: bytes) -> Record | None:
        return self._tables.record_at(self._resolve(os.path.join(base, path.rstrip(b"/"))))

    def _at(self, typed: str) -> Record | None:
        for spelling in dict.fromkeys([typed, typed.strip(), typed.strip().replace("\\", "/")]):
            path = os.path.expanduser(os.fsencode(spelling))
            if record := self._tables.record_at(path) or self._from(self._folder, path):
                return record
            found = [record for root in self._roots if not os.path.isabs(path) and (record := self._from(root, path))]
            if len(found) > 1:
                raise UsageError(f"{printable(typed)} is under several indexed folders: give its full path")
            if found:
                return found[0]
        return None
