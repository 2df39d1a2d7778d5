"""The secret that the server asks of its clients."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from pixhound.common.text import printable
from pixhound.errors import StoreError
from pixhound.store.faults import reporting


def token_in(folder: Path) -> str:
    """It is made when it is first asked for."""
    path = folder / "token"
    with reporting(folder):
        if not path.exists():
            # Written whole under another name that only its owner can read. Of two at once, the first link wins.
            with tempfile.NamedTemporaryFile("w", dir=folder) as file, contextlib.suppress(FileExistsError):
                print(secrets.token_hex(24), file=file, flush=True)
                os.link(file.name, path)
        if path.stat().st_mode & 0o077:  # a copy of the folder may have lost its modes
            path.chmod(0o600)
        if not (token := path.read_text(errors="replace").strip()):
            raise StoreError(f"{printable(path)} is empty: delete it, and a new token will be made")
        return token
