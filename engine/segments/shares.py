"""A segment's colour columns, (regions, shades, rows).

A shade's column holds the running total of its colour name's shades up to itself, so that a whole name, which is what
most queries ask for, is one column in each region.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.colour.palette import Palette, WeightedShades
from pixhound.colour.regions import Place, weights
from pixhound.vectors.index import Rows

# For each weight and region, the columns to add (1) and subtract (-1). The first is always added.
Blend = dict[float, dict[int, list[tuple[int, int]]]]


def _continues_name(palette: Palette, shade: int) -> bool:
    return 0 < shade < len(palette.shades) and palette.shades[shade].name == palette.shades[shade - 1].name


def accumulate(columns: NDArray[Any], palette: Palette) -> None:
    """Turn each shade's own share into its running total, in place."""
    for shade in range(len(palette.shades)):
        if _continues_name(palette, shade):
            columns[:, shade] += columns[:, shade - 1]


@lru_cache(maxsize=1024)
def blend(palette: Palette, shades: WeightedShades, place: Place) -> Blend:
    """How to read the share of a place that the weighted shades cover."""
    grouped: Blend = {}
    for weight in dict.fromkeys(weight for _, weight in shades):
        wanted = {shade for shade, own in shades if own == weight}
        signs = [
            (shade, (shade in wanted) - (shade + 1 in wanted and _continues_name(palette, shade + 1)))
            for shade in range(max(wanted), -1, -1)
        ]
        for region, part in weights(place).items():
            grouped.setdefault(part * weight, {}).setdefault(region, []).extend(each for each in signs if each[1])
    return grouped


def share(columns: NDArray[Any], of: Blend, rows: Rows) -> NDArray[np.float32]:
    """In 0..1. A region's bytes sum to 255, so they can wrap round on the way but not in the end."""
    in_bytes = columns.dtype == np.uint8
    total: Any = None
    for weight, regions in of.items():
        subtotal: Any = None
        for region, ((first, _), *others) in regions.items():
            added = columns[region, first][rows]
            for shade, sign in others:
                added = added + columns[region, shade][rows] if sign > 0 else added - columns[region, shade][rows]
            subtotal = added if subtotal is None else np.add(subtotal, added, dtype=np.uint16 if in_bytes else None)
        part = subtotal.astype(np.float32)
        part *= weight / 255 if in_bytes else weight
        total = part if total is None else np.add(total, part, out=total)
    return total  # type: ignore[no-any-return]
