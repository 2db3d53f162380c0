"""Links a fork to the session that it was forked from, at the place where it left."""

from itertools import pairwise

from forestay.agents.events import Event
from forestay.core.scope import Scope
from forestay.features.context.continuing import go_on_from
from forestay.features.context.model import Message, Session
from forestay.features.context.recording import clipped
from forestay.features.context.store import messages, sessions

# How long after an editor has stamped a prompt its hook may still be on the way.
_HOOK_DELAY_SECONDS = 60


def link_by_transcript(
    scope: Scope, session: Session, first: Event, shared: Message | None
) -> None:
    """Link a fork whose transcript names its original, or shares messages with it."""
    tx = scope.tx
    if session.continues_id and session.forked_at is None:
        return  # The user has said which session it continues.
    if shared:
        original = sessions.get(tx, shared.session_id)
        is_further = not session.forked_at or shared.position > session.forked_at
        if is_further and original.client == session.client:
            go_on_from(scope, session, original, shared.position)
    elif first.forked_from and not session.continues_id:
        named = sessions.find_captured(tx, scope.project_id, session.client, first.forked_from)
        if named:
            go_on_from(scope, session, named, int((first.time or scope.now) * 1_000_000))


def copied_from(scope: Scope, session: Session, event: Event) -> Session | None:
    """Return the session that a fork copied an event from, going by the event's time."""
    original = None
    if event.time and session.forked_at:
        for earlier, later in reversed(list(pairwise(sessions.lineage(scope.tx, session)))):
            if event.time * 1_000_000 > (later.forked_at or 0):
                break
            original = earlier
    return original


def link_by_prompt(scope: Scope, session: Session, copy: Event) -> None:
    """Link a fork that knows only the words and the time of a prompt that it copied."""
    if (session.continues_id and session.forked_at is None) or not copy.time:
        return
    tx, times = scope.tx, (copy.time, copy.time + _HOOK_DELAY_SECONDS)
    prompt = messages.find_by_words(tx, session, copy.kind, clipped(copy.text), times)
    if prompt and prompt.session_id != session.id and prompt.position > (session.forked_at or 0):
        left_at = messages.position_before(tx, prompt.session_id, messages.end_of_turn(tx, prompt))
        go_on_from(scope, session, sessions.get(tx, prompt.session_id), left_at)
