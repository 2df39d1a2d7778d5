"""All live photos at one moment: the segment files, and a small tail of later changes built in memory."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.common.cores import usable_cores
from pixhound.schema.schema import read_schema
from pixhound.segments.build import Builder
from pixhound.segments.segment import Segment
from pixhound.store.arrays import map_arrays, sweep, write_arrays
from pixhound.store.environment import Store
from pixhound.store.faults import reporting
from pixhound.store.tables import Tables

# Changes wait in the tail until there are this many, since every new process builds the tail again.
_LONGEST_TAIL = 200
# A segment is merged with the newer ones if it is this small, or if they have grown to this part of it.
_SMALL_SEGMENT = 20_000
_MERGE_AT, _NEARLY_FULL = 0.2, 0.95
_LARGEST_SEGMENT = 1_300_000  # building one takes about 1.3 kB of memory for each photo


class LostSegmentError(Exception):
    """A listed file is missing, damaged or built for another schema; or it has just been merged away."""


class Catalogue:
    def __init__(self, store: Store, tables: Tables, earlier: "Catalogue | None" = None, files: bool = True) -> None:
        """With `files` false, everything is built in memory."""
        self.generation = tables.blob("generation")
        self.schema = read_schema(tables)
        self._by_file: dict[str, Segment] = {}
        reusable = earlier._by_file if earlier and earlier.schema.signature == self.schema.signature else {}
        for entry in tables.get("segments", []) if files else []:
            segment = reusable.get(entry["file"])
            if segment is None:
                if (arrays := map_arrays(store.folder, entry, self.schema.signature)) is None:
                    raise LostSegmentError
                segment = Segment(arrays, self.schema)
            self._by_file[entry["file"]] = segment
        segments = list(self._by_file.values())
        changed = tables.ids_in("pending") if segments else None
        gone = [segment.arrays["gone"] for segment in segments] + ([] if changed is None else [changed])
        if changed is None or len(changed):
            segments.append(Segment(dict(Builder(tables, self.schema, changed).arrays(threads=1)), self.schema))
        # Each segment that has rows, with the mask of its live ones unless all are.
        self.alive = {segment: _alive(segment, gone[at + 1 :]) for at, segment in enumerate(segments) if len(segment)}


def _alive(segment: Segment, gone: list[NDArray[np.uint32]]) -> NDArray[np.bool_] | None:
    dead = segment.rows_of(np.concatenate(gone))[0] if gone else ()
    if not len(dead):
        return None
    alive = np.ones(len(segment), bool)
    alive[dead] = False
    return alive


def forget_segments(tables: Tables) -> None:
    """For a change that outdates every row. Until the segments are written again, readers use the records."""
    tables.set("segments", [])
    tables.photos_changed = True


def damaged_files(store: Store, tables: Tables) -> bool:
    signature = read_schema(tables).signature
    return any(map_arrays(store.folder, entry, signature, verify=True) is None for entry in tables.get("segments", []))


def write_segments(store: Store, merge: bool = True, verify: bool = False) -> None:
    """Move a long tail into a segment file, and replace damaged files. Needs the indexer lock."""
    with reporting(store.folder):
        with store.read() as tables:
            entries, schema = tables.get("segments", []), read_schema(tables)
            sweep(store.folder, entries)
            mapped = [
                arrays for entry in entries if (arrays := map_arrays(store.folder, entry, schema.signature, verify))
            ]
            damaged = len(mapped) < len(entries)
            changed = tables.ids_in("pending")
            keep = 0 if damaged else _how_many_stay([len(arrays["ids"]) for arrays in mapped], len(changed), merge)
            if keep is None or not (entries or tables.size("files")):
                return
            merged = [arrays[name] for arrays in mapped[keep:] for name in ("ids", "gone")]
            ids = np.unique(np.concatenate([changed, *merged]))
            ids = ids if keep else tables.live_ids()
        newest = max((arrays["ids"].max(initial=0) for arrays in mapped[:keep]), default=0)
        gone, entries = ids[ids <= newest], entries[:keep]
        for own in np.array_split(ids, 1 + len(ids) // (_LARGEST_SEGMENT + 1)):
            with store.read() as tables:
                builder = Builder(tables, schema, own)
            built = chain([("gone", gone)], builder.arrays(usable_cores()))
            entries, gone = [*entries, write_arrays(store.folder, built, schema.signature)], gone[:0]
        store.write(lambda tables: _publish(tables, entries))
        sweep(store.folder, entries)


def _how_many_stay(sizes: list[int], changes: int, merge: bool) -> int | None:
    """How many of the oldest segments stay as they are; None if nothing needs writing.

    Without `merge`, they are merged only once they nearly fill the largest segment.
    """
    keep, merged = len(sizes), changes
    for start in reversed(range(len(sizes))):
        newer = changes + sum(sizes[start + 1 :])
        worth_it = newer >= _MERGE_AT * sizes[start] or (sizes[start] < _SMALL_SEGMENT and newer >= _LONGEST_TAIL)
        if newer and worth_it and sizes[start] + newer <= _LARGEST_SEGMENT:
            keep, merged = start, sizes[start] + newer
    if not merge and merged < _NEARLY_FULL * _LARGEST_SEGMENT:
        keep, merged = len(sizes), changes
    return keep if not sizes or keep == 0 or merged >= _LONGEST_TAIL else None


def _publish(tables: Tables, entries: list[dict[str, Any]]) -> None:
    tables.set("segments", entries)
    tables.clear("pending")
    tables.photos_changed = True
