"""Derived files: named arrays in one file that is written once and memory-mapped."""

import mmap
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_hexdigest

Arrays = dict[str, NDArray[Any]]
SUFFIX = ".segment"
_ALIGNMENT = 64


def write_arrays(folder: Path, arrays: Iterable[tuple[str, NDArray[Any]]], layout: int) -> dict[str, Any]:
    """Write a new file, and return the entry that the store keeps to find, read and verify it.

    `layout` stands for the meaning of the arrays. A file is of no use to a reader that expects another.
    """
    path = folder / f"{os.urandom(8).hex()}{SUFFIX}"
    checksum, contents = xxh3_64(seed=layout), {}
    try:
        with path.open("xb") as file:
            for name, array in arrays:
                contents[name] = [array.dtype.str, array.shape, file.tell()]
                for piece in (
                    np.ascontiguousarray(array).ravel().view(np.uint8).data,
                    bytes(-array.nbytes % _ALIGNMENT),
                ):
                    file.write(piece)
                    checksum.update(piece)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    state = _state(path.stat(), layout)
    return {"file": path.name, "state": state, "checksum": checksum.hexdigest(), "arrays": contents}


def _state(status: os.stat_result, layout: int) -> list[int]:
    return [status.st_size, status.st_mtime_ns, layout]


def map_arrays(folder: Path, entry: dict[str, Any], layout: int, verify: bool = False) -> Arrays | None:
    """None if the file is missing, damaged or of another layout. Its checksum is read if asked or in doubt."""
    try:
        with (folder / entry["file"]).open("rb") as file:
            status = os.fstat(file.fileno())
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (FileNotFoundError, PermissionError, ValueError):
        return None
    if (verify or _state(status, layout) != entry["state"]) and xxh3_64_hexdigest(mapped, layout) != entry["checksum"]:
        return None
    return {name: np.ndarray(shape, dtype, mapped, offset) for name, (dtype, shape, offset) in entry["arrays"].items()}


def sweep(folder: Path, entries: list[dict[str, Any]]) -> None:
    """Delete the files that are no longer listed. A reader that has one mapped keeps it."""
    listed = {entry["file"] for entry in entries}
    for name in os.listdir(folder):
        if name.endswith(SUFFIX) and name not in listed:
            (folder / name).unlink(missing_ok=True)
