"""Settles the port that goes into editors' URLs."""

import os
import socket
from typing import NamedTuple

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.platform import has_wildcard_listener
from forestay.base.settings import Settings, load_settings
from forestay.edge.holder import lock_holder
from forestay.edge.launch import running_port
from forestay.install.files.edits import Edit
from forestay.install.files.text import TextFile
from forestay.install.files.toml import TomlDocument

# Close to the default, since the system lends its own free ports to outgoing connections.
CANDIDATES = range(Settings().port, Settings().port + 200)


class PortChoice(NamedTuple):
    port: int
    taken: int | None  # the port that was wanted, if another program holds it
    record: Edit | None  # of config.toml, if the file alone would give another port


def choose_port(home: Home) -> PortChoice:
    """A service and an editor do not see this shell's variables, so the port must be on file."""
    wanted = load_settings(home).port
    on_file = load_settings(home, environ={}).port
    file = TextFile.read(home.config_file)
    config = TomlDocument(file.text or "")
    # A daemon of ours that hangs cannot say where it listens. It is replaced, not avoided.
    ours = running_port(home) or (wanted if lock_holder(home) else None)

    is_chosen = wanted and (config.get(("port",)) or os.environ.get("FORESTAY_PORT"))
    if ours and not is_chosen:
        port, taken = ours, None
    elif wanted and (wanted == ours or is_free(wanted)):
        port, taken = wanted, None
    else:
        port, taken = ours or _another_port(), wanted or None

    if port == on_file:
        return PortChoice(port, taken, None)
    config.set(("port",), port)
    return PortChoice(port, taken, Edit(file, config.text, made=[]))


def is_free(port: int) -> bool:
    """Found by binding, so that nothing is sent to whoever has it."""
    if has_wildcard_listener(port):
        return False
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
            probe.listen()
        except OSError:
            return False
    return True


def _another_port() -> int:
    if port := next(filter(is_free, CANDIDATES), None):
        return port
    raise ForestayError(
        "conflict",
        f"No port from {CANDIDATES[0]} to {CANDIDATES[-1]} is free. Set `port` in config.toml.",
    )
