"""Events that wait for the daemon: one file each, redacted, in the order of their names."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from forestay.agents.events import AgentSession, Event, digest, storable
from forestay.agents.hooks import losses
from forestay.agents.hooks.model import Hook
from forestay.agents.tools import ToolCall
from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.platform import real_path
from forestay.base.redaction import redact
from forestay.guards.model import Boundary, Hit
from forestay.shell.files import FileChange

MAX_FILES = 5000
MAX_BYTES = 32 * 2**20


class Spool:
    """A file's name is `PLACE.DELIVERY.SESSION.MOMENT`, so most questions need no reading."""

    def __init__(self, home: Home) -> None:
        self._home, self._folder = home, home.state / "spool"

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return [self._folder / name for name in self._names()]

    def waiting_for(self, session: AgentSession, moment: str = "") -> list[Path]:
        mark = f".{_mark(session)}.{moment}"
        return [self._folder / name for name in self._names() if mark in name]

    def add(self, hook: Hook, now: float) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        names = self._names()
        # Counting, and not the clock, gives the order: a clock can be set back.
        place = int(names[-1].partition(".")[0]) + 1 if names else 0
        data = json.dumps({"at": now, "hook": asdict(_scrubbed(hook))}, ensure_ascii=False).encode()
        if dropped := self._make_room(names, len(data)):
            cause = "the spool was full while the daemon was down"
            losses.note(self._home, losses.Loss("event", cause, now, dropped))
        name = f"{place:09}.{hook.delivery}.{_mark(hook.session)}.{hook.moment}"
        _write_unflushed(self._folder / name, data)

    @staticmethod
    def read(path: Path) -> tuple[Hook, float]:
        """The hook, and when it ran."""
        try:
            entry = json.loads(path.read_bytes())
            return _hook(entry["hook"], float(entry["at"])), float(entry["at"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ForestayError("invalid", f"{path} is damaged: {type(error).__name__}.") from None

    def _names(self) -> list[str]:
        try:
            names = os.listdir(self._folder)
        except OSError:
            return []
        return sorted(name for name in names if name[:9].isdecimal() and name[9:10] == ".")

    def _make_room(self, names: list[str], needed: int) -> int:
        """Drop events and count them. The oldest tool calls go first: transcripts have them too."""
        sizes = {}
        for name in names:
            with suppress(FileNotFoundError):  # The daemon, or another hook, took it.
                sizes[name] = os.stat(f"{self._folder}/{name}").st_size
        total, before = needed + sum(sizes.values()), len(sizes)
        for name in sorted(sizes, key=lambda name: not name.endswith(".after_tool")):
            if total <= MAX_BYTES and len(sizes) < MAX_FILES:
                break
            total -= sizes.pop(name)
            (self._folder / name).unlink(missing_ok=True)
        return before - len(sizes)


def _write_unflushed(path: Path, data: bytes) -> None:
    """Whole or not at all, but without `fsync`, which on a busy disk can take seconds."""
    draft = path.with_name(f".{path.name}")
    try:
        draft.touch(mode=0o600)
        draft.write_bytes(data)
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _mark(session: AgentSession) -> str:
    return digest(session.client, session.id, session.agent)


def _scrubbed(hook: Hook) -> Hook:
    events = tuple(filter(None, map(storable, hook.events)))
    root = roots.repository_of(real_path(hook.folder)) if hook.folder else None
    checkout = (root, roots.main_root(root)) if root else ()
    return replace(hook, events=events, call=None, summary=redact(hook.summary), checkout=checkout)


def _hook(fields: dict[str, Any], at: float) -> Hook:
    session = AgentSession(**fields["session"])
    events = tuple(_event(event, session, at) for event in fields["events"])
    hits = tuple(
        Hit(**hit | {"boundary": Boundary.from_json(hit["boundary"])})
        for hit in fields.get("hits", ())
    )
    return replace(Hook(**_with_tuples(fields)), session=session, events=events, hits=hits)


def _event(fields: dict[str, Any], session: AgentSession, at: float) -> Event:
    event = Event(**_with_tuples(fields))
    return replace(event, session=session, time=event.time or at, call=_call(fields["call"]))


def _call(fields: dict[str, Any] | None) -> ToolCall | None:
    if fields is None:
        return None
    changes = tuple(FileChange(**change) for change in fields["changes"])
    return replace(ToolCall(**_with_tuples(fields)), changes=changes)


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}
