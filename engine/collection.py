"""The public API. Its other methods are in `api/`, where the server can use them without importing this."""

from collections.abc import Iterable

from pixhound.api.editor import Editor
from pixhound.query.parameters import several


class Collection(Editor):
    """The photos of one index folder. It can be used from many threads, and sees other processes' commits.

    An image is a path, a file's bytes, a PIL image, a NumPy array, an earlier hit or a photo's id. Any call raises
    StoreError if the index that it needs is missing, damaged or replaced, or if it must write and cannot.
    """

    def serve(
        self,
        host: str = "127.0.0.1",
        port: int = 8765,
        *,
        token: str | None = None,
        no_token: bool = False,
        allow_hosts: Iterable[str] = (),
    ) -> None:
        """Serve the web page and the HTTP API until interrupted.

        Args:
            host: The address to listen on. Any but loopback lets other machines in.
            port: The port; 0 takes any free one.
            token: The secret that clients must send; by default the index's own.
            no_token: Let in every user and program on this machine.
            allow_hosts: Other names of this server, such as a proxy's.

        Raises:
            UsageError: `no_token` is given with a token, or with a host other than loopback.
            PixhoundError: The port cannot be had.
        """
        from pixhound.web.server import serve

        serve(self, host, port, token, no_token, several(allow_hosts))
