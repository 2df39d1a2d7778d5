"""Fills a large index through the real store, with varied blends of real photos' descriptors."""

import os
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.collection import Collection
from pixhound.common.settings import PRESETS
from pixhound.descriptors.vocabulary import LENGTH
from pixhound.folder.handle import IndexFolder
from pixhound.metadata.held import Metadata
from pixhound.schema.fields import pack_fields
from pixhound.schema.schema import new_schema, read_schema
from pixhound.store.records import Attributes, Content, File, Link, Origin, Record
from pixhound.store.tables import Tables
from pixhound.vectors.index import Vectors

PER_FOLDER = 250
TAGS = [f"tag{number}" for number in range(200)]
_CHUNK = 8192  # as many as an indexing run commits at most
_TWENTY_YEARS = (1_100_000_000, 1_730_000_000)
_CAMERAS: list[dict[int, Any]] = [
    {271: "Apple", 272: "iPhone 13", 34855: 50, 42036: "iPhone 13 back dual wide camera 5.1mm f/1.6"},
    {271: "Canon", 272: "Canon EOS R6", 34855: 800, 42036: "RF24-105mm F4 L IS USM"},
    {},
]
PLACES = {
    "Paris": (48.86, 2.35), "Kenya": (-1.29, 36.82), "Tokyo": (35.68, 139.75), "California": (37.77, -122.42),
    "Lisbon": (38.72, -9.14), "Iceland": (64.14, -21.9), "Sydney": (-33.87, 151.21),
}  # fmt: skip
ALBUMS = "Ardennes Bruges Cornwall Dordogne Elba Faroes Gotland Hebrides Istria Jutland Karelia".split()
_SHAPES = ((4000, 3000), (3000, 4000), (6000, 4000), (1920, 1080), (1080, 1080))


def folder_of(number: int) -> str:
    event = number // PER_FOLDER
    return f"/media/archive/pictures/{2005 + event % 20}/{ALBUMS[event % len(ALBUMS)]}-{event:06}"


def size_of(number: Any) -> Any:
    """Of a blend's file, in bytes. These are scattered, so a filter on them passes photos from all over the index."""
    return 1_000_000 + number * 2_654_435_761 % 4_000_037


def real_features(photos: Collection) -> NDArray[Any]:
    """A row for each photo, with a column for each descriptor."""
    with IndexFolder(photos.path, True, None, {}).store.read() as tables:
        schema, ids = read_schema(tables), [record.id for record in tables.records() if not record.retired]
        rows = np.zeros(len(ids), [(each.name, each.spec.type, tuple(each.spec.shape)) for each in schema.ordinary])
        for each in schema.ordinary:
            rows[each.name] = each.spec.decode(list(schema.read(tables, each, ids).values()))
    return rows


def attributes_of(rows: NDArray[Any]) -> list[Attributes]:
    """Such rows as a default index stores them, each with one of a few cameras, and a phone's with a place."""
    schema = new_schema(PRESETS["default"])
    features = {each.table: each.spec.encode(rows[each.name]) for each in schema.ordinary}
    held = (
        Metadata(format="JPEG", exif=[exif], gps=[{2: latitude, 4: longitude}] if exif is _CAMERAS[0] else [])
        for latitude, longitude in PLACES.values()
        for exif in _CAMERAS
    )
    fields = [{schema.fields_table: pack_fields(metadata)} for metadata in held]
    return [
        {table: values[number] for table, values in features.items()} | fields[number % len(fields)]
        for number in range(len(rows))
    ]


def _whole(parts: NDArray[Any], total: int) -> NDArray[Any]:
    return np.asarray(np.diff(np.rint(parts.cumsum(axis=-1) / parts.sum(axis=-1, keepdims=True) * total), prepend=0))


def _blend(real: NDArray[Any], alike: NDArray[Any], count: int, random: np.random.Generator) -> NDArray[Any]:
    """Each is a photo, one of its look-alikes and any third, in random parts."""
    first = random.integers(len(real), size=count)
    parents = [first, alike[first, random.integers(alike.shape[1], size=count)], random.integers(len(real), size=count)]
    parts = random.dirichlet([3, 2, 1], count).astype(np.float32).T

    def mixed(name: str) -> Any:
        return sum((real[name][rows].T * part).T for rows, part in zip(parents, parts, strict=True))

    blends = np.zeros(count, real.dtype)
    # Mixing would give every photo a little of many colours; real ones have few.
    blends["colour"] = _whole(mixed("colour") ** 1.5, 255)
    blends["texture"] = _whole(mixed("texture"), 100)
    scene = (
        mixed("scene")
        + random.standard_normal(real["scene"][first].shape, np.float32) * real["scene"].std(axis=0) * 0.2
    )
    blends["scene"] = (scene * LENGTH / np.linalg.norm(scene, axis=1, keepdims=True)).round().clip(-127, 127)
    blends["finish"] = real["finish"][first]
    # Equal parts of four unrelated outlines, so that no blend is another's near copy.
    outlines = real["outline"][random.integers(len(real), size=(4, count))].astype(np.float32) - 128
    blends["outline"] = (
        128 + (outlines[0] + outlines[1, :, ::-1] + outlines[2, ..., ::-1] + outlines[3].swapaxes(1, 2)) / 2
    ).clip(0, 255)
    return blends


def fill(index: IndexFolder, real: NDArray[Any], size: int) -> dict[int, str]:
    """Returns the tag given to each tagged photo: a third have one, and a few tags are far commoner than the rest."""
    random = np.random.default_rng(size)
    scenes = Vectors.of(real["scene"].astype(np.float32))
    alike = np.vstack([np.argsort(scenes.distances(part))[:, :50] for part in np.array_split(scenes.values, 20)])
    popularity = 1 / np.arange(1, len(TAGS) + 1)
    tagged = np.flatnonzero(random.random(size) < 1 / 3) + 1
    tags = dict(
        zip(tagged.tolist(), random.choice(TAGS, len(tagged), p=popularity / popularity.sum()).tolist(), strict=True)
    )
    tags |= zip(tagged.tolist(), TAGS, strict=False)  # so that the rarest exist too

    def add(tables: Tables, start: int, blends: NDArray[Any]) -> None:
        for number, attributes in enumerate(attributes_of(blends), start):
            taken = _TWENTY_YEARS[0] + number * (_TWENTY_YEARS[1] - _TWENTY_YEARS[0]) // size
            file = File(f"{folder_of(number)}/IMG_{number:07}.jpg".encode(), size_of(number), taken * 10**9, number)
            content = Content(os.urandom(16), *_SHAPES[number % len(_SHAPES)], taken)
            tables.put_record(Record(id := tables.count_up("last_id"), file, content), None, attributes)
            if id in tags:
                tables.set_link(tags[id], id, Link(1, Origin.TAG))

    with index.changing_photos(create=True) as store:
        store.write(lambda tables: tables.set_note("rules", b"/media/archive/pictures", []))
        for start in range(0, size, _CHUNK):
            store.write(partial(add, start=start, blends=_blend(real, alike, min(_CHUNK, size - start), random)))
    return tags
