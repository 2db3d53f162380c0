"""Wakes listeners after a commit. A slow listener blocks nobody and misses nothing."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class ProjectChange(NamedTuple):
    project_id: int
    root: Path
    revision: int
    quiet: bool = False
    """True while only mid-turn capture has written, which CONTEXT.md does not follow."""


class Listener:
    def __init__(self) -> None:
        self._pending: dict[int, ProjectChange] = {}
        self._woken = asyncio.Event()

    async def wait(self) -> list[ProjectChange]:
        """The latest change of each project that changed since the last call."""
        await self._woken.wait()
        self._woken.clear()
        pending, self._pending = self._pending, {}
        return list(pending.values())

    def notify(self, change: ProjectChange) -> None:
        earlier = self._pending.get(change.project_id)
        if earlier and change.quiet and not earlier.quiet:
            change = change._replace(quiet=False)
        self._pending[change.project_id] = change
        self._woken.set()


class Changes:
    def __init__(self) -> None:
        self._listeners: set[Listener] = set()

    @contextmanager
    def listen(self) -> Iterator[Listener]:
        listener = Listener()
        self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._listeners.remove(listener)

    def announce(self, change: ProjectChange) -> None:
        for listener in self._listeners:
            listener.notify(change)
