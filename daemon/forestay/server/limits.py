"""Limits on the size, nesting and duration of a request, applied before any parser sees it."""

import asyncio
import re
from itertools import accumulate

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from forestay.base.errors import ForestayError
from forestay.base.limits import JSON_DEPTH, REQUEST_BYTES
from forestay.base.text import compact_json, well_formed_json

_STALL_SECONDS = 10
# More than one read, since the read that begins a head can also hold the end of the last body.
_HEAD_BYTES = 512 * 1024
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STRING_OR_BRACKET = re.compile(rb'"[^"]*"?|.')
_STEPS = {b"[": 1, b"{": 1, b"]": -1, b"}": -1}


async def read_body(receive: Receive, declared_length: int) -> bytes:
    if declared_length > REQUEST_BYTES:
        raise _too_large()
    body = bytearray()
    more = True
    while more:
        try:
            async with asyncio.timeout(_STALL_SECONDS):
                message = await receive()
        except TimeoutError:
            raise _stalled() from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > REQUEST_BYTES:
            raise _too_large()
    if _nested_too_deep(body):
        raise ForestayError(
            "invalid", f"The JSON is nested more than {JSON_DEPTH} deep. Send a flatter value."
        )
    return well_formed_json(bytes(body))


def replay_body(body: bytes, receive: Receive) -> Receive:
    """Return a `receive` that hands the next app a body that was already read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _stalled() -> ForestayError:
    return ForestayError(
        "timeout", "The request stalled before its end. Nothing was stored: send it again."
    )


def _too_large() -> ForestayError:
    return ForestayError("too_large", "The request is over the limit of 4 MiB. Send it in parts.")


def _nested_too_deep(body: bytearray) -> bool:
    if body.count(b"[") + body.count(b"{") <= JSON_DEPTH:
        return False
    unescaped = bytes(body).replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    depths = accumulate(_STEPS.get(found[0], 0) for found in _STRING_OR_BRACKET.finditer(structure))
    return any(depth > JSON_DEPTH for depth in depths)


class LimitedHttpProtocol(HttpToolsProtocol):
    """Limits the size of a request's line and headers, and the wait for them.

    Uvicorn limits neither and has no public way to, so this extends its protocol class, and
    pyproject.toml allows only the minor version of uvicorn that is tested.
    """

    _received: int | None = None
    """The bytes of the head that is now arriving."""
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_silent()

    def on_message_begin(self) -> None:
        self._received = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._end_head()
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_head()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.transport.is_closing():
            return
        if self._received is None:
            # Blank lines, or the rest of a body that was refused, stop uvicorn's idle timer.
            if self.cycle is None or self.cycle.response_complete:
                self._close_if_silent()
            return
        self._received += len(data)
        if self._received > _HEAD_BYTES:
            too_large = "The URL and headers are too long. Put the arguments in the body."
            self._refuse(431, ForestayError("too_large", too_large))
        elif self._deadline is None:
            self._deadline = self.loop.call_later(_STALL_SECONDS, self._refuse, 408, _stalled())

    def _close_if_silent(self) -> None:
        """Close the connection unless a byte arrives in time, when uvicorn cancels the timer."""
        self.timeout_keep_alive_task = self.loop.call_later(_STALL_SECONDS, self.transport.close)

    def _end_head(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._received = self._deadline = None

    def _refuse(self, status: int, error: ForestayError) -> None:
        body = compact_json(error.as_json()).encode()
        fields = b"content-type: application/json\r\ncontent-length: %d\r\n" % len(body)
        self.transport.write(STATUS_LINE[status] + fields + b"connection: close\r\n\r\n" + body)
        self.transport.close()
