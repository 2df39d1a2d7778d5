"""Brings a store of format 1 up to date. It reads no photo, and writes a new file that replaces the old one whole.

Everything that is known of format 1 is in this module.
"""

import fcntl
import json
import logging
import os
import shutil
import struct
import tempfile
import weakref
from itertools import islice
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from xxhash import xxh3_64_hexdigest

from pixhound.common.text import printable
from pixhound.errors import StoreError
from pixhound.sources.keys import lineage, within
from pixhound.store.codec import UNDATED, FeatureSpec
from pixhound.store.faults import damaged, reporting
from pixhound.store.files import LOCKS, new_store, put_in_place
from pixhound.store.lock import files_lock
from pixhound.store.records import FROM_FILE, REMOVED, Attributes, Content, File, Record, State
from pixhound.store.tables import Tables
from pixhound.store.transaction import DATA, MOST_TABLES, TABLES

_UNCHANGED_TABLES = ("keywords", "links", "photo_keywords", "rules", "folders", "failures")
# The segments are of another layout. Listing them makes the first reader write new ones.
_UNCHANGED_VALUES = ("settings", "last_id", "generation", "segments", "offline")
# digest, size, modified, stamp, width, height, taken, codebook, retired, and the lengths of path, keywords, features
_HEADER = struct.Struct("<16sQqQIIqH?HIH")
# A record ends with its colour and texture, packed together as sparse bytes, and then these two as they are.
_SCENE_BYTES, _OUTLINE_BYTES = 128, 256
_CHUNK = 4096
_WORTH_A_MESSAGE = 50_000  # photos, which take a second or two


class StandIn:
    """A migrated copy in a temporary folder, which answers for an index that cannot be changed."""

    def __init__(self, original: Path, cause: str) -> None:
        self.cause, self._original, self._state = cause, original, _state(original)
        self.folder = Path(tempfile.mkdtemp(prefix="pixhound-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        with reporting(self.folder), new_store(self.folder, lambda new: _convert(original, new), like=original):
            put_in_place(self.folder)

    def is_current(self) -> bool:
        return _state(self._original) == self._state


def _state(folder: Path) -> tuple[int, int] | None:
    try:
        status = (folder / DATA).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def migrate(folder: Path, inode: int, readonly: bool) -> StandIn | None:
    """Migrate the store that has this inode if that can be done; else return a stand-in for it."""
    with reporting(folder), files_lock(folder, exclusive=True):  # whoever opens the index meanwhile waits
        if (state := _state(folder)) is None or state[0] != inode:  # another process has just done it
            return None
        if readonly or not os.access(folder / DATA, os.W_OK):
            return StandIn(folder, "it is read-only")
        try:
            with reporting(folder):
                _refuse_if_in_use(folder, state)
                with new_store(folder, lambda new: _convert(folder, new)):
                    _refuse_if_in_use(folder, state)
                    put_in_place(folder)
        except StoreError as error:
            return StandIn(folder, str(error))
    return None


def _refuse_if_in_use(folder: Path, state: tuple[int, int]) -> None:
    """An earlier release would go on writing to the old file. LMDB's users each share a lock on one byte."""
    with (folder / LOCKS).open("ab") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1)
        except (BlockingIOError, PermissionError):
            pass
        else:
            if _state(folder) == state:
                return
    raise StoreError(f"an earlier release of pixhound has {printable(folder)} open: stop it, and try again")


def _convert(folder: Path, new: Tables) -> None:
    path: Any = os.fsencode(folder)
    locking = os.access(folder / LOCKS if (folder / LOCKS).exists() else folder, os.W_OK)
    with lmdb.open(path, 0, readonly=True, lock=locking, create=False, mode=0o644, max_dbs=MOST_TABLES) as environment:
        names = (*_UNCHANGED_TABLES, "meta", "photos", "embeddings")
        handles = {name: environment.open_db(name.encode(), create=False, **TABLES.get(name, {})) for name in names}
        with environment.begin() as transaction:
            Tables(environment, transaction, {name: handles[name] for name in _UNCHANGED_TABLES}).copy_to(new)
            old = Tables(environment, transaction, handles)
            if old.size("photos") >= _WORTH_A_MESSAGE:
                logging.getLogger("pixhound").warning("Migrating the index; a million photos take about a minute")
            try:
                specs = _convert_meta(old, new)
                new.set("migrated_from", (folder / DATA).stat().st_ino)  # format 1 has no other identity
                items, retired = iter(transaction.cursor(handles["photos"])), list[Record]()
                while chunk := list(islice(items, _CHUNK)):
                    retired += _convert_photos(old, new, specs, {int.from_bytes(key): value for key, value in chunk})
                for record in retired:
                    _sort_retired(new, record)
                new.clear("pending")  # every segment will be written anew
            except (ValueError, struct.error) as error:
                raise damaged(folder, str(error)) from None


def _convert_meta(old: Tables, new: Tables) -> dict[str, FeatureSpec]:
    """Format 1 left the descriptors' types and shapes to the code, so they are spelt out here."""
    for name in _UNCHANGED_VALUES:
        if (value := old.blob(name)) is not None:
            new.set_blob(name, value)
    settings, codebook, neural = old.get("settings"), old.blob("codebook"), old.get("neural")
    palette, in_bytes = settings["palette"], settings["palette"] == "everyday"
    specs = {
        "colour": FeatureSpec(palette, "uint8", [5, 46], True) if in_bytes else FeatureSpec(palette, "float32", [5, 8]),
        "texture": FeatureSpec(xxh3_64_hexdigest(codebook or b""), "uint8", [settings["classes"]]),
        "scene": FeatureSpec(old.get("scene_model"), "int8", [_SCENE_BYTES], length=160),
        "outline": FeatureSpec("1", "uint8", [16, 16]),
    }
    if codebook:
        new.set_blob("model.texture", codebook)
    if neural:
        specs["neural"] = FeatureSpec(neural["fingerprint"], "float16", [neural["dimensions"]], length=1)
        new.set_blob("model.neural", json.dumps(neural).encode())
    for name, spec in specs.items():
        new.declare(f"descriptor.{name}", spec._asdict())
    return specs


def _convert_photos(old: Tables, new: Tables, specs: dict[str, FeatureSpec], values: dict[int, bytes]) -> list[Record]:
    """Returns those that are retired."""
    records, codebooks, features = {}, {}, {}
    for id, value in values.items():
        records[id], codebooks[id], features[id] = _read_record(id, value)
    described = {id: packed for id, packed in features.items() if packed}  # an imported tag's record has none
    attributes = _split_features(specs, described)
    for id, vector in old.attribute("embeddings", values).items():
        attributes[id]["descriptor.neural"] = vector
    current_codebook = old.get("codebook_number")
    for id, record in records.items():
        own = attributes.get(id, {})
        if own and codebooks[id] != current_codebook:  # either model may have changed while its file was gone
            del own["descriptor.texture"], own["descriptor.scene"]
        new.put_record(record, None, own)
    return [record for record in records.values() if record.retired]


def _read_record(id: int, value: bytes) -> tuple[Record, int, bytes]:
    """A record, the number of its texture codebook, and its packed features."""
    digest, *status, width, height, taken, codebook, retired, path_size, keywords_size, _ = _HEADER.unpack_from(value)
    path_end = _HEADER.size + path_size
    keywords_end = path_end + keywords_size
    content = Content(digest, width, height, None if taken == UNDATED else taken)
    record = Record(id, File(value[_HEADER.size : path_end], *status), content, State.GONE if retired else State.LIVE)
    return record, codebook, value[keywords_end:]


def _split_features(specs: dict[str, FeatureSpec], packed: dict[int, bytes]) -> dict[int, Attributes]:
    if not packed:
        return {}
    colour, classes, dense = specs["colour"], specs["texture"].shape[0], _SCENE_BYTES + _OUTLINE_BYTES
    colour_bytes = np.dtype((colour.type, tuple(colour.shape))).itemsize
    together = FeatureSpec("", "uint8", [colour_bytes + classes], sparse=True)
    rows = together.decode([each[:-dense] for each in packed.values()])
    colours = colour.encode(rows[:, :-classes].copy().view(colour.type))
    return {
        id: {
            "descriptor.colour": shares,
            "descriptor.texture": row[-classes:].tobytes(),
            "descriptor.scene": each[-dense:-_OUTLINE_BYTES],
            "descriptor.outline": each[-_OUTLINE_BYTES:],
        }
        for (id, each), shares, row in zip(packed.items(), colours, rows, strict=True)
    }


def _sort_retired(new: Tables, record: Record) -> None:
    """Format 1 did not tell a photo that the user removed from one whose file had gone, or whose tags had passed on."""
    rules = (new.note("rules", path) for path in lineage(record.file.path))
    # Under no rule at all, it was left behind when its root was relocated.
    rule = next((rule for rule in rules if rule is not None), None)
    if rule == REMOVED or (rule is None and _is_removed_elsewhere(new, record.file.path)):
        new.put_links_away(record.id)
        new.put_record(record._replace(state=State.REMOVED), record)
        return
    own = {keyword for keyword, link in new.links_of(record.id).items() if link != FROM_FILE}
    if own.difference(*(new.links_of(copy) for copy in new.copies(record.content.digest, retired=False))):
        new.set_entry("waiting", record.id, True)


def _is_removed_elsewhere(new: Tables, path: bytes) -> bool:
    """Whether a removal names the photo, or a folder above it, by the same path within some root."""
    rules = new.notes("rules")
    roots, removals = ([key for key in rules if (rules[key] == REMOVED) == wanted] for wanted in (False, True))
    tails = [removal[len(root) :] for removal in removals for root in roots if within(removal, root)]
    return any(place.endswith(tail) for place in lineage(path) for tail in tails)
