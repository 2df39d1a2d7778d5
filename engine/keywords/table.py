"""The colour table: which keywords each dominant colour suggests. The first paper calls it its WordNet."""

import numpy as np

from pixhound.colour.palette import PALETTES, Palette
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.search.links import find_links
from pixhound.segments.snapshot import Snapshot
from pixhound.store.tables import Tables

# `learn` links a colour that dominates this part of a tag's regions, and this many times its part of the others'.
_COMMON, _FAR_MORE_OFTEN, _LEAST_PHOTOS = 0.2, 2.0, 2


def colour_name(text: str, palette: Palette) -> str:
    if (name := words.key(words.fold(text))) not in palette.names:
        raise UsageError(f"unknown colour {text!r}: this index has {', '.join(palette.names)}")
    return name


def link_colours(tables: Tables, pairs: list[tuple[str, str]], linked: bool = True) -> None:
    """Add or delete (keyword, colour) pairs."""
    table = tables.keywords()
    for keyword, colour in pairs:
        colours = [other for other in table.get(keyword, []) if other != colour]
        if linked != (colour in table.get(keyword, [])):
            table[keyword] = [*colours, colour] if linked else colours
            tables.set_keyword(keyword, table[keyword])


def delete_keyword(tables: Tables, keyword: str) -> None:
    """Tags and rejections are the user's own work, and stay. A word with no colours and no tags is forgotten whole."""
    links = tables.links(keyword)
    if links["weight"].any() or (len(links) and tables.keywords().get(keyword)):
        tables.set_keyword(keyword, [])
        return
    for id in links["id"].tolist():
        tables.set_link(keyword, id, None)
    tables.set_keyword(keyword, None)


def learn_colours(snapshot: Snapshot, tables: Tables) -> list[tuple[str, str]]:
    """The pairs that the tagged photos suggest and the table lacks."""
    names = PALETTES[snapshot.settings.palette].names
    overall = np.zeros(len(names))
    for segment, alive in snapshot.catalogue.alive.items():
        dominant = segment.arrays["dominant"]
        overall += np.bincount((dominant if alive is None else dominant[:, alive]).ravel(), minlength=len(names))
    pairs = []
    for keyword, colours in tables.keywords().items():
        own, photos = np.zeros(len(names)), 0
        for segment, links in find_links(snapshot, tables, (keyword,)).items():
            own += np.bincount(segment.arrays["dominant"][:, links.best_first].ravel(), minlength=len(names))
            photos += len(links.best_first)
        if photos >= _LEAST_PHOTOS and (others := overall - own).any():
            telling = own / own.sum() >= np.maximum(_COMMON, _FAR_MORE_OFTEN * others / others.sum())
            pairs += [(keyword, names[name]) for name in np.flatnonzero(telling) if names[name] not in colours]
    return pairs
