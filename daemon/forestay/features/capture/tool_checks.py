"""Check a tool call before it runs, log what it hits, and deny it or warn."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from forestay.agents.events import ENV_FILE_WITHHELD
from forestay.agents.hooks.guarding import check_call, stop_reply
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.hooks.replies import reaches_model
from forestay.agents.known import editor_of
from forestay.base.text import shorten
from forestay.core.scope import Scope
from forestay.features.alignment.patterns import match_on_any_thread
from forestay.features.capture.sessions import HookSession
from forestay.features.capture.store import hits as log
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.context.model import Message, Session
from forestay.features.context.sessions import open_captured
from forestay.features.context.store import messages, sessions
from forestay.features.plan.store import boundaries, plans
from forestay.features.projects.locating import checkout_at
from forestay.guards.check import Rulebook
from forestay.guards.lifting import DROPS_CONSTRAINTS
from forestay.guards.messages import describe_hits
from forestay.guards.model import Hit, Outcome
from forestay.guards.requirements import Step

_PLANNING = re.compile(r"\binit(?:ialize)?_master_plan\b")
_SESSIONS, _STEPS = 10, 400


def find_hits(scope: Scope, hook: Hook, is_excluded: Callable[[str], bool]) -> Outcome:
    """Find the rules that a call hits, wherever it reaches. It waits for no write."""

    def rulebook(place: Scope) -> Rulebook:
        root = place.checkout.root
        return Rulebook(str(root), boundaries.in_force(place), partial(_history, place, hook))

    def other(root: str) -> Rulebook | None:
        if is_excluded(root):
            return None
        return rulebook(replace(scope, checkout=checkout_at(scope, root)))

    hits, unchecked = check_call(hook, scope.home, rulebook(scope), other, match_on_any_thread)
    dropped = list(_dropped_constraints(scope, hook))
    return Outcome(hits + dropped if hits and hits[0].denies else dropped + hits, unchecked)


def _dropped_constraints(scope: Scope, hook: Hook) -> Iterator[Hit]:
    """Find the constraints that a new plan would take away with the old one."""
    if (call := hook.call) is None:
        return
    called = call.command if "forestay call" in call.command else call.forestay_tool or ""
    plan = plans.current(scope) if _PLANNING.search(called) else None
    # In a worktree, a new plan stands beside the project's.
    if plan and (plan.own or not scope.checkout.is_linked):
        for each in boundaries.constraints(scope):
            parts = chain([each.description], *boundaries.boundary(each).forbids)
            if each.plan_id == plan.id and not all(part in call.text for part in parts):
                target = f'the constraint "{shorten(each.description, 200)}"'
                yield Hit(DROPS_CONSTRAINTS, "paths", "", target, str(scope.checkout.root))


def _history(scope: Scope, hook: Hook) -> Iterator[Step]:
    """List the calls that ran in this checkout or in the hook's own session, newest first."""
    own = hooked_sessions.find(scope.tx, hook.session)
    recent = {each.id for each in sessions.latest_of_all(scope.tx, scope.checkout.id, _SESSIONS)}
    results = [
        result
        for session_id in recent | ({own.session_id} if own else set())
        for result in messages.newest(
            scope.tx, session_id, _STEPS, kind="result", undone=True, clip=0
        )
    ]
    for result in sorted(results, key=lambda each: (each.ts, each.id), reverse=True):
        yield step_of(result, str(scope.checkout.root))


def step_of(result: Message, root: str) -> Step:
    is_edit = result.action == "shell" or (result.action in ("edit", "write") and not result.failed)
    edited = [os.path.join(root, path) for path in result.paths] if is_edit else []
    return Step(root, result.command, edited, result.failed)


def log_and_warn(current: HookSession, hook: Hook, hits: list[Hit]) -> Reply:
    """Log the hits, and warn once for each rule and target unless the call is stopped."""
    fresh = log_hits(current.scope, hook, hits, current.session)
    warning = describe_hits(fresh) if fresh else ""
    if reaches_model(hook):
        return Reply(warning)
    current.state.held_warning = "\n".join(filter(None, [current.state.held_warning, warning]))
    return Reply()


def log_hits(scope: Scope, hook: Hook, hits: list[Hit], own: Session | None) -> list[Hit]:
    """Log each hit in the project whose rule it is. Return those that earn a warning."""
    reply, fresh = stop_reply(hook, hits), []
    for hit in hits:
        session = _session_for(scope, hook, hit, own)
        outcome: log.Outcome = "repeated"
        if reply and hit.severity == hits[0].severity:
            outcome = "asked" if reply.asks else "denied"
        # Whether a required command has passed is news each time.
        elif not reply and (
            hit.trigger == "requires" or not log.was_warned(scope.tx, session, hit)
        ):
            outcome = "warned"
            fresh.append(hit)
        log.add(scope.tx, session, scope.now, hit, outcome, _call_mark(hook))
    return fresh


def _session_for(scope: Scope, hook: Hook, hit: Hit, own: Session | None) -> Session:
    if own and (hit.root == str(scope.checkout.root) or not os.path.isdir(hit.root)):
        return own
    there = replace(scope, checkout=checkout_at(scope, hit.root))
    if own and there.project_id == own.project_id:
        return own
    return open_captured(there, hook.session.client, hook.session.id)


def _call_mark(hook: Hook) -> str:
    """Name the call as its message will be known, so that forgetting it reaches its hits."""
    if hook.call is None or (hook.call_id and editor_of(hook.session.client).has_call_ids):
        return hook.call_id
    return log.text_mark(hook.call.redacted(ENV_FILE_WITHHELD).text)
