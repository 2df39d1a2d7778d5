"""What the store says that it holds, set beside what this release would make."""

import json
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import Any, TypeVar, cast

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from pixhound.common.settings import PRESETS, Settings
from pixhound.descriptors import texture
from pixhound.descriptors.base import Descriptor, Outdated
from pixhound.descriptors.registry import DESCRIPTORS
from pixhound.schema.fields import FIELDS, Field
from pixhound.store.codec import FeatureSpec
from pixhound.store.records import Record
from pixhound.store.tables import Tables

Kind = TypeVar("Kind", bound=Descriptor)
Specs = dict[str, dict[str, Any]]  # by the names of their tables

UNREAD = object()
_SEGMENT_LAYOUT = 7  # raise it whenever the meaning of a segment's arrays changes


class Schema:
    """`current` holds the descriptors as this release makes them. `descriptors` and `fields` are those to search.

    `stored` is the store's list of attributes. `stale` holds those that it lacks or has in another form, until the
    next indexing run declares them. `former` lists the tables of fields that others have replaced, whose values stand
    until each photo's file has been read again.
    """

    def __init__(self, settings: Settings, models: dict[str, bytes | None], stored: Specs, former: Specs) -> None:
        self.settings = settings
        made = (kind for kind in DESCRIPTORS if models.get(kind.name) or not kind.is_optional)
        self.current = {kind.name: _make(cast(type, kind), settings, models.get(kind.name)) for kind in made}
        columns = [[field.name, field.type, field.fingerprint] for field in FIELDS if field.of_file]
        self.fields_table = f"fields.{xxh3_64_hexdigest(repr(columns).encode())}"
        wanted = {each.table: each.spec._asdict() for each in self.current.values()}
        wanted[self.fields_table] = {"columns": columns}
        self.stale = {table: spec for table, spec in wanted.items() if stored.get(table) != spec}
        self.descriptors, self.fields = dict(self.current), {field.name: field for field in FIELDS}
        self._readable = stored.keys() - self.stale.keys()
        self.stored_fields: dict[str, list[str]] = {}  # the names in each table of fields, the oldest table first
        for table, spec in (former | stored).items():
            kind, _, name = table.partition(".")
            if kind != "descriptor":
                types = {name: spec["type"]} if kind == "field" else {name: type for name, type, _ in spec["columns"]}
                self.stored_fields[table] = list(types)
                self.fields |= {name: Field(name, type) for name, type in types.items() if name not in self.fields}
            elif spec != wanted.get(table) and spec["length"]:
                self.descriptors[name] = Outdated(settings, name, FeatureSpec(**spec))
                self._readable.add(table)
        specs = [(name, each.spec) for name, each in self.descriptors.items()]
        fields = [(each.name, each.type, each.fingerprint, each.words) for each in self.fields.values()]
        # Segments that were built for another signature are built again.
        self.signature = xxh3_64_intdigest(repr([_SEGMENT_LAYOUT, specs, fields]).encode())

    def __getitem__(self, kind: type[Kind]) -> Kind:
        """The current descriptor of a class, for code that needs more of it than vectors."""
        descriptor = self.current[kind.name]
        assert isinstance(descriptor, kind)
        return descriptor

    @property
    def ordinary(self) -> list[Descriptor]:
        """The descriptors that share one decode of each photo."""
        return [each for each in self.current.values() if not each.is_optional]

    def read(self, tables: Tables, descriptor: Descriptor, ids: Iterable[int]) -> dict[int, bytes]:
        """Its stored bytes, for those of the photos that have it."""
        return tables.attribute(descriptor.table, ids) if descriptor.table in self._readable else {}

    def read_fields(self, tables: Tables, records: list[Record]) -> dict[str, list[Any]]:
        """Each field's value for each photo, which is UNREAD if its file has not been read for that field."""
        ids = [record.id for record in records]
        columns: dict[str, list[Any]] = {name: [UNREAD] * len(ids) for name in self.fields}
        for table, names in self.stored_fields.items():
            stored, row = tables.attribute(table, ids), b"[%b]" if table.startswith("field.") else b"%b"
            rows = json.loads(b"[%b]" % b",".join([row % value for value in stored.values()]))
            by_column = zip_longest(*rows, [None] * len(names))  # a list may stop short of its last nulls
            for name, (*values, _) in zip(names, by_column, strict=True):
                if len(rows) < len(ids):
                    values = list(map(dict(zip(stored, values, strict=True)).get, ids, columns[name]))
                columns[name] = values
        for name, field in self.fields.items():
            if of_record := field.of_record:
                pairs = zip(records, columns[name], strict=True)
                columns[name] = [
                    of_record(each) if value is None or value is UNREAD else value for each, value in pairs
                ]
        return columns


@lru_cache(maxsize=32)
def _make(kind: type[Descriptor], settings: Settings, model: bytes | None) -> Descriptor:
    return kind(settings, model)


def read_settings(tables: Tables) -> Settings:
    return Settings(**tables.get("settings"))


def read_schema(tables: Tables) -> Schema:
    models = {kind.name: tables.blob(f"model.{kind.name}") for kind in DESCRIPTORS}
    return Schema(read_settings(tables), models, tables.get("attributes", {}), tables.get("former", {}))


def new_schema(settings: Settings) -> Schema:
    codebook = texture.SHIPPED.read_bytes() if settings == PRESETS["default"] else None
    return Schema(settings, {"texture": codebook}, {}, {})


def write_new_schema(tables: Tables, settings: Settings) -> None:
    tables.set("settings", settings._asdict())
    # The index keeps copies of the models that it starts with, so that a later release's cannot change it.
    update_schema(tables, {name: each.model for name, each in new_schema(settings).current.items() if each.model})


def update_schema(tables: Tables, models: dict[str, bytes]) -> None:
    """Give some descriptors new models, and declare whatever is then stale. A descriptor's old values go."""
    for name, model in models.items():
        tables.set_blob(f"model.{name}", model)
        tables.photos_changed = True
    for table, spec in read_schema(tables).stale.items():
        tables.declare(table, spec)
