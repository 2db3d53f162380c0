"""Work that a hook waits for only briefly, and that then goes on without it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable

import structlog

from forestay.core.runtime import Runtime

log = structlog.get_logger()

Work = Callable[[], Awaitable[object]]


class Background:
    """Runs one piece of work at a time for each key. Requests made meanwhile share one more run."""

    def __init__(self, _: Runtime) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}
        self._next: dict[Hashable, Work] = {}

    async def run(self, key: Hashable, work: Work, *, wait: float | None) -> None:
        """Start the work, and return when it has finished or after `wait` seconds."""
        self._next[key] = work
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._work_off(key))
        await asyncio.wait([self._tasks[key]], timeout=wait)

    async def aclose(self) -> None:
        """Cancel the work. Whatever is cut short starts again from its stored position."""
        if tasks := list(self._tasks.values()):
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _work_off(self, key: Hashable) -> None:
        try:
            while work := self._next.pop(key, None):
                await work()
        except Exception:
            log.exception("capture failed in the background")
        finally:
            del self._tasks[key]
