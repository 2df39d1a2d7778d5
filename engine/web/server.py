"""Binds the socket and runs uvicorn."""

import secrets
import socket
from collections.abc import Iterable

import uvicorn

from pixhound.api.editor import Editor
from pixhound.errors import PixhoundError, StoreError, UsageError
from pixhound.web.api import create_app
from pixhound.web.guard import Guard, is_loopback


def _own_token(photos: Editor) -> str:
    try:
        return photos.token()
    except StoreError:  # the folder is read-only, so this one lasts as long as the server
        return secrets.token_hex(24)


def serve(photos: Editor, host: str, port: int, token: str | None, no_token: bool, allow_hosts: Iterable[str]) -> None:
    public = not is_loopback(host)
    if no_token and (public or token):
        raise UsageError(
            f"other machines can reach {host}, so it needs a token"
            if public
            else "give a token or --no-token, not both"
        )
    count = photos.info().photos
    # A token that the user chose is not printed, since it may be used elsewhere too.
    shown = "YOUR-TOKEN" if token else None if no_token else (token := _own_token(photos))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PixhoundError(f"cannot listen on {host} port {port}: {error.strerror}; try another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    machine = socket.gethostname()
    app = Guard(
        create_app(photos), token, [*allow_hosts, *([host, machine, f"{machine}.local"] if public else [])], public
    )
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    print(f"Serving {count:,} photos at {address}{f'?token={shown}' if shown else ''} (Ctrl-C stops)", flush=True)
    config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none", proxy_headers=False)
    with listener:
        uvicorn.Server(config).run([listener])
