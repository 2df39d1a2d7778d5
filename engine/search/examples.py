"""From whatever names an image to its record or its features."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.text import printable
from pixhound.descriptors.base import Batch, Descriptor
from pixhound.errors import NotIndexedError, UsageError
from pixhound.query.requests import ImageLike
from pixhound.results import Duplicate, Hit, Photo
from pixhound.schema.schema import Schema
from pixhound.sources.access import digest_at, is_folder, status_of
from pixhound.sources.keys import canonical
from pixhound.sources.listing import list_files
from pixhound.store.records import Record
from pixhound.store.tables import Tables


def _path_of(image: ImageLike) -> str | None:
    if isinstance(image, Photo | Duplicate):
        return image.key
    return os.fsdecode(image) if isinstance(image, str | os.PathLike) else None


def find_record(tables: Tables, image: ImageLike) -> Record | None:
    """The live photo that an image names, if any. An id that names none is an error."""
    if isinstance(image, Hit) and image.is_from(tables.origin):
        image = image.id  # its file may have been renamed since
    if isinstance(image, int | np.integer) and not isinstance(image, bool):
        record = tables.record(int(image))
        if record is None or record.retired:
            raise NotIndexedError(f"there is no photo with id {image}")
        return record
    if (path := _path_of(image)) is None:
        return None
    as_typed = path.startswith("/") and path.isprintable() and tables.record_at(os.fsencode(path))
    return as_typed or tables.record_at(canonical(path))


def require_record(tables: Tables, image: ImageLike) -> Record:
    if record := find_record(tables, image):
        return record
    if (path := _path_of(image)) is None:
        raise UsageError(f"name an indexed photo by its path, its id or a hit, not by a {type(image).__name__}")
    if is_folder(canonical(path)):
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


def _looks_changed(record: Record) -> bool:
    status = status_of(record.file.path)
    return status is not None and (status.st_size, status.st_mtime_ns) != (record.file.size, record.file.modified)


class Example:
    """An image in a query. `features` holds what the index already knows of it, of the descriptors asked for."""

    def __init__(self, tables: Tables | None, image: ImageLike, schema: Schema, wanted: list[Descriptor]) -> None:
        record = find_record(tables, image) if tables else None
        self.id = record.id if record else None
        self.record = record if record and not _looks_changed(record) else None
        self.features: dict[str, NDArray[Any]] = {}
        for descriptor in wanted:
            if tables and self.record and (stored := schema.read(tables, descriptor, [self.record.id])):
                self.features[descriptor.name] = descriptor.spec.decode(list(stored.values()))
        if record:
            self.source: Any = os.fsdecode(record.file.path)
        elif (path := _path_of(image)) is not None:
            self.source = os.path.expanduser(path)
        elif isinstance(image, bytes | bytearray | memoryview | np.ndarray) or hasattr(image, "getbands"):
            self.source = image
        else:
            raise UsageError(f"an image is a path, bytes, a PIL image, an array or a hit, not a {type(image).__name__}")

    def vector(self, descriptor: Descriptor) -> NDArray[np.float32]:
        """Decodes the image, unless the index knows it."""
        if descriptor.name not in self.features:
            from pixhound.images.decode import load

            self.features[descriptor.name] = descriptor.extract(Batch([load(self.source, descriptor.sizing).image]))
        return np.asarray(descriptor.vectors(self.features[descriptor.name])[0], np.float32)
