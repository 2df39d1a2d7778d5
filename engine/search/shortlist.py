"""In a very large segment, the few thousand photos worth scoring for a query of several parts."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.search.parts import Lead, Part
from pixhound.search.selection import Selection
from pixhound.segments.segment import Segment

_NEAREST = 1200
_MOST_FAVOURITES = 6000
_WELL_COLOURED = 0.15  # of the photos
_PROMISING = 3000
_BLOCK = 1 << 17


def shortlist(parts: list[Part], selection: Selection) -> NDArray[np.intp] | None:
    """Ascending rows, the same for any limit. None if no vector leads the way, so that all must be scanned."""
    if not (leads := _merged_leads(parts)):
        return None
    segment = selection.segment
    found = [selection.among(part.favourites(segment))[:_MOST_FAVOURITES] for part in parts]
    if (fit := _colour_fit(parts, selection)) is None:
        found += [selection.nearest(lead, _NEAREST, False) for lead in leads]
    else:
        found += [selection.nearest(lead._replace(effort=lead.effort**0.5), _NEAREST // 4, False) for lead in leads]
        found.append(_promising(parts, segment, leads[0].descriptor, fit))
    rows = np.sort(np.concatenate(found))
    return np.asarray(rows[np.diff(rows, prepend=-1) > 0])


def _promising(parts: list[Part], segment: Segment, descriptor: str, fit: NDArray[Any]) -> NDArray[np.intp]:
    """With colours, winners can lie anywhere. Estimate each photo by its own colours and its cell's middle photo."""
    middles, likeness = segment.arrays[f"{descriptor}.middles"], np.float32(1)
    for part in parts:
        if part.reads_vectors:
            likeness *= part.score(segment, middles) / (part.colour_fit(segment, middles) if part.has_colour else 1)
    rows = np.flatnonzero(fit > _exceeded_by(fit, _WELL_COLOURED * len(fit)))
    estimates = fit[rows] * likeness.take(segment.arrays[f"{descriptor}.cells"][rows])
    return np.asarray(rows[estimates > _exceeded_by(estimates, _PROMISING)])


def _exceeded_by(values: NDArray[Any], count: float) -> Any:
    """A value that about `count` exceed, judged from a sample. Ties there must not shut out the best."""
    step = 1 + len(values) // 4096
    sample = np.sort(values[::step])
    if (position := len(sample) - int(count / step) - 1) < 0:
        return -1
    return sample[position] if sample[position] < sample[-1] else np.nextafter(sample[-1], 0)


def _merged_leads(parts: list[Part]) -> list[Lead]:
    """Every part must fit, so the best photos lie between the parts' leads, not around any one of them."""
    by_descriptor: dict[str, list[Lead]] = {}
    for part in parts:
        for lead in part.leads[:1]:
            by_descriptor.setdefault(lead.descriptor, []).append(lead)
    merged = [lead for part in parts for lead in part.leads[1:]]
    for descriptor, leads in by_descriptor.items():
        points = np.array([lead.point for lead in leads], np.float32)
        middle = points.mean(axis=0)
        middle *= np.linalg.norm(points[0]) / (np.linalg.norm(middle) + 1e-9)
        point = middle if descriptor == "neural" or len(leads) == 1 else middle.round().clip(-127, 127)
        merged.append(
            leads[0] if len(leads) == 1 else Lead(descriptor, point, 1.5 * max(4, *(lead.effort for lead in leads)))
        )
    return merged


def _colour_fit(parts: list[Part], selection: Selection) -> NDArray[Any] | None:
    """The product of the factors that need no vector, for every allowed row."""
    segment, coloured = selection.segment, [part for part in parts if part.has_colour]
    if not coloured:
        return None
    fit = np.empty(len(segment), np.float32)
    for start in range(0, len(segment), _BLOCK):
        block = slice(start, min(start + _BLOCK, len(segment)))
        fit[block] = reduce(np.multiply, (part.colour_fit(segment, block) for part in coloured))
    return fit if selection.mask is None else fit * selection.mask
