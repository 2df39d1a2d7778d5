"""Turns records and their attributes into a segment's arrays."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour.regions import REGIONS
from pixhound.descriptors.colour import ColourShares
from pixhound.schema.fields import Field
from pixhound.schema.schema import UNREAD, Schema
from pixhound.segments import words
from pixhound.segments.columns import NumberColumn, TextColumn
from pixhound.segments.shares import accumulate
from pixhound.store.arrays import Arrays
from pixhound.store.records import Record
from pixhound.store.tables import Tables
from pixhound.vectors import index

# From this many vectors, an index is split into cells and a search reads only the nearest ones. Below it, an exact
# search takes about a millisecond.
APPROXIMATE_FROM = 100_000
_CHUNK = 4096


class Builder:
    """Reads the live photos among `ids`, or all. `arrays` then needs no transaction."""

    def __init__(self, tables: Tables, schema: Schema, ids: NDArray[np.uint32] | None) -> None:
        self._schema, self._colour, self._count = schema, schema[ColourShares], 0
        room = tables.size("files") if ids is None else len(ids)
        self._columns: Arrays = {
            "ids": np.empty(room, np.uint32),
            "shares": np.zeros((*self._colour.spec.shape, room), self._colour.spec.type),
            "dominant": np.zeros((len(REGIONS), room), np.uint8),
        }
        self._lacking = {name: np.zeros(room, bool) for name in (*schema.descriptors, *schema.fields)}
        spaces = {name: descriptor.space for name, descriptor in schema.descriptors.items()}
        self._vectors = {name: np.zeros((room, space.dimensions), space.dtype) for name, space in spaces.items()}
        self._values: dict[str, list[Any]] = {name: [] for name in schema.fields}
        live = (record for record in tables.records(None if ids is None else ids.tolist()) if not record.retired)
        while records := list(islice(live, _CHUNK)):
            self._add(tables, records)

    def _add(self, tables: Tables, records: list[Record]) -> None:
        ids, rows = [record.id for record in records], np.arange(self._count, self._count + len(records))
        self._columns["ids"][rows] = ids
        self._count += len(records)

        for name, descriptor in self._schema.descriptors.items():
            if len(stored := self._schema.read(tables, descriptor, ids)) < len(ids):
                self._lacking[name][rows] = [id not in stored for id in ids]
            if stored:
                features, having = descriptor.spec.decode(list(stored.values())), rows[~self._lacking[name][rows]]
                self._vectors[name][having] = descriptor.vectors(features)
                if descriptor is self._colour:
                    self._columns["shares"][..., having] = features.transpose(1, 2, 0)
                    self._columns["dominant"][:, having] = self._colour.dominant(features).T
        for name, values in self._schema.read_fields(tables, records).items():
            distinct = dict(zip(values, values, strict=True))
            if UNREAD in distinct:
                self._lacking[name][rows], distinct[UNREAD] = [value is UNREAD for value in values], None
            self._values[name] += map(distinct.__getitem__, values)  # equal values share one object

    def arrays(self, threads: int) -> Iterator[tuple[str, NDArray[Any]]]:
        """Each is let go once it has been used, to keep memory low."""
        accumulate(self._columns["shares"], self._colour.palette)
        for name in list(self._columns):
            yield name, self._columns.pop(name)[..., : self._count]
        with_words: dict[Field, list[str]] = {}
        for name, lacking in self._lacking.items():
            lacking = lacking[: self._count]
            yield f"{name}.lacking", lacking if lacking.any() else lacking[:0]
            if field := self._schema.fields.get(name):
                parts = (TextColumn if field.type == "text" else NumberColumn).pack(self._values.pop(name))
                if field.words:
                    with_words[field] = os.fsdecode(parts["exact"].tobytes()).split("\0")[1:-1]
            else:
                having = np.flatnonzero(~lacking)
                split = len(having) >= APPROXIMATE_FROM and self._schema.descriptors[name].is_searchable
                parts = index.build(self._vectors.pop(name)[: self._count], threads, having if split else None)
            yield from ((f"{name}.{part}", array) for part, array in parts.items())
        yield from ((f"words.{part}", array) for part, array in words.build(with_words).items())
