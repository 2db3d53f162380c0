"""Reads what a brief says about a session. Every read is bounded, whatever the session's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from forestay.core.scope import Scope
from forestay.features.briefing.conversation import Conversation, read_conversation, request_in_hand
from forestay.features.briefing.digest import Digest, digest
from forestay.features.context import rules
from forestay.features.context.model import Checkpoint, Message, Session
from forestay.features.context.store import messages, sessions

_RECENT = 240
_ANSWERS = 30
_CHANGES = 60
_MARKED = 20
_CHECKPOINTS = 3
_SESSIONS = 4
_SESSIONS_SEARCHED = 200
_QUICK_FIXES, _QUICK_FIX_MESSAGES = 3, 40
_LONGEST = 16_000
_OPENING = 2_000


class Peer(NamedTuple):
    """Another session, or a subagent."""

    session: Session
    task: str
    checkpoints: Sequence[Checkpoint] = ()


@dataclass(frozen=True, slots=True)
class Work:
    """Each list is newest first."""

    recent: Sequence[Message] = ()
    conversation: Conversation = field(default_factory=Conversation)
    answers: Sequence[Message] = ()
    pins: Sequence[Message] = ()
    unverified: Sequence[Message] = ()
    dropped: Sequence[Message] = ()
    checkpoints: Sequence[Checkpoint] = ()
    unread_checkpoints: int = 0
    subagents: Sequence[Peer] = ()
    is_subagent: bool = False
    resumed_from: Session | None = None
    digest: Digest = field(default_factory=lambda: digest([]))

    @property
    def size(self) -> int:
        return sum(len(message.content) for message in self.recent if message.kind == "result")

    @property
    def is_unfinished(self) -> bool:
        """Whether a step is open, a check fails, or the agent never gave its last word."""
        spoken = [m.kind for m in self.recent if m.kind in ("prompt", "answer", "call")]
        is_open = any(not task.done for task in self.digest.todo)
        return is_open or bool(self.digest.failing) or spoken[:1] not in ([], ["answer"])


def sessions_in_use(scope: Scope) -> list[Session]:
    """List the checkout's sessions that hold something, most recently active first.

    Those in which no person spoke, such as an editor's own runs, come after all others.
    """
    latest = sessions.latest(scope.tx, scope.checkout.id, 5 * _SESSIONS)
    used = [session for session in latest if session.messages]
    return sorted(used, key=lambda session: not is_attended(scope, session))[:_SESSIONS]


def last_substantial(scope: Scope, before: Session | None = None) -> Session | None:
    """Find the latest session that did real work, other than `before`.

    A quick fix of one prompt does not hide the longer session just before it.
    """
    latest = sessions.latest(scope.tx, scope.checkout.id, _SESSIONS_SEARCHED)
    others = (each for each in latest if not before or each.id != before.id)
    found = list(islice((each for each in others if is_substantial(scope, each)), _QUICK_FIXES + 1))
    longer = (each for each in found if not _is_quick_fix(each))
    return next(longer, found[0] if found else None)


def _is_quick_fix(session: Session) -> bool:
    is_short = session.prompts == 1 and session.messages < _QUICK_FIX_MESSAGES
    return is_short and not session.continues_id


def is_substantial(scope: Scope, session: Session) -> bool:
    """Tell a piece of work from a passing question: it changed files, or went on for a while."""
    if session.continues_id or session.prompts > 2:
        return True
    if not is_attended(scope, session):
        return False
    calls = messages.newest(scope.tx, session.id, _RECENT, kind="call", clip=0)
    return bool(calls) and (session.prompts > 1 or bool(digest(calls).files_changed))


def is_attended(scope: Scope, session: Session) -> bool:
    """Tell whether a person spoke in it. One that `context_add` feeds may lack their words."""
    if session.prompts or session.continues_id or session.client_id is None:
        return True
    find = partial(messages.newest, scope.tx, session.id, 1, clip=0)
    return bool(
        find(kind="notice", action="plan") or find(kind="summary") or not find(kind="notice")
    )


def read_work(scope: Scope, session: Session, others: Iterable[Session]) -> Work:
    lineage = sessions.lineage(scope.tx, session)
    recent = latest_messages(scope, lineage, _RECENT)
    marked = partial(latest_messages, scope, lineage, _MARKED)
    others = {each.id: each for each in (*lineage[:-1], *others)}.values()
    # A pin is meant to last, so those of the sessions before this one count too.
    pins = [pin for source in (session, *others) for pin in _pins(scope, source)]
    dropped = marked(rule=rules.FAILED_APPROACH) + [
        m for m in marked(status="dead") if not m.is_cut
    ]
    running = sessions.subagents(scope.tx, session.id, _MARKED, running=True)
    return Work(
        recent=recent,
        conversation=read_conversation(scope.tx, lineage),
        answers=latest_messages(scope, lineage, _ANSWERS, kind="answer"),
        pins=pins,
        unverified=[m for m in marked(rule=rules.UNVERIFIED) if not m.is_cut],
        dropped=_newest_first(dropped),
        checkpoints=messages.checkpoints(scope.tx, session.id, _CHECKPOINTS),
        unread_checkpoints=max(session.checkpoints - _CHECKPOINTS, 0),
        resumed_from=lineage[-2] if len(lineage) > 1 and not session.forked_at else None,
        is_subagent=session.parent_id is not None,
        subagents=[Peer(agent, _assignment(scope, agent)) for agent in running],
        digest=digest(recent + _older_actions(scope, recent)),
    )


def peer(scope: Scope, session: Session) -> Peer:
    asked = [m.content[:_OPENING] for m in request_in_hand(scope.tx, session) if m.kind == "prompt"]
    return Peer(session, " / ".join(asked), messages.checkpoints(scope.tx, session.id, 1))


def _assignment(scope: Scope, subagent: Session) -> str:
    first = messages.first_prompts(scope.tx, subagent.id, 1, _OPENING)
    return "".join(each.content for each in first if not each.is_cut)


def latest_messages(
    scope: Scope, lineage: list[Session], limit: int, **filters: Any
) -> list[Message]:
    """List the newest messages of a session, and then of those that it continues."""
    found: list[Message] = []
    filters.setdefault("clip", _LONGEST)
    took_turns = sessions.took_turns(lineage)
    for session in reversed(lineage):
        more = limit if took_turns else limit - len(found)
        found += messages.newest(scope.tx, session.id, more, before=session.end, **filters)
    return _newest_first(found)[:limit] if took_turns else found


def _pins(scope: Scope, session: Session) -> list[Message]:
    newest = partial(messages.newest, scope.tx, session.id, _MARKED, clip=_LONGEST)
    kept = _newest_first(newest(status="keep") + newest(rule=rules.PINNED))
    return [m for m in kept if m.kind != "checkpoint" and m.rule != rules.CHECKPOINT_MARKER]


def _older_actions(scope: Scope, recent: list[Message]) -> list[Message]:
    """Read the edits and the to-do list that have left the recent messages, but still matter."""
    if len(recent) < _RECENT:
        return []
    tx, last = scope.tx, recent[-1]
    older = partial(messages.newest, tx, last.session_id, _CHANGES, before=(last.position, last.id))
    todo = older(action="todo", clip=_LONGEST)
    # A numbered task gets its number in the result.
    numbered = (messages.find_by_call(tx, m.session_id, m.call_id, "result", 500) for m in todo)
    changes = older(action="edit", clip=0) + older(action="write", clip=0)
    return _newest_first([*changes, *todo, *filter(None, numbered)])


def _newest_first(found: list[Message]) -> list[Message]:
    return sorted({m.id: m for m in found}.values(), key=lambda m: (-m.position, -m.id))
