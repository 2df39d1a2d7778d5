"""One photo at every level: colour shares, dominant colours, keywords and texture classes."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour_words import starting_table
from pixhound.descriptors.vocabulary import shipped_vocabulary
from pixhound.folder import IndexFolder
from pixhound.paths import as_path, canonical
from pixhound.query.words import key
from pixhound.records import Link
from pixhound.regions import REGIONS
from pixhound.results import Description, PhotoKeyword
from pixhound.search.examples import Example, ImageLike, require_shipped_scene_model
from pixhound.segments.schema import Schema, new_schema, read_schema

_LIKELY = 0.5


def describe(folder: IndexFolder, image: ImageLike) -> Description:
    if not folder.exists():
        return _describe(new_schema(folder.settings), Example(None, image), starting_table(folder.settings.palette), {})
    with folder.store.read() as tables:
        schema, example, table = read_schema(tables), Example(tables, image), tables.keywords()
        links = tables.links_of(example.id) if example.id else {}
    return _describe(schema, example, table, links)


def _describe(schema: Schema, example: Example, table: dict[str, list[str]], links: dict[str, Link]) -> Description:
    descriptors, colour = schema.descriptors, schema.descriptors.colour
    if example.record:
        features, (width, height, taken) = example.features(descriptors), example.record.content[1:4]
    else:
        from pixhound.images.decode import load

        picture = load(example.source, descriptors.sizing)
        features, (width, height, taken) = descriptors.extract([picture.image]), picture[1:4]
    names, shades = colour.palette.names, features["colour"][0] / colour.whole
    dominant = [names[name] for name in colour.dominant(features["colour"])[0]]
    keywords = [
        PhotoKeyword(name, link.weight, link.origin.name.lower()) for name, link in links.items() if link.weight
    ]
    keywords.sort(key=lambda keyword: -keyword.weight)
    if descriptors.settings.learned:
        require_shipped_scene_model(schema)
        keywords += _guesses(
            features["scene"][0], [name for name, link in links.items() if link.weight or link.rejects]
        )
    else:
        by_colour = [name for name, colours in table.items() if name not in links and set(colours) & set(dominant)]
        keywords += [PhotoKeyword(name, 1.0, "colour") for name in by_colour]
    return Description(
        example.id,
        as_path(canonical(example.source)) if isinstance(example.source, str) else None,
        width,
        height,
        None if taken is None else (datetime(1970, 1, 1) + timedelta(seconds=taken)).isoformat(),
        {
            region: dict(zip(names, shares.tolist(), strict=True))
            for region, shares in zip(
                REGIONS, colour.by_name(features["colour"])[0].astype(float).round(7), strict=True
            )
        },
        dict(zip(REGIONS, dominant, strict=True)),
        {
            region: {colour.palette.swatch(at): round(float(row[at]), 4) for at in np.argsort(-row).tolist() if row[at]}
            for region, row in zip(REGIONS, shades, strict=True)
        },
        keywords,
        features["texture"][0].tolist() if descriptors.texture.codebook else [],
        [name for name, link in links.items() if link.rejects],
    )


def _guesses(vector: NDArray[Any], settled: list[str]) -> list[PhotoKeyword]:
    """The built-in words that are likely for a scene vector, less those that the user has `settled`."""
    vocabulary, linked = shipped_vocabulary(), set(map(key, settled))
    chances = vocabulary.probability(slice(None), ((vocabulary.points - vector.astype(np.float32)) ** 2).sum(axis=1))
    return [
        PhotoKeyword(vocabulary.names[word][0], round(float(chances[word]), 3), "guess")
        for word in np.argsort(-chances)
        if chances[word] >= _LIKELY and linked.isdisjoint(map(key, vocabulary.names[word]))
    ]
