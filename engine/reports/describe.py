"""One photo at every level: colour shares, dominant colours, keywords and texture classes."""

import io
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour.regions import REGIONS
from pixhound.colour.table import starting_table
from pixhound.descriptors.base import Batch
from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.texture import TextureClasses
from pixhound.descriptors.vocabulary import Vocabulary
from pixhound.folder.handle import IndexFolder
from pixhound.metadata.dates import on_the_wall_clock
from pixhound.metadata.held import Metadata
from pixhound.query.requests import ImageLike
from pixhound.query.words import key
from pixhound.results import Description, PhotoKeyword
from pixhound.schema.fields import BY_FILE_TIME, FIELDS
from pixhound.schema.schema import UNREAD, Schema, new_schema, read_schema
from pixhound.search.examples import Example
from pixhound.search.lexicon import vocabulary_of
from pixhound.search.scorer import BEST_GUESS, LIKELY
from pixhound.sources.access import source_of
from pixhound.sources.keys import canonical, shown
from pixhound.sources.listing import list_files
from pixhound.store.records import Link

_MOST_GUESSES = 10


def describe(folder: IndexFolder, image: ImageLike) -> Description:
    if not folder.exists():
        schema = new_schema(folder.settings)
        return _describe(schema, Example(None, image, schema, []), starting_table(schema.settings.palette), {}, None)
    with folder.store.read() as tables:
        schema = read_schema(tables)
        example = Example(tables, image, schema, [each for each in schema.ordinary if each.table not in schema.stale])
        table, links = tables.keywords(), tables.links_of(example.id) if example.id else {}
        stored = example.record and {
            name: each[0] for name, each in schema.read_fields(tables, [example.record]).items()
        }
    return _describe(schema, example, table, links, stored)


def _read_fields(source: Any) -> dict[str, Any]:
    """Of an image that is not indexed."""
    from pixhound.metadata.containers import read_file
    from pixhound.metadata.sidecars import add_sidecar

    if isinstance(source, bytes | bytearray | memoryview):
        return _fields_in(read_file(io.BytesIO(source), b""))
    if not isinstance(source, str):
        return {}
    folder, name = os.path.split(key := canonical(source))
    file, status = source_of(key).open(key)
    with file:
        metadata = read_file(file, key)
    for sidecar in list_files(folder, [name]).sidecars.get(name, ()):
        with metadata.noting_problems():
            add_sidecar(metadata, os.path.join(folder, sidecar))
    undated = {"taken": on_the_wall_clock(status.st_mtime_ns // 10**9), "dated_by": BY_FILE_TIME}
    return _fields_in(metadata) | ({} if metadata.date else undated)


def _fields_in(metadata: Metadata) -> dict[str, Any]:
    return {field.name: field.read(metadata) for field in FIELDS if field.of_file}


def _describe(
    schema: Schema, example: Example, table: dict[str, list[str]], links: dict[str, Link], fields: dict[str, Any] | None
) -> Description:
    """An indexed photo that lacks a descriptor is described without it, since its file may be out of reach."""
    colour, features = schema[ColourShares], example.features
    if example.record and colour.name in features:
        width, height = example.record.content[1:3]
    else:
        from pixhound.images.decode import load

        image, width, height = load(example.source, colour.sizing)
        features = {each.name: each.extract(Batch([image])) for each in schema.ordinary}
    fields = {
        name: str(np.datetime64(int(value), "s")) if schema.fields[name].type == "time" else value
        for name, value in (fields or _read_fields(example.source)).items()
        if value is not None and value is not UNREAD and schema.fields[name].of_file
    }
    names, shares = colour.palette.names, colour.by_name(features["colour"])[0].astype(float).round(7).tolist()
    dominant = [names[name] for name in colour.dominant(features["colour"])[0]]
    linked = [PhotoKeyword(name, link.weight, link.origin.name.lower()) for name, link in links.items() if link.weight]
    keywords = sorted(linked, key=lambda keyword: -keyword.weight)
    if not vocabulary_of(schema):
        by_colour = [name for name, colours in table.items() if name not in links and set(colours) & set(dominant)]
        keywords += [PhotoKeyword(name, 1.0, "colour") for name in by_colour]
    elif "scene" in features and (vocabulary := schema.current["scene"].vocabulary):
        settled = [name for name, link in links.items() if link.weight or link.rejects]
        keywords += _guesses(vocabulary, features["scene"][0], settled)
    swatches = [
        {colour.palette.swatch(at): round(float(shades[at]), 4) for at in np.argsort(-shades).tolist() if shades[at]}
        for shades in features["colour"][0] / colour.whole
    ]
    return Description(
        id=example.id,
        path=shown(canonical(example.source)) if isinstance(example.source, str) else None,
        width=width,
        height=height,
        taken=None if fields.get("dated_by") == BY_FILE_TIME else fields.get("taken"),
        shares={region: dict(zip(names, each, strict=True)) for region, each in zip(REGIONS, shares, strict=True)},
        dominant=dict(zip(REGIONS, dominant, strict=True)),
        swatches=dict(zip(REGIONS, swatches, strict=True)),
        keywords=keywords,
        texture=features["texture"][0].tolist() if schema[TextureClasses].model and "texture" in features else [],
        rejected=[name for name, link in links.items() if link.rejects],
        metadata=fields,
    )


def _guesses(vocabulary: Vocabulary, vector: NDArray[Any], settled: list[str]) -> list[PhotoKeyword]:
    """The concrete words for which a search would call a photo likely, less those that the user has `settled`."""
    linked, chances = set(map(key, settled)), vocabulary.concrete_probabilities(vector)
    return [
        PhotoKeyword(vocabulary.concrete[word], round(float(chances[word]), 3), "guess")
        for word in np.argsort(-chances)[:_MOST_GUESSES]
        if chances[word] * BEST_GUESS >= LIKELY and key(vocabulary.concrete[word]) not in linked
    ]
