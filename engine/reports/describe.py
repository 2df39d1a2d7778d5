"""One photo at every level: colour shares, dominant colours, keywords and texture classes."""

from datetime import datetime, timedelta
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
from pixhound.query.requests import ImageLike
from pixhound.query.words import key
from pixhound.results import Description, PhotoKeyword
from pixhound.schema.schema import Schema, new_schema, read_schema
from pixhound.search.examples import Example
from pixhound.search.lexicon import vocabulary_of
from pixhound.search.scorer import BEST_GUESS, LIKELY
from pixhound.sources.keys import canonical, shown
from pixhound.store.records import Link

_MOST_GUESSES = 10


def describe(folder: IndexFolder, image: ImageLike) -> Description:
    if not folder.exists():
        schema = new_schema(folder.settings)
        return _describe(schema, Example(None, image, schema, []), starting_table(schema.settings.palette), {})
    with folder.store.read() as tables:
        schema = read_schema(tables)
        example = Example(tables, image, schema, [each for each in schema.ordinary if each.table not in schema.stale])
        table, links = tables.keywords(), tables.links_of(example.id) if example.id else {}
    return _describe(schema, example, table, links)


def _describe(schema: Schema, example: Example, table: dict[str, list[str]], links: dict[str, Link]) -> Description:
    """An indexed photo that lacks a descriptor is described without it, since its file may be out of reach."""
    colour, features = schema[ColourShares], example.features
    if example.record and colour.name in features:
        width, height, taken = example.record.content[1:4]
    else:
        from pixhound.images.decode import load

        image, width, height, taken, *_ = load(example.source, colour.sizing)
        features = {each.name: each.extract(Batch([image])) for each in schema.ordinary}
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
        taken=None if taken is None else (datetime(1970, 1, 1) + timedelta(seconds=taken)).isoformat(),
        shares={region: dict(zip(names, each, strict=True)) for region, each in zip(REGIONS, shares, strict=True)},
        dominant=dict(zip(REGIONS, dominant, strict=True)),
        swatches=dict(zip(REGIONS, swatches, strict=True)),
        keywords=keywords,
        texture=features["texture"][0].tolist() if schema[TextureClasses].model and "texture" in features else [],
        rejected=[name for name, link in links.items() if link.rejects],
    )


def _guesses(vocabulary: Vocabulary, vector: NDArray[Any], settled: list[str]) -> list[PhotoKeyword]:
    """The concrete words for which a search would call a photo likely, less those that the user has `settled`."""
    linked, chances = set(map(key, settled)), vocabulary.concrete_probabilities(vector)
    return [
        PhotoKeyword(vocabulary.concrete[word], round(float(chances[word]), 3), "guess")
        for word in np.argsort(-chances)[:_MOST_GUESSES]
        if chances[word] * BEST_GUESS >= LIKELY and key(vocabulary.concrete[word]) not in linked
    ]
