"""Where a hook notes what it lost or could not check, until the daemon counts it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forestay.agents.events import digest
from forestay.base.home import Home
from forestay.base.text import plural

_LARGEST = 2**20


class Loss(NamedTuple):
    kind: str
    """`event`, `message` or `unchecked`, which is a tool call."""
    cause: str
    at: float
    number: int = 1


def note(home: Home, loss: Loss) -> None:
    """Append a line. It holds no user's text, so a shared folder will do if ours is read-only."""
    line = "\t".join(map(str, loss)).encode() + b"\n"
    for path in _files(home):
        with (
            suppress(OSError),
            open(_open_own(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), "ab") as file,
        ):
            if file.tell() < _LARGEST:
                file.write(line)
                file.flush()
            return


def noted(home: Home) -> Iterator[tuple[Path, list[Loss]]]:
    """Yield each file of notes with its losses. Delete the file once they are counted."""
    for path in filter(os.path.exists, _files(home)):
        with suppress(OSError, ValueError), open(_open_own(path, os.O_RDONLY), "rb") as file:
            rows = (line.split("\t") for line in file.read().decode(errors="replace").splitlines())
            yield path, [Loss(r[0], r[1], float(r[2]), int(r[3])) for r in rows if len(r) == 4]


def _files(home: Home) -> tuple[Path, Path]:
    # Not TMPDIR, which an editor and the daemon need not agree on.
    return home.state / "losses", Path(f"/tmp/forestay-losses-{digest(home.state)}")


def _open_own(path: Path, flags: int) -> int:
    descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    if os.fstat(descriptor).st_uid != os.geteuid():
        os.close(descriptor)
        raise PermissionError(path)
    return descriptor


def describe(kind: str, number: int, cause: str) -> str:
    what = {"event": "event", "message": "message", "unchecked": "tool call"}.get(kind, kind)
    fate = "not fully checked" if kind == "unchecked" else "lost"
    return f"{plural(number, what)} {fate}: {cause}."
