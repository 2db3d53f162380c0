"""Check a tool call before it runs, log what it hits, and deny it or warn."""

import os
from dataclasses import replace

import structlog

from forestay.agents import env_files
from forestay.agents.events import ENV_FILE_WITHHELD
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.hooks.replies import reaches_model
from forestay.agents.known import editor_of
from forestay.base.redaction import redact
from forestay.base.text import shorten
from forestay.core.scope import Scope
from forestay.features.alignment.patterns import match_on_any_thread
from forestay.features.capture.sessions import HookSession
from forestay.features.capture.store import hits as log
from forestay.features.plan.store import boundaries
from forestay.guards.check import check
from forestay.guards.messages import describe_hits
from forestay.guards.model import Action, Hit

_TARGET_CHARS = 500
_MOST_HITS = 100


def find_hits(scope: Scope, hook: Hook) -> list[Hit]:
    """Return the rules that a call hits, denials first. It only reads, so it waits for no disk."""
    call, root = hook.call, str(scope.checkout.root)
    if call is None or not (call.changes or call.command):
        return []
    folder = os.path.normpath(os.path.join(root, hook.folder, call.folder))
    action = Action(root, folder, call.changes, call.command)
    hits, unchecked = check(action, boundaries.in_force(scope), match_on_any_thread)
    for cause in unchecked:
        structlog.get_logger().warning("call not fully checked", cause=cause)
    return [replace(hit, target=_storable(hit.target, call.command)) for hit in hits[:_MOST_HITS]]


def denial(hits: list[Hit]) -> Reply | None:
    return Reply(describe_hits(hits), denies=True) if hits and hits[0].denies else None


def log_and_warn(current: HookSession, hook: Hook, hits: list[Hit]) -> Reply:
    """Log the hits, and warn once for each rule and target unless the call is denied."""
    scope, session = current.scope, current.session
    denied, fresh = any(hit.denies for hit in hits), []
    for hit in hits:
        outcome: log.Outcome = "denied" if hit.denies else "repeated"
        if not denied and not log.was_warned(scope.tx, session, hit):
            outcome = "warned"
            fresh.append(hit)
        log.add(scope.tx, session, scope.now, hit, outcome, _call_mark(hook))
    warning = describe_hits(fresh) if fresh else ""
    if reaches_model(hook):
        return Reply(warning)
    current.state.held_warning = "\n".join(filter(None, [current.state.held_warning, warning]))
    return Reply()


def _call_mark(hook: Hook) -> str:
    """Name the call as its message will be known, so that forgetting it reaches its hits."""
    if hook.call is None or (hook.call_id and editor_of(hook.session.client).has_call_ids):
        return hook.call_id
    return log.text_mark(hook.call.redacted(ENV_FILE_WITHHELD).text)


def _storable(target: str, command: str) -> str:
    if env_files.written_by(command):
        target = env_files.without_values(target)
    return shorten(redact(target), _TARGET_CHARS)
