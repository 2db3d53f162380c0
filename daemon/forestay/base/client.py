"""Our own clients reach the daemon through the Unix socket in the private state folder.

Only this user can listen there, so no text goes to a stranger on the port, no token is needed
and no proxy applies. HTTP is spoken by hand because `http.client` doubles a command's start-up.
"""

import json
import os
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.platform import socket_address


class NotRunning(ForestayError):  # noqa: N818 - reads as the state that it reports
    """Nothing was sent, so the request is safe to repeat."""

    def __init__(self) -> None:
        super().__init__(
            "not_running",
            "The Forestay daemon is not running. Start it with `forestay service start`, "
            "or in this terminal with `forestay serve`.",
        )


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def request(
    home: Home,
    method: str,
    target: str,
    body: bytes = b"",
    headers: Mapping[str, str] | None = None,
    timeout: float | None = 60,
) -> Reply:
    """One exchange. Raises `NotRunning`, or `no_reply` when the outcome is unknown."""
    fields = {"host": "localhost", "content-type": "application/json", **(headers or {})}
    fields["content-length"] = str(len(body))
    if any("\r" in value or "\n" in value for value in fields.values()):
        raise ForestayError("invalid", "A header cannot hold a line break.")
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        _connect(connection, home)
        try:
            connection.sendall(f"{method} {target} HTTP/1.0\r\n{head}\r\n".encode() + body)
            with connection.makefile("rb") as stream:
                return _parse_reply(stream.read())
        except (OSError, ValueError) as error:
            cause = "did not answer in time" if isinstance(error, TimeoutError) else "hung up"
            raise ForestayError(
                "no_reply",
                f"The daemon {cause}, so the request may or may not have been carried out. "
                "Run `forestay doctor`.",
            ) from error


def call(
    home: Home,
    operation: str,
    arguments: Mapping[str, object] | None = None,
    *,
    project: Path | None = None,
    timeout: float | None = 600,
) -> dict[str, Any]:
    """Run an operation. Its failure is raised as the `ForestayError` that the daemon gave."""
    headers = {"x-forestay-client": "cli"}
    if project:
        headers["x-forestay-project"] = quote(os.fsencode(project))
    body = json.dumps(arguments or {}, ensure_ascii=False).encode(errors="backslashreplace")
    reply = request(home, "POST", f"/api/{quote(operation, safe='')}", body, headers, timeout)
    try:
        result: dict[str, Any] = json.loads(reply.body)
    except ValueError:
        raise ForestayError(
            "no_reply", f"The daemon answered {reply.status} with no result. Run `forestay doctor`."
        ) from None
    if reply.status != 200:
        raise ForestayError(result["code"], result["error"])
    return result


def _connect(connection: socket.socket, home: Home) -> None:
    try:
        if home.socket.stat().st_uid != os.geteuid():
            raise ForestayError(
                "forbidden", f"{home.socket} belongs to another user. Check FORESTAY_HOME."
            )
        with socket_address(home.socket) as address:
            connection.connect(address)
    except OSError as error:
        raise NotRunning from error


def _parse_reply(raw: bytes) -> Reply:
    head, _, body = raw.partition(b"\r\n\r\n")
    status_line, *lines = head.decode("latin-1").split("\r\n")
    headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
    if len(body) < int(headers.get("content-length", 0)):
        raise ValueError("the reply ended early")
    return Reply(int(status_line.partition(" ")[2][:3]), headers, body)
