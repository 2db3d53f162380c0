"""What differs between Linux and macOS.

Hooks load this module, so each function imports what only it needs. Tests set `sys.platform` to
run the other side.
"""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_F_GETPATH, _F_FULLFSYNC = 50, 51
_O_EVTONLY = 0x8000
_M_ARENA_MAX = -8
_LONGEST_PATH = 1024
_LONGEST_SOCKET_PATH = 100  # macOS has room for 104 bytes, and Linux for 108.
_OPEN_FILES = 4096
_GIT_STUB = "/usr/bin/git"
_PROTECTED_FOLDERS = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents")


def is_macos() -> bool:
    return sys.platform == "darwin"


def share_one_heap() -> None:
    """Stop glibc from giving each thread a heap of its own, which costs the daemon 5 MiB."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def real_path(path: str | Path) -> str:
    """Resolve links, and spell the part that exists as the disk does.

    macOS ignores letter case and Unicode form, and its `realpath` keeps the caller's spelling.
    """
    resolved = os.path.realpath(path)
    if not is_macos():
        return resolved
    known = resolved
    while known != "/" and (stored := _stored_spelling(known)) is None:
        known = os.path.dirname(known)
    return resolved if known == "/" else f"{stored}{resolved[len(known) :]}"


def _stored_spelling(path: str) -> str | None:
    import fcntl

    try:
        descriptor = os.open(path, _O_EVTONLY | os.O_NONBLOCK)
        try:
            answer = fcntl.fcntl(descriptor, _F_GETPATH, bytes(_LONGEST_PATH))
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return None
    stored = os.fsdecode(answer.partition(b"\0")[0])
    # For a file with several hard links, the answer may be another of its names.
    return stored if comparable(stored) == comparable(path) else None


def comparable(path: str) -> str:
    """Reduce a path or a glob to what the file system tells apart, whether it exists or not."""
    if not is_macos():
        return path
    import unicodedata

    return unicodedata.normalize("NFC", path).lower()


def flush_to_drive(descriptor: int) -> None:
    """Make a file's data outlast a power cut. On macOS, `fsync` leaves it in the drive's cache."""
    if is_macos():
        import fcntl

        with suppress(OSError):  # Some network file systems cannot.
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
            return
    os.fsync(descriptor)


@contextmanager
def socket_address(path: Path) -> Iterator[str]:
    """Give a name for the socket that fits the kernel's limit, however deep its folder is."""
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        yield str(path)
    elif not is_macos() and os.path.isdir("/proc/self/fd"):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{folder}/{path.name}"
        finally:
            os.close(folder)
    else:
        import tempfile

        # In /tmp, since TMPDIR may be as deep as the socket. Only this user can enter the folder.
        with tempfile.TemporaryDirectory(prefix="forestay-", dir="/tmp") as short:
            os.symlink(path.parent, f"{short}/state")
            yield f"{short}/state/{path.name}"


def has_wildcard_listener(port: int) -> bool:
    """Tell whether binding 127.0.0.1 would take the local traffic of another program's port.

    Linux refuses such a bind, and macOS allows it. The probes bind but never listen.
    """
    if not is_macos() or not port:
        return False
    import socket

    for family in (socket.AF_INET, socket.AF_INET6):
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(("", port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def raise_open_file_limit() -> None:
    """Make room for many connections. launchd starts a program with a limit of 256 files."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@cache
def may_run_git() -> bool:
    """Tell whether `git` is more than Apple's stub, which opens an install dialog."""
    if not is_macos():
        return True
    import shutil
    import subprocess

    if shutil.which("git") != _GIT_STUB:
        return True
    try:
        tools = subprocess.run(["xcode-select", "-p"], capture_output=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return os.path.isdir(tools.stdout.strip())


def protected_folder(paths: Iterable[str | Path]) -> Path | None:
    """Find a folder that holds one of these paths, and that macOS may refuse to a launch agent."""
    if not is_macos():
        return None
    folders = [Path.home().resolve() / name for name in _PROTECTED_FOLDERS]
    # Both the link and its target are read, as with the Python of a virtual environment.
    places = [each for path in map(Path, paths) for each in (path.parent.resolve(), path.resolve())]
    return next((f for f in folders if any(place.is_relative_to(f) for place in places)), None)
