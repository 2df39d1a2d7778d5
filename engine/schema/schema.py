"""What the store says that it holds, set beside what this release would make."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar, cast

from xxhash import xxh3_64_intdigest

from pixhound.common.settings import PRESETS, Settings
from pixhound.descriptors import texture
from pixhound.descriptors.base import Descriptor, Outdated
from pixhound.descriptors.registry import DESCRIPTORS
from pixhound.schema.fields import FIELDS, Field
from pixhound.store.codec import FeatureSpec
from pixhound.store.tables import Tables

Kind = TypeVar("Kind", bound=Descriptor)

_SEGMENT_LAYOUT = 4  # raise it whenever the meaning of a segment's arrays changes


class Schema:
    """`current` holds the descriptors as this release makes them. `descriptors` and `fields` are those to search.

    `stored` is the store's list of attributes. `stale` holds those that it lacks or has in another form, until the
    next indexing run declares them.
    """

    def __init__(self, settings: Settings, models: dict[str, bytes | None], stored: dict[str, Any]) -> None:
        self.settings = settings
        made = (kind for kind in DESCRIPTORS if models.get(kind.name) or not kind.is_optional)
        self.current = {kind.name: _make(cast(type, kind), settings, models.get(kind.name)) for kind in made}
        self.file_fields = [field for field in FIELDS if field.of_exif]
        wanted = {each.table: each.spec._asdict() for each in self.current.values()}
        wanted |= {field.table: {"fingerprint": field.fingerprint, "type": field.type} for field in self.file_fields}
        self.stale = {table: spec for table, spec in wanted.items() if stored.get(table) != spec}
        self.descriptors, self.fields = dict(self.current), {field.name: field for field in FIELDS}
        self._readable = stored.keys() - self.stale.keys()
        for table, spec in stored.items():
            kind, _, name = table.partition(".")
            if kind == "field":
                self.fields.setdefault(name, Field(name, spec["type"]))
            elif spec != wanted.get(table) and spec["length"]:
                self.descriptors[name] = Outdated(settings, name, FeatureSpec(**spec))
                self._readable.add(table)
        specs = [(name, each.spec) for name, each in self.descriptors.items()]
        fields = [(each.name, each.type, each.fingerprint) for each in self.fields.values()]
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

    def read(self, tables: Tables, of: Descriptor | Field, ids: Iterable[int]) -> dict[int, bytes]:
        """The stored bytes of a descriptor or field, for those of the photos that have it."""
        return tables.attribute(of.table, ids) if of.table in self._readable else {}


@lru_cache(maxsize=32)
def _make(kind: type[Descriptor], settings: Settings, model: bytes | None) -> Descriptor:
    return kind(settings, model)


def read_settings(tables: Tables) -> Settings:
    return Settings(**tables.get("settings"))


def read_schema(tables: Tables) -> Schema:
    models = {kind.name: tables.blob(f"model.{kind.name}") for kind in DESCRIPTORS}
    return Schema(read_settings(tables), models, tables.get("attributes", {}))


def new_schema(settings: Settings) -> Schema:
    return Schema(settings, {"texture": texture.SHIPPED.read_bytes() if settings == PRESETS["default"] else None}, {})


def write_new_schema(tables: Tables, settings: Settings) -> None:
    tables.set("settings", settings._asdict())
    # The index keeps copies of the models that it starts with, so that a later release's cannot change it.
    update_schema(tables, {name: each.model for name, each in new_schema(settings).current.items() if each.model})


def update_schema(tables: Tables, models: dict[str, bytes]) -> None:
    """Give some descriptors new models, and declare whatever is then stale. Its old values go."""
    for name, model in models.items():
        tables.set_blob(f"model.{name}", model)
        tables.photos_changed = True
    for table, spec in read_schema(tables).stale.items():
        tables.declare(table, spec)
