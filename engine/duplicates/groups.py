"""Sorts look-alike versions into groups, each with its original first, and decides which files are spare.

First each version that another holds in full is set beside that one. Then the rest, which are all kept, are grouped.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pixhound.duplicates.disk import Copy
from pixhound.duplicates.versions import Comparer, Comparison, Version

Neighbours = Mapping[Version, list[Version]]

IDENTICAL = Comparison(1.0, "identical", False, True)


class Member(NamedTuple):
    copy: Copy
    version: Version
    comparison: Comparison  # with the version that holds it, or else with the group's first
    holder: Copy | None  # a file that is not spare, and holds all that this one does


def split(neighbours: Neighbours, comparer: Comparer) -> Iterator[list[Member]]:
    """Every version, in its group. Each kept one is compared with the group's first itself, so groups cannot chain."""
    held_by = _plain_copies(neighbours, comparer)
    keeper = {version: kept for kept, held in held_by.items() for version in (kept, *held)}
    near = {kept: [keeper[n] for each in (kept, *held) for n in neighbours[each]] for kept, held in held_by.items()}
    free = dict.fromkeys(sorted(held_by, key=_rank))
    while free:
        first, led = next(iter(free)), set()
        matches = _matches(first, near[first], near, free, comparer)
        while better := [version for version, match in matches.items() if match.comes_first and version not in led]:
            led.add(first)
            first, earlier = better[0], [first, *matches]
            matches = _matches(first, earlier + near[first], near, free, comparer)
        members: list[Member] = []
        for kept, comparison in {first: IDENTICAL, **matches}.items():
            del free[kept]
            members += _members({kept: comparison, **held_by[kept]})
        yield [members[0]._replace(comparison=IDENTICAL._replace(relation="original")), *members[1:]]


def _rank(version: Version) -> tuple[int, ...]:
    return version.likely_rank


def _plain_copies(neighbours: Neighbours, comparer: Comparer) -> dict[Version, dict[Version, Comparison]]:
    """The versions that no other holds, each with those that it holds."""
    held_by: dict[Version, dict[Version, Comparison]] = {}
    keeper: dict[Version, Version] = {}

    def holding(kept: Version, other: Version) -> Comparison | None:
        match = comparer.compare(kept, other) if comparer.could_be_plain_copy(kept, other) else None
        return match if match and match.is_held and not match.comes_first else None

    def take(kept: Version, other: Version) -> bool:
        if match := holding(kept, other):
            held_by[kept][other], keeper[other] = match, kept
        return match is not None

    for version in sorted(neighbours, key=_rank):
        rivals = sorted({keeper[other] for other in neighbours[version] if other in keeper}, key=_rank)
        if holders := [rival for rival in rivals if holding(rival, version)]:
            take(comparer.likeliest_source(holders, version), version)
            continue
        held_by[version], keeper[version] = {}, version
        for rival in rivals:
            if take(version, rival):
                for orphan in held_by.pop(rival):
                    if not take(version, orphan):
                        held_by[orphan], keeper[orphan] = {}, orphan
    return held_by


def _matches(
    first: Version, start: list[Version], neighbours: Neighbours, free: Mapping[Version, None], comparer: Comparer
) -> dict[Version, Comparison]:
    """The free versions of one picture, sought among some and then among the neighbours of those that match."""
    waiting, tried, matches = deque(start), {first}, {}
    while waiting:
        if (other := waiting.popleft()) in free and other not in tried:
            tried.add(other)
            if match := comparer.compare(first, other):
                matches[other] = match
                waiting += neighbours[other]
    return {version: matches[version] for version in sorted(matches, key=_rank)}


def _members(family: dict[Version, Comparison]) -> Iterator[Member]:
    """The files of a kept version, then of those that it holds. A file with a sidecar of its own is kept too."""
    kept: list[Member] = []
    for version, comparison in family.items():
        for copy in version.copies:
            holders = (each.copy for each in kept if each.version in (version, kept[0].version))
            holder = next((each for each in holders if copy.companions <= each.companions), None)
            yield (member := Member(copy, version, comparison, holder))
            kept += [member] * (holder is None)
