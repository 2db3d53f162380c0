"""Locks the state folder, and opens the port and the private socket.

It is quick to import, so that clients which arrive during the start wait instead of failing.
"""

import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.platform import has_wildcard_listener, socket_address

_BACKLOG = 1024


class Listeners(NamedTuple):
    tcp: socket.socket
    private: socket.socket

    @property
    def port(self) -> int:
        port: int = self.tcp.getsockname()[1]
        return port


@contextmanager
def open_listeners(home: Home, port: int) -> Iterator[Listeners]:
    # Naming the protocol lets asyncio turn Nagle's algorithm off, which saves 40 ms a call.
    with (
        _only_instance(home),
        socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as tcp,
        socket.socket(socket.AF_UNIX) as private,
    ):
        _bind_port(tcp, port)
        home.socket.unlink(missing_ok=True)
        with socket_address(home.socket) as address:
            private.bind(address)
        try:
            home.socket.chmod(0o600)
            private.listen(_BACKLOG)
            yield Listeners(tcp, private)
        finally:
            home.socket.unlink(missing_ok=True)


@contextmanager
def _only_instance(home: Home) -> Iterator[None]:
    """Hold the state folder's lock, or fail if another daemon does."""
    # The file is never deleted: two daemons could then each lock a file of that name.
    home.create()
    with open(os.open(home.lock_file, os.O_RDWR | os.O_CREAT, 0o600), "r+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ForestayError(
                "already_running",
                f"Forestay is already running for {home.state} (process "
                f"{lock.read().strip() or 'starting'}). `forestay status` shows it.",
            ) from None
        # Overwritten in place, which needs no new block on a full disk.
        lock.write(f"{os.getpid()}\n")
        lock.truncate()
        yield


def _bind_port(tcp: socket.socket, port: int) -> None:
    tcp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        if has_wildcard_listener(port):
            raise OSError(errno.EADDRINUSE, "in use on every address")
        tcp.bind(("127.0.0.1", port))
        tcp.listen(_BACKLOG)
    except OSError as error:
        cause = "is in use by another program" if error.errno == errno.EADDRINUSE else "is refused"
        raise ForestayError(
            "port_taken",
            f"Port {port} {cause}. Run `forestay setup` to pick and record a free one, "
            "or pass `--port`.",
        ) from None
