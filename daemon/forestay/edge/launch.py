"""Start the daemon on demand, and replace one that hangs or is of another version."""

import fcntl
import json
import os
import re
import select
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from forestay import __version__
from forestay.base import client
from forestay.base.errors import ForestayError
from forestay.base.files import write_atomically
from forestay.base.home import Home
from forestay.edge.holder import cpu_seconds, lock_holder, stop_daemon
from forestay.edge.supervisor import Supervisor
from forestay.edge.versions import installed_version, interpreter, own_interpreter, should_replace

# A daemon that is silent and idle for this long has hung. One that is silent but working may be
# migrating a large database, and gets longer.
_IDLE_SECONDS = 4
_BUSY_SECONDS = 90
_IDLE_CPU_SECONDS = 0.05
_SERVICE_SECONDS = 12
_POLL_SECONDS = 0.03


def health(home: Home, timeout: float = 1) -> dict[str, Any] | None:
    """What this home's daemon says of itself, or None if none answers."""
    try:
        report: dict[str, Any] = json.loads(
            client.request(home, "GET", "/health", timeout=timeout).body
        )
    except ForestayError as error:
        if error.code == "forbidden":
            raise
        return None
    except ValueError:
        return None
    return report


def running_port(home: Home) -> int | None:
    try:
        return int(client.call(home, "daemon_status", timeout=10)["port"])
    except ForestayError:
        return None


def ensure_daemon(home: Home, *, port: int | None = None, grace: float = 0) -> None:
    """Return once a current daemon answers.

    With `port`, restart one that is on another. With `grace`, first give a missing one that many
    seconds to come back by itself.
    """
    if _is_fit(home, health(home), port):
        return
    with _taking_turns(home):
        if not _is_fit(home, await_health(home, appear_within=grace), port):
            _start(home, replacing=stop_daemon(home))


def replace_if_outdated(home: Home) -> None:
    """Replace one of another version, or one too hung to say. A stopped daemon stays stopped."""

    def is_unfit(report: dict[str, Any] | None) -> bool:
        return not _is_fit(home, report, None) if report else lock_holder(home) is not None

    if is_unfit(health(home)):
        with _taking_turns(home):
            if is_unfit(await_health(home)):
                _start(home, replacing=stop_daemon(home))


def await_health(home: Home, appear_within: float = 0) -> dict[str, Any] | None:
    """Wait for a daemon that is starting or busy. None if there is none, or it has hung."""
    began = checked = time.monotonic()
    used = None
    while not (report := health(home)):
        now, pid = time.monotonic(), lock_holder(home)
        if now - began > (appear_within if pid is None else _BUSY_SECONDS):
            return None
        if pid and (used is None or now - checked > _IDLE_SECONDS):
            before, used, checked = used, cpu_seconds(pid), now
            if before is not None and 0 <= used - before < _IDLE_CPU_SECONDS:
                return None
        time.sleep(_POLL_SECONDS)
    return report


def was_started_on_demand(home: Home) -> bool:
    """Whether a daemon runs that no terminal and no service manager looks after."""
    try:
        return int(_start_pid(home).read_bytes()) == lock_holder(home)
    except (OSError, ValueError):
        return False


def _start_pid(home: Home) -> Path:
    return home.state / "start.pid"


def _is_fit(home: Home, report: dict[str, Any] | None, port: int | None) -> bool:
    if report is None or (port and running_port(home) != port):
        return False
    version = report.get("version", "")
    return version == __version__ or not _is_outdated(home, version, lock_holder(home))


@cache
def _is_outdated(home: Home, version: str, pid: int | None) -> bool:
    """Judged once for each daemon: a bridge that outlives an upgrade asks before every request."""
    if pid is None:
        return False  # It runs where we cannot signal it, such as in another container.
    its_install = None
    with suppress(ForestayError, KeyError):
        executable = client.call(home, "daemon_status", timeout=10)["executable"]
        its_install = installed_version(interpreter(executable))
    service = Supervisor.recorded(home)
    successor = installed_version(interpreter(service.python) if service else own_interpreter())
    return should_replace(version, its_install=its_install, successor=successor)


@contextmanager
def _taking_turns(home: Home) -> Iterator[None]:
    """Of several editors that start at once, one starts the daemon and the rest find it up."""
    try:
        home.create()
        descriptor = os.open(home.state / "launch.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise ForestayError(
            "unavailable",
            f"Cannot start the daemon: {error.filename}: {error.strerror}. "
            "Make that folder writable, or set FORESTAY_HOME.",
        ) from None
    try:
        # If the holder is itself stuck we go ahead: the daemon's own lock still admits only one.
        deadline = time.monotonic() + _BUSY_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _start(home: Home, *, replacing: bool) -> None:
    service = Supervisor.recorded(home)
    asked = service is not None and service.launch(restart=replacing).returncode == 0
    if asked and await_health(home, appear_within=_SERVICE_SECONDS):
        return
    # Where the service failed, this either works or yields the daemon's own words on why not.
    _run_daemon(home)
    # It also ends if another, started by hand at the same moment, took the lock first.
    if not await_health(home):
        said = home.start_log.read_text(errors="replace")
        refusal = re.search(r"^Error: (.*\S)", said, re.MULTILINE | re.DOTALL)
        reason = refusal[1] if refusal else "Run `forestay serve` to see why."
        raise ForestayError("unavailable", f"The Forestay daemon did not start. {reason}")


def _run_daemon(home: Home) -> None:
    """Start one, and return when it answers or has ended."""
    command = [*own_interpreter(), "-m", "forestay", "serve", "--log-file", str(home.log_file)]
    log = os.open(home.start_log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    # The daemon is no child of ours, so we learn of its end from a pipe that only it holds open.
    ended, alive = os.pipe()
    with open(ended, "rb"):
        with open(log, "wb"), open(alive, "wb"):
            _detach(command, home, stdin=alive, stderr=log)
        deadline = time.monotonic() + _BUSY_SECONDS
        while time.monotonic() < deadline and not health(home):
            if select.select([ended], [], [], _POLL_SECONDS)[0]:
                return


def _detach(command: list[str], home: Home, *, stdin: int, stderr: int) -> None:
    """Run outside the editor's session and process tree, which it kills when it closes."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("FORESTAY_HOME", "NOTIFY_SOCKET")}
    shell = subprocess.run(
        # A shell gives a background job /dev/null for input, so the descriptor is moved aside.
        ["/bin/sh", "-c", 'exec 3<&0; "$@" >/dev/null & echo $!', "forestay", *command],
        env=inherited | home.environ(),
        cwd="/",
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=stderr,
        start_new_session=True,
        check=True,
    )
    with suppress(OSError):  # On a full disk the daemon can still answer reads.
        write_atomically(_start_pid(home), shell.stdout)
