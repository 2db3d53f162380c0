"""Keeps every CONTEXT.md in step with its project, and marks the ones that have gone stale.

File events are only hints, since a watch goes deaf when its folder is replaced or remounted.
The sweep is what guarantees that nothing is missed.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from itertools import count
from pathlib import Path

import structlog
import watchfiles

from forestay.base.errors import ForestayError
from forestay.core.changes import Listener
from forestay.core.runtime import Call, Runtime
from forestay.features.briefing import context_file
from forestay.features.briefing.context_file import ContextFile, ContextFiles
from forestay.features.briefing.disk import NAME, OTHER_NAME

SWEEP_SECONDS = 3.0
FOLLOW_SECONDS = 1.0
"""How long a change waits for others before it is written."""

_SWEEPS_PER_RELOAD = 10
_POLL_MILLISECONDS = 250

log = structlog.get_logger()


async def run(runtime: Runtime) -> None:
    """Write and watch the files until cancelled."""
    runtime.health["watcher"] = "ok"
    if not runtime.settings.context_file:
        await asyncio.Event().wait()
    with runtime.changes.listen() as listener:
        await _Worker(runtime).run(listener)


async def publish_for(call: Call) -> dict[str, str | None]:
    """Write the file that an operation asked for. Return fields to add to its result."""
    report = await context_file.publish(call.runtime, call.checkout)
    if report.context_file_state in ("unwritable", "root_missing"):
        return report.model_dump(exclude={"stale"}) | {"context_file": None}
    return {"context_file": report.context_file}


class _Worker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._files = runtime.shared(ContextFiles)
        self._tasks = asyncio.TaskGroup()
        self._behind: dict[int, int] = {}
        """For each project with a change to follow, its latest revision."""
        self._following: set[int] = set()
        self._watched: frozenset[Path] = frozenset()
        self._stop_watching = asyncio.Event()

    async def run(self, listener: Listener) -> None:
        async with self._tasks:
            self._tasks.create_task(self._sweep_forever())
            while True:
                for change in await listener.wait():
                    if not change.quiet:
                        self._follow_soon(change.project_id, change.revision)

    def _follow_soon(self, project_id: int, revision: int) -> None:
        self._behind[project_id] = revision
        if project_id not in self._following:
            self._following.add(project_id)
            self._tasks.create_task(self._follow(project_id))

    async def _follow(self, project_id: int) -> None:
        """Rewrite a project's files after a short wait, so that a burst of changes is one write."""

        async def write_files() -> None:
            revision = self._behind.pop(project_id)
            for file in await self._files.in_project(project_id):
                await file.write(unless_at=revision)

        while project_id in self._behind:
            await asyncio.sleep(FOLLOW_SECONDS)
            await self._attempt(write_files)
        self._following.remove(project_id)

    async def _sweep_forever(self) -> None:
        await self._attempt(self._catch_up)
        for number in count(1):
            if number % _SWEEPS_PER_RELOAD == 0:
                await self._attempt(self._files.reload)
            await self._attempt(self._sweep)
            await self._runtime.clock.sleep(self._time_to_next_sweep())

    async def _catch_up(self) -> None:
        """Write what the last daemon committed but did not live to write."""
        for file in await self._files.reload():
            await file.look()
            call = Call(self._runtime, "write_context_file", file.checkout)
            if file.disk.is_behind(await call.read(lambda scope: scope.revision)):
                await file.write(renew_date=False)

    async def _sweep(self) -> None:
        files = list(self._files.by_root.values())
        for file in files:
            await file.look()
            if file.owed and file.disk.condition.state != "root_missing":
                await file.write()
        self._watch(frozenset(file.disk.root for file in files if _has_root(file)))
        self._runtime.health["watcher"] = "ok"

    def _time_to_next_sweep(self) -> float:
        now = self._runtime.clock.now()
        due = (file.disk.due_at for file in self._files.by_root.values())
        # A file that is written during the nap must not go stale long before it ends.
        longest = min(SWEEP_SECONDS, max(self._runtime.settings.stale_after, 0.5))
        return min([longest, *(max(at - now, 0.05) for at in due if at is not None)])

    def _watch(self, roots: frozenset[Path]) -> None:
        """Watch these roots. A watcher's roots are fixed, so a change starts a new one."""
        if roots != self._watched:
            previous, self._stop_watching = self._stop_watching, asyncio.Event()
            self._watched = roots
            if roots:
                self._tasks.create_task(self._watch_until(roots, self._stop_watching))
            previous.set()

    async def _watch_until(self, roots: Collection[Path], stop: asyncio.Event) -> None:
        events = watchfiles.awatch(
            *roots,
            watch_filter=lambda _, path: path.endswith((NAME, OTHER_NAME)),
            debounce=2 * _POLL_MILLISECONDS,
            step=_POLL_MILLISECONDS,
            stop_event=stop,
            recursive=False,
            ignore_permission_denied=True,
        )
        try:
            async for batch in events:
                for root in {Path(path).parent for _, path in batch}:
                    if file := self._files.by_root.get(root):
                        await self._attempt(file.look)
        except* (OSError, RuntimeError) as failure:
            # Such as a root that vanished, a name that is not UTF-8, or no inotify watches left.
            log.warning("watcher_restarting", cause=type(failure.exceptions[0]).__name__)
            if not stop.is_set():
                self._watched = frozenset()
        finally:
            stop.set()

    async def _attempt(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except ForestayError as error:  # The database's own health says more.
            log.warning("context_files_delayed", code=error.code)
        except Exception:
            self._runtime.health["watcher"] = "failing"
            log.exception("context_files_failed")


def _has_root(file: ContextFile) -> bool:
    return file.disk.condition.state != "root_missing"
