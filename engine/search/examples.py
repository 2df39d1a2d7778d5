"""From whatever names an image to its record or its features."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.descriptors.features import Descriptors
from pixhound.errors import NotIndexedError, StoreError, UsageError
from pixhound.images.content import digest_at
from pixhound.images.walk import list_files
from pixhound.paths import canonical
from pixhound.records import Record
from pixhound.results import Duplicate, Hit, Photo, printable
from pixhound.segments.schema import Schema
from pixhound.store.layout import Tables

# A path, a file's bytes, a PIL image, a NumPy array, an earlier hit or a photo's id.
ImageLike = Any


def _path_of(image: ImageLike) -> str | None:
    if isinstance(image, Photo | Duplicate):
        image = image.path
    return os.fsdecode(image) if isinstance(image, str | os.PathLike) else None


def find_record(tables: Tables, image: ImageLike, features: bool = False) -> Record | None:
    """The live photo that an image names, if any. An id that names none is an error."""
    if isinstance(image, Hit) and image._origin == tables.origin:
        image = image.id  # its file may have been renamed since
    if isinstance(image, int | np.integer) and not isinstance(image, bool):
        record = tables.record(int(image), features)
        if record is None or record.retired:
            raise NotIndexedError(f"there is no photo with id {image}")
        return record
    if (path := _path_of(image)) is None:
        return None
    as_typed = path.startswith("/") and path.isprintable() and tables.record_at(os.fsencode(path), features)
    return as_typed or tables.record_at(canonical(path), features)


def require_record(tables: Tables, image: ImageLike, features: bool = False) -> Record:
    if record := find_record(tables, image, features):
        return record
    if (path := _path_of(image)) is None:
        raise UsageError(f"name an indexed photo by its path, its id or a hit, not by a {type(image).__name__}")
    if os.path.isdir(path):
        raise UsageError(f"{printable(path)} is a folder: name the photos in it")
    raise NotIndexedError(f"{printable(path)} is not in the index: add it with `pixhound index`")


def holds_another(record: Record) -> bool:
    """Whether the record's file is there, but with other bytes than were indexed."""
    folder, name = os.path.split(record.file.path)
    if list_files(folder, [name]).stamps.get(name, record.file.stamp) == record.file.stamp:
        return False
    try:
        return digest_at(record.file.path) != record.content.digest
    except OSError:
        return False


def is_unchanged(record: Record) -> bool | None:
    """Whether the file is as it was indexed; None if it cannot be reached."""
    try:
        status = os.stat(record.file.path)
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) == (record.file.size, record.file.modified)


class Example:
    """An image in a query. It is decoded only if the index does not already describe it."""

    def __init__(self, tables: Tables | None, image: ImageLike) -> None:
        record = find_record(tables, image, features=True) if tables else None
        self.id = record.id if record else None
        self.record = record if record and is_unchanged(record) is not False else None
        self._embedding = tables.embedding(self.record.id) if tables and self.record else None
        self._vectors: dict[str, NDArray[Any]] = {}
        if record:
            self.source: Any = os.fsdecode(record.file.path)
        elif (path := _path_of(image)) is not None:
            self.source = os.path.expanduser(path)
        elif isinstance(image, bytes | bytearray | memoryview | np.ndarray) or hasattr(image, "getbands"):
            self.source = image
        else:
            raise UsageError(f"an image is a path, bytes, a PIL image, an array or a hit, not a {type(image).__name__}")

    def features(self, descriptors: Descriptors, only: list[str] | None = None) -> NDArray[Any]:
        if self.record:
            return descriptors.unpack(self.record.content.features)
        from pixhound.images.decode import load

        return descriptors.extract([load(self.source, descriptors.sizing).image], only)

    def vector(self, schema: Schema, name: str) -> NDArray[Any]:
        if name not in self._vectors:
            self._vectors[name] = self._vector(schema, name).astype(np.float32)
        return self._vectors[name]

    def _vector(self, schema: Schema, name: str) -> NDArray[Any]:
        if schema.neural and name == "neural":
            return np.frombuffer(self._embedding, "<f2") if self._embedding else schema.neural.embed_source(self.source)
        if name == "scene" and not self.record:
            require_shipped_scene_model(schema)
        return schema.descriptors.by_name[name].vectors(self.features(schema.descriptors, [name])[name])[0]  # type: ignore[no-any-return]


def require_shipped_scene_model(schema: Schema) -> None:
    from pixhound.descriptors.vocabulary import shipped_vocabulary

    if schema.scene_model != shipped_vocabulary().scene_model:
        raise StoreError("this index was made with another scene model: run `pixhound index` to bring it up to date")
