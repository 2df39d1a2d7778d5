"""What an index holds, and how it was made."""

import contextlib
import os
from pathlib import Path

import numpy as np

from pixhound.descriptors.neural import Neural
from pixhound.descriptors.texture import TextureClasses
from pixhound.folder.handle import IndexFolder
from pixhound.indexing.upkeep import waiting_photos
from pixhound.results import Info, Problem
from pixhound.schema.schema import read_schema
from pixhound.sources.keys import shown
from pixhound.store.records import REMOVED


def info(folder: IndexFolder) -> Info:
    with folder.store.read() as tables:
        schema = read_schema(tables)
        codebook, neural = schema[TextureClasses].codebook, schema[Neural] if "neural" in schema.current else None
        return Info(
            path=folder.path,
            photos=tables.size("files"),
            format=tables.get("format"),
            settings=schema.settings._asdict(),
            roots={os.fsdecode(path): rule for path, rule in tables.notes("rules").items() if rule != REMOVED},
            offline=[shown(os.fsencode(root)) for root in tables.get("offline", [])],
            failed=[Problem(shown(path), cause) for path, (_, cause, _) in tables.notes("failures").items()],
            waiting=[shown(record.file.path) for record in waiting_photos(tables)],
            keywords=len(tables.keywords_in_use()),
            texture_classes=np.bincount(codebook.labels, minlength=schema.settings.classes).tolist()
            if codebook
            else [],
            neural={"model": neural.model_name, "embeddings": tables.size(neural.table)} if neural else None,
            bytes=_size(folder.path),
            descriptors={name: each.spec._asdict() for name, each in schema.descriptors.items()},
            fields={name: field.type for name, field in schema.fields.items()},
            incomplete=tables.size("files" if schema.stale else "incomplete"),
        )


def _size(folder: Path) -> int:
    total = 0
    for entry in folder.iterdir():
        with contextlib.suppress(OSError):  # an indexer may be replacing files
            total += entry.stat().st_size
    return total
