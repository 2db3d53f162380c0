"""Checks the Host, Origin and credentials of every request before it reaches a route."""

import hmac
import os
import re

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forestay.base.errors import ForestayError
from forestay.base.token import ensure_token
from forestay.core.runtime import Runtime
from forestay.server import dashboard
from forestay.server.limits import read_body, replay_body
from forestay.server.requests import error_response

_Headers = dict[bytes, bytes]

_LOOPBACK = rb"(?:127\.0\.0\.1|localhost|\[::1\])"
_HOST = re.compile(rb"%s(:\d+)?" % _LOOPBACK, re.I)
_ORIGIN = re.compile(rb"http://%s(:\d+)?" % _LOOPBACK, re.I)


class Authentication:
    """Middleware that refuses strangers, and reads the body of everyone else within the limits.

    It is plain ASGI because Starlette's middleware base class would add half to a call's cost.
    """

    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime
        self._token = _CurrentToken(runtime)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, headers = Request(scope), dict(scope["headers"])
        try:
            _check_host_and_origin(scope, headers)
            if not await self._may_enter(request, headers):
                if dashboard.is_page(request):
                    return await dashboard.signed_out(request)(scope, receive, send)
                raise ForestayError(
                    "unauthorized",
                    "The token is missing or wrong. Send `Authorization: Bearer TOKEN` with the "
                    "token that `forestay token` prints, or run `forestay setup`.",
                )
            body = await read_body(receive, int(headers.get(b"content-length", 0)))
        except ForestayError as error:
            return await error_response(error)(scope, receive, send)
        except ClientDisconnect:
            return None
        send = self._while_admitted(request, headers, send)
        return await self._app(scope, replay_body(body, receive), send)

    def _while_admitted(self, request: Request, headers: _Headers, send: Send) -> Send:
        """Return a `send` that ends a stream once its cookie or token is no longer good.

        The route is then told that its client has gone, as after any complete response.
        """
        ended = False

        async def checked(message: Message) -> None:
            nonlocal ended
            if ended:
                return
            if message.get("more_body") and not await self._may_enter(request, headers):
                ended, message = True, {"type": "http.response.body"}
            await send(message)

        return checked

    async def _may_enter(self, request: Request, headers: _Headers) -> bool:
        path = request.scope["path"]
        if _by_private_socket(request.scope) or path == "/health" or dashboard.is_public(path):
            return True
        scheme, _, offered = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer":
            return hmac.compare_digest(offered.strip(), self._token.read())
        if not await dashboard.signed_in(self._runtime, request):
            return False
        if request.method not in ("GET", "HEAD") and b"origin" not in headers:
            raise ForestayError("forbidden", "A write with the dashboard's cookie needs an Origin.")
        return True


class _CurrentToken:
    """Follows the token file, so that a rotation needs no restart."""

    def __init__(self, runtime: Runtime) -> None:
        self._home = runtime.home
        self._file = str(runtime.home.token_file)
        self._version: tuple[int, int] | None = None
        self._token = ensure_token(self._home).encode()

    def read(self) -> bytes:
        try:
            stat = os.stat(self._file)
            if (version := (stat.st_ino, stat.st_mtime_ns)) != self._version:
                self._version, self._token = version, ensure_token(self._home).encode()
        except OSError:
            pass  # Editors that hold the last token keep working.
        return self._token


def _by_private_socket(scope: Scope) -> bool:
    server = scope.get("server")
    return server is not None and server[1] is None


def _check_host_and_origin(scope: Scope, headers: _Headers) -> None:
    """Refuse a foreign Host (DNS rebinding) or Origin. Another port of this host is foreign."""
    host = _HOST.fullmatch(headers.get(b"host", b""))
    if not host:
        if _by_private_socket(scope):
            return
        raise ForestayError("forbidden", "The Host is not this machine. Connect to 127.0.0.1.")
    if (given := headers.get(b"origin")) is not None:
        origin = _ORIGIN.fullmatch(given)
        if not origin or origin[1] != host[1]:
            raise ForestayError("forbidden", "Requests from another Origin are refused.")
