"""Writing the files that users ask for."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pixhound.common.text import printable
from pixhound.errors import PixhoundError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write under another name and rename, so that a failure leaves the earlier file whole."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        unfinished = target.with_name(f".{os.urandom(6).hex()}.part")
        try:
            with unfinished.open("xb") as file:
                yield file
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise PixhoundError(f"cannot write {printable(path)}: {error.strerror or error}") from None
