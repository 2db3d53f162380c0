"""Tries rules on the tool calls that a project has captured."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice

from forestay.core.models import CamelResult, Moment
from forestay.core.scope import Scope
from forestay.features.alignment.patterns import match_on_any_thread
from forestay.features.briefing.paths import working_folder
from forestay.features.capture.tool_checks import step_of
from forestay.features.context.model import Message, Session
from forestay.features.context.store import messages, sessions
from forestay.features.projects import store as projects
from forestay.guards.check import Rulebook, check_everywhere
from forestay.guards.model import Action, Boundary, Hit
from forestay.guards.requirements import Step
from forestay.shell.files import FileChange

_MOST_CALLS = 5000
_SESSIONS = 200
_SECONDS = 10
_CALL_CHARS = 20_000


class WouldHit(CamelResult):
    rule_id: str
    message_id: str
    session_id: str
    client: str
    ts: Moment
    trigger: str
    target: str


class Tried(CamelResult):
    hits: list[WouldHit]
    """Newest first, up to the limit."""
    total: int
    calls: int
    """How many calls were looked at."""
    complete: bool


def run(scope: Scope, rules: Sequence[Boundary], limit: int) -> Tried:
    found, calls, deadline = [], 0, time.thread_time() + _SECONDS
    for session, call, root in islice(_calls(scope), _MOST_CALLS):
        if time.thread_time() > deadline:
            break
        calls += 1
        found += [
            WouldHit(
                rule_id=hit.boundary.id,
                message_id=call.public_id,
                session_id=session.public_id,
                client=session.client,
                ts=call.ts,
                trigger=hit.trigger,
                target=hit.target,
            )
            for hit in _hits(scope, rules, call, root)
        ]
    found.sort(key=lambda each: -each.ts)
    complete = calls < _MOST_CALLS and time.thread_time() <= deadline
    return Tried(hits=found[:limit], total=len(found), calls=calls, complete=complete)


def _calls(scope: Scope) -> Iterator[tuple[Session, Message, str]]:
    for main in sessions.of_project(scope.tx, scope.project_id, _SESSIONS):
        checkout = projects.checkout_by_id(scope.tx, main.checkout_id) or scope.checkout
        for session in (main, *sessions.subagents(scope.tx, main.id, _SESSIONS)):
            made = messages.newest(
                scope.tx, session.id, _MOST_CALLS, kind="call", undone=True, clip=_CALL_CHARS
            )
            # An imported session may have run at another path.
            root = working_folder((path for each in made for path in each.paths), checkout.root)
            acting = (each for each in made if each.command or each.action in ("edit", "write"))
            yield from ((session, each, root) for each in acting)


def _hits(scope: Scope, rules: Sequence[Boundary], call: Message, root: str) -> list[Hit]:
    def history() -> Iterator[Step]:
        place = (call.position, call.id)
        earlier = messages.newest(
            scope.tx, call.session_id, _SESSIONS, kind="result", before=place, clip=0
        )
        return (step_of(result, root) for result in earlier)

    # A stored edit holds its old and new text together. `removed` keeps the disk out of it.
    added = call.content.partition("\n")[2]
    changes = tuple(FileChange(path, "update", added, "\n") for path in call.paths)
    action, book = Action(root, root, changes, call.command), Rulebook(root, rules, history)
    hits = check_everywhere(action, book, lambda _: None, match_on_any_thread).hits
    return [hit for hit in hits if not hit.unsure]
