"""What every request must pass: a Host and Origin of our own, the token if there is one, and a size limit."""

import hmac
import ipaddress
from collections.abc import Iterable
from urllib.parse import parse_qs, quote, unquote

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD = 64 << 20
_MAX_JSON = 1 << 20
_COOKIE = "pixhound_token"
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


class Guard:
    """`names` are the host names that mean this server. With `public`, so does any bare IP address."""

    def __init__(self, app: ASGIApp, token: str | None, names: Iterable[str], public: bool) -> None:
        self._app, self._token, self._public = app, token, public
        self._names = {"localhost", "127.0.0.1", "[::1]", *(name.lower() for name in names)}

    def _is_ours(self, host: str) -> bool:
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        return name in self._names or is_loopback(name) or (self._public and _address(name) is not None)

    def _is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), (self._token or "").encode(errors="replace"))

    def _check(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        # A web page can point its own domain at this address, and its browser would then trust our answers.
        if not self._is_ours(host := headers.get(b"host", b"").decode("latin-1").lower()):
            return _refusal(403, "this server does not answer to that Host")
        if b"origin" in headers and headers[b"origin"].decode("latin-1").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return _refusal(403, "requests from other sites are refused")
        if not self._token:
            return None
        # Browsers share cookies among a host's ports, where other indexes are served with other tokens.
        name = f"{_COOKIE}_{scope['server'][1]}"
        if scope["path"] == "/" and self._is_token(
            parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
        ):
            response = RedirectResponse("/", 303)
            response.set_cookie(name, quote(self._token), httponly=True, samesite="lax")
            return response
        scheme, _, bearer = headers.get(b"authorization", b"").decode(errors="replace").partition(" ")
        cookie = unquote(cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(name, ""))
        if self._is_token(bearer if scheme.lower() == "bearer" else cookie):
            return None
        return _refusal(
            401, "send the token as 'Authorization: Bearer TOKEN', or open /?token=TOKEN; `pixhound token` prints it"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = dict(scope["headers"])
        limit = MAX_UPLOAD if scope["path"].endswith("/upload") else _MAX_JSON
        too_large, received = f"the request is larger than {limit >> 20} MiB", 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        answer = self._check(scope, headers)
        if answer is None and int(headers.get(b"content-length", 0)) > limit:
            answer = _refusal(413, too_large)
        await (answer or self._app)(scope, receive_within_limit, send_with_headers)
