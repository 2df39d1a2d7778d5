"""Groups of copies, best first, made only of files that are really there."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

from pixhound.cores import usable_cores
from pixhound.duplicates.candidates import has_detail, similar_pairs
from pixhound.duplicates.compare import likeness
from pixhound.duplicates.contents import Contents, look_at, members, quality
from pixhound.results import Duplicate
from pixhound.search.selection import Selection
from pixhound.segments.schema import Schema
from pixhound.store.environment import Store


def all_groups(store: Store, schema: Schema, selections: list[Selection], threshold: float) -> list[list[Duplicate]]:
    ids = np.concatenate([np.empty(0, np.uint32), *(selection.segment.ids[selection.rows] for selection in selections)])
    contents = Contents(store, schema, ids)
    neighbours: dict[int, list[int]] = {number: [] for number in contents.further_ids}
    if threshold < 1:
        detailed = np.flatnonzero(has_detail(contents.outlines))
        for first, second in detailed[similar_pairs(contents.outlines[detailed])].tolist():
            neighbours.setdefault(first, []).append(second)
            neighbours.setdefault(second, []).append(first)
    with ThreadPoolExecutor(usable_cores()) as pool:
        found = pool.map(lambda numbers: _split(contents, numbers, neighbours, threshold), _connected(neighbours))
        return sorted((group for groups in found for group in groups), key=lambda group: group[0].id)


def _connected(neighbours: dict[int, list[int]]) -> list[list[int]]:
    unvisited, components = set(neighbours), []
    while unvisited:
        component = [unvisited.pop()]
        for number in component:
            reached = unvisited.intersection(neighbours[number])
            unvisited -= reached
            component += reached
        components.append(component)
    return components


def _split(
    contents: Contents, numbers: list[int], neighbours: dict[int, list[int]], threshold: float
) -> list[list[Duplicate]]:
    """Every member is compared with its group's best copy itself, so groups cannot chain."""
    seen: set[tuple[int, int]] = set()
    free = {number: copies for number in sorted(numbers) if (copies := contents.copies(number, seen))}
    look, groups = lru_cache(maxsize=4096)(look_at), []
    for best in sorted(free, key=lambda number: quality(free[number][0])):
        if best not in free:
            continue
        path, group = free[best][0].file.path, members(free.pop(best), 1.0, exact=True)
        queue, tried, near = deque(neighbours[best]), {best}, []
        while queue:
            if (other := queue.popleft()) in tried or other not in free:
                continue
            tried.add(other)
            ours, theirs = look(path), look(free[other][0].file.path)
            if ours and theirs and (score := likeness(ours, theirs)) >= threshold:
                near.append((free.pop(other), score))
                queue += neighbours[other]
        for copies, score in sorted(near, key=lambda item: quality(item[0][0])):
            group += members(copies, score, exact=False)
        if len(group) > 1:
            groups.append(group)
    return groups
