"""Which rows meet a query's conditions."""

import os
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pixhound.common.text import printable
from pixhound.errors import UsageError
from pixhound.query.filters import glob_pattern, period
from pixhound.query.tree import And, Compare, Condition, FieldName, Filter, Not, Or
from pixhound.schema.fields import Field
from pixhound.schema.schema import Schema
from pixhound.search.lexicon import lexicon_of
from pixhound.search.links import find_links
from pixhound.search.selection import Selection
from pixhound.segments.columns import Mask, fold
from pixhound.segments.segment import Segment
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables

Test = Callable[[Segment], Mask]

EVERYTHING: And[Condition] = And(())
# For each type of field, what it is compared with.
_VALUES: dict[str, tuple[Any, str]] = {
    "text": (str, "text in quotes"),
    "number": (int | float, "a number"),
    "time": (str | int, "a date such as '2021-06'"),
}
_NOT_PLAIN = re.compile(r"\[.*\]|[*?/\[\]\0]", re.DOTALL)  # what parts the plain runs of a glob
_ONE_STAR = re.compile(r"([^*?/\[\0]*)\*([^*?/\[\0]*)")


def field_named(schema: Schema, name: str, hint: str = "") -> Field:
    if (field := schema.fields.get(name) or schema.fields.get(name.lower())) is None:
        raise UsageError(f"there is no field {name!r}{hint}: use {', '.join(schema.fields)}")
    return field


class Selected:
    """The live photos that meet a condition, the fields that this read, and notes on likely slips."""

    def __init__(self, condition: And[Condition], snapshot: Snapshot, tables: Tables) -> None:
        self.notes: list[str] = []
        self.fields: set[str] = set()
        self.selections: list[Selection] = []
        tests = [self._bind(child, snapshot, tables) for child in condition.children]
        for segment, alive in snapshot.catalogue.alive.items():
            masks = [test(segment) for test in tests] + ([] if alive is None else [alive])
            if (selection := Selection(segment, reduce(np.logical_and, masks) if masks else None)).count:
                self.selections.append(selection)

    def _bind(self, condition: Condition, snapshot: Snapshot, tables: Tables) -> Test:
        match condition:
            case And(children) | Or(children):
                tests = [self._bind(child, snapshot, tables) for child in children]
                join = np.logical_and if isinstance(condition, And) else np.logical_or
                if not tests:
                    return lambda segment: np.full(len(segment), join.identity)
                return lambda segment: reduce(join, (test(segment) for test in tests))
            case Not(child):
                test = self._bind(child, snapshot, tables)
                return lambda segment: ~test(segment)
            case Compare(name, symbol, value):
                field = field_named(snapshot.schema, name)
                other: Any = value
                if isinstance(value, FieldName):
                    other = field_named(snapshot.schema, value.name, " (text needs quotes)")
                self.fields.update(each.name for each in (field, other) if isinstance(each, Field))
                return _comparison(field, symbol, other)
            case Filter("under", folder, name):
                top = os.fsencode(folder).rstrip(b"/")
                below = {segment: _folders_under(segment, top) for segment in snapshot.catalogue.alive}
                if name and not any(folders.any() for folders in below.values()):
                    below, folder = {segment: _folders_named(segment, name) for segment in below}, name
                if not any(folders.any() for folders in below.values()):
                    self.notes.append(f"no photo is indexed under {printable(folder)}")
                return lambda segment: segment.folders.rows_with(below[segment])
            case Filter("glob", pattern):
                return lambda segment: _matching(segment, pattern)
        links = find_links(snapshot, tables, lexicon_of(snapshot, tables).require(condition.value, True).keywords)

        def has_tag(segment: Segment) -> Mask:
            mask = np.zeros(len(segment), bool)
            mask[links[segment].best_first if segment in links else []] = True
            return mask

        return has_tag


def select(condition: And[Condition], snapshot: Snapshot, tables: Tables) -> Selected:
    return snapshot.keep("selection", condition, lambda: Selected(condition, snapshot, tables))


def _comparison(field: Field, symbol: str, value: Any) -> Test:
    """A photo that lacks the field fails, even with != or "lacks"."""
    is_field = isinstance(value, Field)
    if symbol in ("contains", "lacks"):
        if field.type != "text" or not isinstance(value, str):
            raise UsageError(f"'in' finds a text within a text field, not {value!r} within {field.name}")
    elif not (value.type == field.type != "text" if is_field else isinstance(value, _VALUES[field.type][0])):
        raise UsageError(
            f"compare {field.name} with {_VALUES[field.type][1]}, not {value.name if is_field else value!r}"
        )
    elif field.type == "time" and not is_field:
        value = range(*period(str(value)))

    def test(segment: Segment) -> Mask:
        column: Any = segment.fields[field.name]
        if (
            field.name == "folder"
            and symbol in ("==", "!=")
            and value
            and not value.startswith("/")
            and ":" not in value
        ):
            return segment.folders.rows_with(column.folded.holding(b"/%b\0" % fold(value)) == (symbol == "=="))
        passing: Mask = column.compare(symbol, segment.fields[value.name] if is_field else value)
        return passing

    return test


def _folders_under(segment: Segment, top: bytes) -> Mask:
    return segment.folders.exact.holding(b"\0%b/" % top) | segment.folders.exact.holding(b"\0%b\0" % top)


def _folders_named(segment: Segment, name: str) -> Mask:
    """Those whose paths end so, and those below them."""
    folders = segment.folders.folded
    return folders.holding(b"/%b/" % fold(name)) | folders.holding(b"/%b\0" % fold(name))


def _matching(segment: Segment, glob: str) -> Mask:
    """Matching a million paths one by one takes a second, so the common kinds of pattern are settled by columns."""
    names, folders, glob = segment.names, segment.folders, os.fsdecode(fold(glob))
    if (parts := _ONE_STAR.fullmatch(glob)) and any(parts.groups()):
        start, end = map(os.fsencode, parts.groups())
        ending = names.folded.holding(end + b"\0") if end else np.ones(len(names.folded), bool)
        if not start:
            return names.rows_with(ending)
        starting, run = np.zeros_like(ending), names.starting(start)
        starting[run] = ending[run]
        if end:  # the two must not overlap
            starting[run] &= np.diff(names.folded.separators[run.start : run.stop + 1]) > len(start + end)
        in_folder = folders.folded.holding(b"/" + start)  # a star crosses folders
        found = names.rows_with(starting)
        return found | (folders.rows_with(in_folder) & names.rows_with(ending)) if in_folder.any() else found
    plain = max(_NOT_PLAIN.split(glob.removeprefix("./")), key=len)
    found = names.compare("contains", plain) | folders.compare("contains", plain)
    if glob != f"*{plain}*":
        matches, keys = glob_pattern(glob).match, segment.keys(np.flatnonzero(found))
        found[found] = [matches(os.fsdecode(fold(os.fsdecode(key)))) is not None for key in keys]
    return found
