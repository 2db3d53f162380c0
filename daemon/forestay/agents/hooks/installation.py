"""The launcher in the state folder, which every editor's hooks run.

Editors' files name only the launcher, so they stay the same across upgrades. That matters where
an editor asks for a new review whenever a hook's text changes.
"""

import shlex
import sys
from pathlib import Path

import forestay
from forestay.base.files import write_atomically
from forestay.base.home import Home

_LAUNCHER_NAME = "forestay-hook"
_BOOTSTRAP = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from forestay.edge.hook import run; run(*sys.argv[2:])"
)


def hook_command(client: str, home: Home) -> str:
    """Return a command that succeeds even without the launcher: a failed hook can block a tool."""
    return f"/bin/sh {shlex.quote(str(launcher_path(home)))} {client} 2>/dev/null || true"


def as_one_command(command: str) -> str:
    """Wrap a command, for an editor that may feed the payload to it by adding to the line."""
    return shlex.join(["/bin/sh", "-c", command])


def is_our_command(command: str) -> bool:
    """True also of a command that was installed for another home."""
    return command.startswith("/bin/sh ") and f"/{_LAUNCHER_NAME}" in command


def launcher_path(home: Home) -> Path:
    return home.state / _LAUNCHER_NAME


def failure_marker(home: Home, client: str) -> Path:
    """The launcher touches this file when Python or Forestay will not start."""
    return home.state / f"hook-failed.{client}"


def launcher_source(home: Home) -> str:
    packages = Path(forestay.__file__).parent.parent
    python = shlex.join([sys.executable, "-I", "-S", "-c", _BOOTSTRAP, str(packages)])
    folders = shlex.join([str(home.state), str(home.config)])
    marker = shlex.quote(str(failure_marker(home, "")))
    return (
        "#!/bin/sh\n"
        "# Written by `forestay setup`, and again by the daemon after an upgrade.\n"
        f'{python} "$1" {folders} || touch {marker}"$1"\n'
        "exit 0\n"
    )


def write_launcher(home: Home) -> bool:
    """Point the launcher at the running Forestay. Returns whether that changed it."""
    path, source = launcher_path(home), launcher_source(home).encode(errors="surrogateescape")
    if path.is_file() and path.read_bytes() == source:
        return False
    home.create()
    write_atomically(path, source, mode=0o700)
    return True
