"""`duplicates`, from its arguments to its groups."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.cores import usable_cores
from pixhound.descriptors.base import Batch
from pixhound.descriptors.outline import SIDE, Outline
from pixhound.duplicates import candidates
from pixhound.duplicates.disk import Disk, Identity, identity_of
from pixhound.duplicates.groups import IDENTICAL, Member, split
from pixhound.duplicates.versions import MOST_PIXELS, Comparer, Version
from pixhound.errors import StoreError
from pixhound.folder.handle import IndexFolder
from pixhound.images.decode import inside, load
from pixhound.keywords.links import has_user_work
from pixhound.query.requests import DuplicatesRequest
from pixhound.results import Duplicate, Groups
from pixhound.schema.schema import Schema
from pixhound.search.conditions import select
from pixhound.search.examples import Example
from pixhound.search.selection import Selection
from pixhound.sources.access import digest_of, open_file
from pixhound.sources.keys import local_path
from pixhound.store.environment import Store
from pixhound.store.records import Record
from pixhound.store.tables import Tables

_CHUNK = 4096
_MOST_THREADS = 8  # each holds a few pictures at full size


def find_copies(folder: IndexFolder, request: DuplicatesRequest) -> Groups:
    with folder.snapshots.current() as (snapshot, tables):
        selected = select(request.condition, snapshot, tables)
        example = None if request.of is None else Example(tables, request.of, snapshot.schema, [])
    finder = _Finder(folder.store, snapshot.schema, selected.selections, request.threshold)
    found = finder.all_groups() if example is None else finder.copies_of(example)
    if example is None or not found:
        finder.survey()
    found = _name_heirs(folder, [[_still_true(member) for member in group] for group in found])
    groups = Groups([_as_results(group, example is None) for group in found])
    groups.notes = (*selected.notes, *snapshot.notes_on_lacking({*selected.fields, "outline"}), *finder.disk.notes())
    return groups


class _Contents:
    """The distinct contents among some photos, by number, each with its outline and the ids that share it."""

    def __init__(self, store: Store, schema: Schema, ids: NDArray[np.uint32]) -> None:
        outline, self.numbers = schema[Outline], dict[bytes, int]()
        self.first_ids: list[int] = []
        self.further_ids: dict[int, list[int]] = defaultdict(list)
        outlines = np.zeros((len(ids), SIDE, SIDE), np.uint8)
        for start in range(0, len(ids), _CHUNK):
            with store.read() as tables:
                records = tables.records(ids[start : start + _CHUNK].tolist())
                numbers = {record.id: self._number(record) for record in records if not record.retired}
                stored = schema.read(tables, outline, numbers)
            outlines[[numbers[id] for id in stored]] = outline.spec.decode(list(stored.values()))
        self.outlines = outlines[: len(self.numbers)]

    def _number(self, record: Record) -> int:
        number = self.numbers.setdefault(record.content.digest, len(self.numbers))
        (self.first_ids if number == len(self.first_ids) else self.further_ids[number]).append(record.id)
        return number


class _Finder:
    def __init__(self, store: Store, schema: Schema, selections: list[Selection], threshold: float) -> None:
        self._store, self._schema, self._selections, self._threshold = store, schema, selections, threshold
        self.disk = Disk()

    def _ids(self) -> NDArray[np.uint32]:
        return np.concatenate([np.empty(0, np.uint32), *(each.segment.ids[each.rows] for each in self._selections)])

    def _records(self, ids: list[int]) -> Iterator[Record]:
        for start in range(0, len(ids), _CHUNK):
            with self._store.read() as tables:
                records = list(tables.records(ids[start : start + _CHUNK]))
            yield from records

    def survey(self) -> None:
        self.disk.survey(self._records(self._ids().tolist()))

    def _versions(self, contents: _Contents, numbers: list[int], own: Identity | None = None) -> dict[int, Version]:
        """Those of the contents that some file still holds."""
        ids = {number: [contents.first_ids[number], *contents.further_ids.get(number, ())] for number in numbers}
        copies = {number: self.disk.copies(list(self._records(ids[number])), own) for number in numbers}
        return {number: Version(found) for number, found in copies.items() if found}

    def all_groups(self) -> list[list[Member]]:
        contents = _Contents(self._store, self._schema, self._ids())
        near: dict[int, list[int]] = {number: [] for number in contents.further_ids}
        if self._threshold < 1:
            detailed = np.flatnonzero(candidates.has_detail(contents.outlines))
            for first, second in detailed[candidates.similar_pairs(contents.outlines[detailed])].tolist():
                near.setdefault(first, []).append(second)
                near.setdefault(second, []).append(first)

        def groups_among(numbers: list[int]) -> list[list[Member]]:
            versions, comparer = self._versions(contents, numbers), Comparer(self.disk, self._threshold)
            neighbours = {versions[n]: [versions[other] for other in near[n] if other in versions] for n in versions}
            if len(versions) > candidates.NEIGHBOURS and (seen := list(filter(comparer.can_see, neighbours))):
                nearest = candidates.nearest_close_ups(np.array([version.close_up.greys[-1] for version in seen]))
                for version, positions in zip(seen, nearest.tolist(), strict=True):
                    for other in (seen[position] for position in positions):
                        neighbours[version].append(other)
                        neighbours[other].append(version)
            return [group for group in split(neighbours, comparer) if len(group) > 1]

        with ThreadPoolExecutor(min(_MOST_THREADS, usable_cores())) as pool:
            found = [group for groups in pool.map(groups_among, _connected(near)) for group in groups]
        return sorted(found, key=lambda group: group[0].copy.record.id)

    def copies_of(self, example: Example) -> list[list[Member]]:
        """One group, without the image's own file. Spares are decided among indexed files alone, where tags can go."""
        given, comparer = _given(example.source), Comparer(self.disk, self._threshold)
        digest = digest_of(io.BytesIO(given.read()))
        descriptor = self._schema[Outline]
        outline = descriptor.extract(Batch([load(given.read(), descriptor.sizing).image]))
        with self._store.read() as tables:
            same = np.sort(np.array(tables.copies(digest, False, most=1 << 30), np.uint32))
        contents = _Contents(self._store, self._schema, candidates.near_outline(self._selections, outline, same))
        identical, numbers = contents.numbers.get(digest), set[int]()
        if self._threshold < 1 and candidates.has_detail(outline)[0]:
            numbers = candidates.agreeing_with(outline, contents.outlines)
        own = identity_of(os.fsencode(example.source)) if isinstance(example.source, str) else None
        versions = self._versions(contents, sorted(numbers if identical is None else numbers | {identical}), own)
        comparisons = {
            version: match
            for number, version in versions.items()
            if (match := IDENTICAL if number == identical else comparer.compare(given, version))
        }
        groups = split({version: list(comparisons) for version in comparisons}, comparer)
        members = [member for group in groups for member in group if member.copy.identity != own]
        return [[member._replace(comparison=comparisons[member.version]) for member in members]] if members else []


def _given(source: Any) -> Version:
    """An example as a version. Pixels that come from no file are taken for a lossless one."""
    if isinstance(source, str):
        load(source, inside(16))  # says what is wrong with it, if anything is
        with open_file(os.fsencode(source))[0] as file:
            return Version([], file.read(), os.fsencode(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return Version([], bytes(source))
    load(source, inside(MOST_PIXELS)).image.save(buffer := io.BytesIO(), "PNG", compress_level=0)
    return Version([], buffer.getvalue())


def _connected(neighbours: dict[int, list[int]]) -> list[list[int]]:
    unvisited, components = set(neighbours), []
    while unvisited:
        component = [unvisited.pop()]
        for number in component:
            reached = unvisited.intersection(neighbours[number])
            unvisited -= reached
            component += reached
        components.append(sorted(component))
    return components


def _still_true(member: Member) -> Member:
    """A long search gives files time to change."""
    both = (member.copy, member.holder) if member.holder else ()
    unchanged = all(identity_of(copy.record.file.path) == copy.identity for copy in both)
    return member if unchanged else member._replace(holder=None)


def _name_heirs(folder: IndexFolder, groups: list[list[Member]]) -> list[list[Member]]:
    """Note which photo gets each spare's tags once it goes. If that cannot be noted, a tagged copy is not spare."""
    heirs = {member.copy.record.id: member.holder.record.id for group in groups for member in group if member.holder}

    def write(tables: Tables) -> None:
        for id, heir in heirs.items():
            tables.set_entry("heirs", id, heir)

    with folder.store.read() as tables:
        heirs = {id: heir for id, heir in heirs.items() if tables.entry("heirs", id) != heir}
        tagged = {id for id in heirs if has_user_work(tables, id)}
    try:
        if heirs:
            folder.writable().write(write)
    except StoreError:
        return [[each._replace(holder=None) if each.copy.record.id in tagged else each for each in g] for g in groups]
    return groups


def _as_results(group: list[Member], whole: bool) -> list[Duplicate]:
    """`whole` is false for the copies of one image, which are compared with that image."""
    return [
        Duplicate(
            id=(record := member.copy.record).id,
            path=local_path(record.file.path),
            key=os.fsdecode(record.file.path),
            width=record.content.width,
            height=record.content.height,
            size=record.file.size,
            score=member.comparison.score,
            exact=len(member.version.copies) > 1 if whole else member.comparison is IDENTICAL,
            relation=member.comparison.relation,
            spare=member.holder is not None,
            spare_of=member.holder.record.id if member.holder else None,
        )
        for member in group
    ]
