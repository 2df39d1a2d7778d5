"""Adds what the files beside a photo say: XMP, and the JSON of Google Takeout."""

import contextlib
import json

from pixhound.metadata.blocks import LARGEST_BLOCK, Properties, read_xmp
from pixhound.metadata.held import Metadata
from pixhound.sources.access import source_of
from pixhound.sources.listing import extension

_LATEST = 1 << 32  # seconds from 1970; a larger timestamp is in some other unit


def add_sidecar(metadata: Metadata, key: bytes) -> None:
    """Raises OSError or ValueError."""
    with source_of(key).open(key)[0] as file:
        data = file.read(LARGEST_BLOCK + 1)
    is_json = extension(key) == b"json"
    if is_json and b'"photoTakenTime"' not in data:  # some other program's
        return
    if len(data) > LARGEST_BLOCK:
        raise ValueError(f"a sidecar has at most {LARGEST_BLOCK >> 20} MiB")
    for name, values in (_read_takeout(data) if is_json else read_xmp(data)).items():
        metadata.sidecar.setdefault(name, []).extend(values)


def _read_takeout(data: bytes) -> Properties:
    try:
        held = json.loads(data)
        taken = int(held["photoTakenTime"]["timestamp"])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"not valid Takeout JSON: {error}") from None
    found = {"takeout:taken": [str(taken)] if 0 < abs(taken) < _LATEST else []}
    if isinstance(description := held.get("description"), str):
        found["takeout:description"] = [description]
    with contextlib.suppress(LookupError, TypeError):
        found |= {f"takeout:GPS{name.title()}": [str(held["geoData"][name])] for name in ("latitude", "longitude")}
    return found
