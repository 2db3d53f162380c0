"""Checks a hook's tool call and words the reply, the same in the daemon and without it."""

import os
from collections.abc import Callable
from dataclasses import replace

from forestay.agents import env_files
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.known import editor_of
from forestay.base.home import Home
from forestay.base.redaction import redact
from forestay.base.text import shorten
from forestay.guards import lifting
from forestay.guards.check import CHECK_SECONDS, Rulebook, check_everywhere
from forestay.guards.messages import describe_hits
from forestay.guards.model import Action, Hit, Outcome
from forestay.guards.patterns import Matcher

_TARGET_CHARS = 500
_MOST_HITS = 100


def check_call(
    hook: Hook,
    home: Home,
    own: Rulebook,
    rulebook_of: Callable[[str], Rulebook | None],
    matcher: Matcher,
    seconds: float = CHECK_SECONDS,
) -> Outcome:
    """Find what a call hits, with targets that are fit to store."""
    call = hook.call
    if call is None or not (call.changes or call.command):
        return Outcome([], [])
    folder = os.path.normpath(os.path.join(own.root, hook.folder, call.folder))
    action = Action(own.root, folder, call.changes, call.command)
    built_in = lifting.boundaries_for(action, home)

    def with_built_in(book: Rulebook) -> Rulebook:
        return book._replace(boundaries=[*book.boundaries, *built_in])

    def other(root: str) -> Rulebook:
        return with_built_in(rulebook_of(root) or Rulebook(root, []))

    hits, unchecked = check_everywhere(action, with_built_in(own), other, matcher, seconds)
    stored = [replace(hit, target=_storable(hit.target, call.command)) for hit in hits[:_MOST_HITS]]
    return Outcome(stored, unchecked)


def stop_reply(hook: Hook, hits: list[Hit]) -> Reply | None:
    """Return the reply that denies a call or asks about it, if its hits call for one."""
    if not hits or hits[0].severity == "warn":
        return None
    asks = hits[0].severity == "ask" and editor_of(hook.session.client).can_ask(hook)
    return Reply(describe_hits(hits, can_ask=asks), denies=not asks, asks=asks)


def _storable(target: str, command: str) -> str:
    if env_files.written_by(command):
        target = env_files.without_values(target)
    return shorten(redact(target), _TARGET_CHARS)
