"""Keep each project's briefs on disk, for hooks that run while the daemon is down."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import structlog

from forestay.agents.events import AgentSession
from forestay.agents.hooks.saved_briefs import Briefs, SavedBrief, SavedBriefs
from forestay.base.errors import ForestayError
from forestay.core.changes import Listener
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Checkout, Scope
from forestay.features.briefing.compose import compose
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.capture.store.sessions import SessionState
from forestay.features.context.model import Session
from forestay.features.context.store import sessions
from forestay.features.plan.store import changes
from forestay.features.projects import store as projects

log = structlog.get_logger()

_SESSIONS_PER_CHECKOUT = 4
_PAUSE_SECONDS = 0.2
_LAZY_SECONDS = 60
_SHUTDOWN_SECONDS = 0.4


class BriefCopies:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._saved = SavedBriefs(runtime.home)
        # Or an older brief could land on a newer one, and bring back what was forgotten.
        self._saving = asyncio.Lock()
        self._saved_revisions: dict[int, int] = {}
        self._stale_since: dict[int, float] = {}

    async def save_session(self, checkout: Checkout, agent: AgentSession) -> None:
        """Save the session's own brief, and the one that a new session there would get."""

        def read(scope: Scope) -> Briefs:
            state = hooked_sessions.find(scope.tx, agent)
            return _briefs(scope, checkout, [state] if state else [])

        await self._save(read, partial(self._saved.add, checkout.project_id))

    async def save_project(self, project_id: int) -> None:
        """Save all of a project's briefs, and remove those of sessions that are over."""
        await self._save(partial(_all_briefs, project_id), partial(self._saved.replace, project_id))
        self._stale_since.pop(project_id, None)

    async def erase_and_save(self, project_id: int) -> None:
        """Replace a project's briefs. The old ones go even if no new ones can be written."""
        async with self._saving:
            await asyncio.to_thread(self._saved.drop, project_id)
        await self.save_project(project_id)

    async def follow(self, listener: Listener) -> None:
        """Save at once after a change of rules, decisions or plan. The rest can wait."""
        try:
            while True:
                await self._take_changes(listener)
                await asyncio.sleep(_PAUSE_SECONDS)
        except asyncio.CancelledError:
            await self._save_before_shutdown(listener)
            raise

    async def save_stale(self, age: float = _LAZY_SECONDS) -> None:
        for project_id, since in list(self._stale_since.items()):
            if self._runtime.clock.now() - since >= age:
                await self.save_project(project_id)

    async def _take_changes(self, listener: Listener) -> None:
        # Captured writes are quiet, and their hooks save the briefs when it matters.
        changed = [change for change in await listener.wait() if not change.quiet]
        for change in changed:
            self._stale_since.setdefault(change.project_id, self._runtime.clock.now())
        for project_id, _, revision, _ in changed:
            since = self._saved_revisions.get(project_id, 0)
            self._saved_revisions[project_id] = revision
            with suppress(ForestayError):  # The storage's fault, which /health reports.
                call = Call(self._runtime, "save_briefs")
                if await call.read(partial(_plan_has_changed, project_id, since)):
                    await self.save_project(project_id)

    async def _save_before_shutdown(self, listener: Listener) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                await self._take_changes(listener)
        with suppress(TimeoutError):
            async with asyncio.timeout(_SHUTDOWN_SECONDS):
                await self.save_stale(age=0)

    async def _save(self, read: Callable[[Scope], Briefs], write: Callable[[Briefs], None]) -> None:
        async with self._saving:
            try:
                await asyncio.to_thread(write, await Call(self._runtime, "save_briefs").read(read))
            except (OSError, ForestayError) as error:
                log.warning("briefs not saved", cause=type(error).__name__)


def _plan_has_changed(project_id: int, revision: int, scope: Scope) -> bool:
    checkouts = projects.checkouts_of(scope.tx, project_id)
    return any(changes.since(replace(scope, checkout=each), revision, None) for each in checkouts)


def _all_briefs(project_id: int, scope: Scope) -> Briefs:
    briefs: Briefs = {}
    for checkout in projects.checkouts_of(scope.tx, project_id):
        if checkout.root.is_dir():
            running = hooked_sessions.running(scope.tx, checkout.id)
            latest = [each for each in running if not each.agent.agent][:_SESSIONS_PER_CHECKOUT]
            briefs |= _briefs(scope, checkout, latest)
    return briefs


def _briefs(scope: Scope, checkout: Checkout, states: list[SessionState]) -> Briefs:
    scope.checkout = checkout
    project = projects.project_at(scope.tx, str(checkout.root))
    registered = bool(project and project.registered)
    owners: dict[AgentSession | Path, Session | None] = {checkout.root: None}
    owners |= {state.agent: sessions.get(scope.tx, state.session_id) for state in states}
    briefs: Briefs = {}
    for owner, session in owners.items():
        if not (brief := compose(scope, session)).empty:
            briefs[owner] = SavedBrief(brief.text, scope.now, registered)
    return briefs
