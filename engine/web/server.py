"""Binds the socket and runs uvicorn."""

import socket
from collections.abc import Iterable

import uvicorn

from pixhound.collection import Collection
from pixhound.errors import PixhoundError, UsageError
from pixhound.web.api import create_app
from pixhound.web.guard import Guard, is_loopback


def serve(photos: Collection, host: str, port: int, token: str | None, allow_hosts: Iterable[str]) -> None:
    public = not is_loopback(host)
    if public and not token:
        raise UsageError(f"other machines can reach {host}, so it needs a token: set PIXHOUND_TOKEN or pass --token")
    count = photos.info().photos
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
    print(f"Serving {count:,} photos at {address}{'?token=YOUR-TOKEN' if token else ''} (Ctrl-C stops)", flush=True)
    config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", ws="none", proxy_headers=False)
    with listener:
        uvicorn.Server(config).run([listener])
