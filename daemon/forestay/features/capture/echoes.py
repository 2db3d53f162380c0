"""Recognise an event that has already come through another hook.

Cursor and VS Code can run Claude Code's hooks beside their own, and Cursor announces a shell
command by two events. Each event must be answered and logged once, whichever hook is first.
"""

from dataclasses import dataclass, replace
from typing import Any

from forestay.agents.events import AgentSession, digest
from forestay.agents.hooks.model import Hook
from forestay.agents.known import editor_of
from forestay.core.runtime import Runtime

_SECONDS_APART = 60
_REMEMBERED = 500


@dataclass(slots=True)
class _Report:
    at: float
    routes: set[tuple[str, str]]


class Echoes:
    def __init__(self, runtime: Runtime) -> None:
        self._clock = runtime.clock
        self._reports: dict[str, _Report] = {}
        self._with_own_hooks: dict[AgentSession, None] = {}

    def marked(self, hook: Hook) -> Hook:
        """Return the hook with `is_echo` set, and without `via` if its editor's own hooks run."""
        if not editor_of(hook.session.client).repeats_events:
            return hook
        mark, route, now = _mark(hook), (hook.via, hook.name), self._clock.now()
        report = self._reports.get(mark)
        # The same event by the same route is a new one that looks alike.
        if report is None or route in report.routes or abs(now - report.at) > _SECONDS_APART:
            report = _Report(now, set())
        is_echo = bool(report.routes)
        report.routes.add(route)
        _remember(self._reports, mark, report)
        if not hook.via:
            _remember(self._with_own_hooks, hook.session, None)
        via = "" if hook.session in self._with_own_hooks else hook.via
        return replace(hook, is_echo=is_echo, via=via)


def _remember(recent: dict[Any, Any], key: object, value: object) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]


def _mark(hook: Hook) -> str:
    if hook.call and hook.moment == "before_tool":
        return digest(
            hook.session, hook.moment, hook.call.command or (hook.call_id, hook.call.text)
        )
    return digest(hook.session, hook.moment, hook.call_id, *(event.text for event in hook.events))
