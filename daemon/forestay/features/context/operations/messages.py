"""Adding, marking and reading messages."""

from typing import Annotated, ClassVar, Literal

from pydantic import StringConstraints

from forestay.core.models import Arguments, Result, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import page_chars
from forestay.core.scope import Scope
from forestay.features.context import pages, pruning, recording, sessions
from forestay.features.context.model import Kind, NewMessage, Status
from forestay.features.context.store import messages

_KINDS: dict[str, Kind] = {"user": "prompt", "assistant": "answer", "tool": "result"}


class SessionIdArguments(Arguments):
    label: str = ""


class SessionId(Result):
    session_id: str


class AddArguments(sessions.SessionArguments):
    long_fields: ClassVar[frozenset[str]] = frozenset({"content"})

    content: Annotated[str, StringConstraints(min_length=1)]
    role: Literal["user", "assistant", "tool"] = "assistant"


class Added(Result):
    message_id: str
    session_id: str
    status: Status
    rule: str | None
    tokens: int
    pruned: int


class MarkArguments(Arguments):
    message_id: Text
    status: Status


class Marked(Result):
    message_id: str
    status: Status


class GetArguments(sessions.SessionArguments):
    cursor: str | None = None
    message_id: str | None = None


class Page(Result):
    messages: list[pages.ShownMessage]
    next_cursor: str | None


@operation(Effect.READ)
def context_session_id(scope: Scope, args: SessionIdArguments) -> SessionId:
    """Get today's session id for this checkout. A label gives a separate session."""
    return SessionId(session_id=sessions.day_session_id(scope, args.label))


@operation(Effect.WRITE)
def context_add(scope: Scope, args: AddArguments) -> Added:
    """Record a message. [keep] pins it, [done] or [dead] lets it be cut, [?] flags a guess."""
    session = sessions.find_or_start(scope, args.session_id)
    recorded = recording.record(scope, session, [NewMessage(_KINDS[args.role], args.content)])
    if recorded.cut_count or recorded.checkpoint_count:
        scope.want_context_file()
    (message,) = recorded.added
    return Added(
        message_id=message.public_id,
        session_id=session.public_id,
        status=message.status,
        rule=message.rule,
        tokens=message.tokens,
        pruned=recorded.cut_count,
    )


@operation(Effect.WRITE)
def context_mark(scope: Scope, args: MarkArguments) -> Marked:
    """Override a message's status: keep is never cut, dead and candidate go at the next prune."""
    message = pruning.require_message(scope, args.message_id)
    pruning.mark(scope, message, args.status)
    return Marked(message_id=message.public_id, status=args.status)


@operation(Effect.READ)
def context_get(scope: Scope, args: GetArguments) -> Page:
    """Read a session's live messages in order, or one message in full even if it was cut."""
    start = pages.Cursor.parse(args.cursor) if args.cursor else None
    if args.message_id:
        message = pruning.require_message(scope, args.message_id)
        shown, following = pages.page([message], start, full=True, room=page_chars(scope.caller))
    elif start and start.full:
        found = messages.in_project(scope.tx, scope.project_id, start.message)
        shown, following = pages.page(found, start, full=True, room=page_chars(scope.caller))
    elif session := sessions.find(scope, args.session_id):
        place = (start.position, start.message) if start else messages.FIRST
        shown, following = pages.page(
            messages.in_order(scope.tx, session.id, place, live=True),
            start,
            room=page_chars(scope.caller),
        )
    else:
        shown, following = [], None
    return Page(messages=shown, next_cursor=str(following) if following else None)
