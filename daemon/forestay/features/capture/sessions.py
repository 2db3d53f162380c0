"""Find the session and the checkout that a hook belongs to, unless its folder is excluded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from forestay.agents.events import AgentSession
from forestay.agents.hooks.exclusion import is_excluded
from forestay.agents.hooks.model import Hook
from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.platform import real_path
from forestay.base.settings import load_settings
from forestay.core.runtime import Runtime
from forestay.core.scope import Caller, Checkout, Scope
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.capture.store.sessions import SessionState
from forestay.features.context.model import Session
from forestay.features.context.sessions import open_captured
from forestay.features.context.store import sessions
from forestay.features.projects import store as projects
from forestay.features.projects.locating import checkout_at, locate


@dataclass(slots=True)
class HookSession:
    """An agent session while one of its hooks is being answered."""

    scope: Scope
    state: SessionState

    @property
    def session(self) -> Session:
        """Read the stored session anew, since recording a message changes its counts."""
        return sessions.get(self.scope.tx, self.state.session_id)


@contextmanager
def hook_session(scope: Scope, agent: AgentSession, label: str = "") -> Iterator[HookSession]:
    """Find or start the session, act as its caller, and save its state afterwards."""
    state = hooked_sessions.find(scope.tx, agent)
    if state is None or state.checkout_id != scope.checkout.id:
        state = _started(scope, agent, label)
    current = HookSession(scope, state)
    scope.caller = Caller(agent.client, current.session.public_id)
    yield current
    hooked_sessions.save(scope.tx, state)


def _started(scope: Scope, agent: AgentSession, label: str) -> SessionState:
    if agent.agent:
        with hook_session(scope, replace(agent, agent="")) as parent:
            session = open_captured(
                scope, agent.client, agent.agent, parent=parent.session, label=label
            )
    else:
        session = open_captured(scope, agent.client, agent.id)
    return SessionState(
        session.id,
        hooked_sessions.key_of(agent),
        scope.checkout.id,
        seen_at=scope.now,
        brief_due="at_prompt",
        told_revision=scope.revision,
    )


def checkout_for(scope: Scope, hook: Hook) -> Checkout | None:
    """Return the checkout that the hook's session began in, or None outside any project."""
    begins = hook.moment == "start" and hook.source == "startup" and not hook.session.agent
    state = None if begins else hooked_sessions.find(scope.tx, replace(hook.session, agent=""))
    checkout = projects.checkout_by_id(scope.tx, state.checkout_id) if state else None
    if checkout and checkout.root.is_dir():
        return checkout
    with suppress(ForestayError):
        found = locate(scope, hook.folder)
        # Where its folder was removed, an editor may fall back to one that is no project.
        return checkout if checkout and not found.project_id else found
    return checkout or _checkout_of_gone(scope, hook)


def checkout_for_good(hook: Hook, scope: Scope) -> Checkout:
    """Record the checkout of a folder that is gone."""
    return checkout_for(scope, hook) or scope.checkout


def _checkout_of_gone(scope: Scope, hook: Hook) -> Checkout | None:
    """Place a removed folder by what was known of it, or else by what is around it."""
    if not os.path.isabs(hook.folder) or os.path.exists(hook.folder):
        return None
    if hook.checkout and os.path.isdir(hook.checkout[1]):
        return checkout_at(scope, *hook.checkout)
    if known := projects.checkout_around(scope.tx, real_path(hook.folder)):
        return known
    root = roots.repository_of(real_path(hook.folder))
    return checkout_at(scope, root) if root else None


class Exclusions:
    """The excluded folders, read again whenever config.toml changes."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._version = self._config_version()
        self._reloaded: tuple[Path, ...] | None = None

    def cover(self, folder: str | Path) -> bool:
        if (version := self._config_version()) != self._version:
            self._version = version
            with suppress(ForestayError):  # Half edited: the last good list holds.
                self._reloaded = load_settings(self._runtime.home).exclude
        folders = self._runtime.settings.exclude if self._reloaded is None else self._reloaded
        return is_excluded(str(folder), folders)

    def _config_version(self) -> tuple[int, int] | None:
        try:
            stat = os.stat(self._runtime.home.config_file)
        except OSError:
            return None
        return stat.st_mtime_ns, stat.st_size
