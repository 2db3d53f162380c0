"""Lists sessions and reads them, for `forestay sessions` and `forestay show`."""

from itertools import accumulate, takewhile

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.text import iso_time, one_line, shorten
from forestay.core.models import Arguments, Result, Text
from forestay.core.operation import Effect, operation
from forestay.core.scope import Scope
from forestay.features.context.model import Kind, Message, Session
from forestay.features.context.sessions import title
from forestay.features.context.store import cuts, messages, reading, sessions
from forestay.features.projects import store as projects
from forestay.features.search.entries import voice_of
from forestay.features.search.model import SPEAKERS, Speaker
from forestay.features.search.operations.search import known_editor

_TITLE_CHARS = 200
_SUBAGENTS = 200
_PAGE_MESSAGES, _PAGE_TOKENS = 500, 500_000


class Listing(Arguments):
    editor: str | None = None
    limit: int = Field(20, ge=1, le=1000)
    cursor: int = Field(0, ge=0, lt=2**62)


class SessionSummary(Result):
    session_id: str
    editor: str | None
    branch: str | None
    started: str
    active: str
    messages: int
    tokens: int
    title: str
    first_request: str | None
    parent_id: str | None
    subagent_ids: list[str]


class Sessions(Result):
    sessions: list[SessionSummary]
    total: int
    next_cursor: int | None


class Reading(Arguments):
    id: Text
    around: int = Field(6, ge=0, le=1000)
    """How many messages to give on each side of one."""
    cursor: str | None = Field(None, pattern=r"^-?[0-9]{1,18}\.[0-9]{1,18}$")


class ReadMessage(Result):
    message_id: str
    ts: str
    kind: Kind
    speaker: Speaker
    action: str
    tool: str
    call_id: str
    subject: str
    content: str
    failed: bool
    cut: bool
    trimmed: bool
    pinned: bool
    undone: bool


class Stretch(Result):
    session: SessionSummary
    messages: list[ReadMessage]
    message_id: str | None = None
    """The message that was asked for, if it was not a whole session."""
    has_earlier: bool = False
    has_later: bool = False
    next_cursor: str | None = None


@operation(Effect.READ, tool=False)
def list_sessions(scope: Scope, args: Listing) -> Sessions:
    """The project's sessions, most recently active first."""
    editor = known_editor(scope.tx, args.editor) if args.editor else None
    found = sessions.of_project(scope.tx, scope.project_id, args.limit, args.cursor, editor)
    counts = sessions.count_by_client(scope.tx, scope.project_id)
    total, end = counts.get(editor, 0) if editor else sum(counts.values()), args.cursor + len(found)
    return Sessions(
        sessions=[_summary(scope, session) for session in found],
        total=total,
        next_cursor=end if end < total else None,
    )


@operation(Effect.READ, tool=False)
def read_session(scope: Scope, args: Reading) -> Stretch:
    """A session from its start, or a message among its neighbours, whether cut or not."""
    session, message = _find(scope, args.id.strip())
    tx, summary = scope.tx, _summary(scope, session)
    if message:
        place = reading.place_of(message)
        earlier = reading.before(tx, session.id, place, args.around + 1)
        later = reading.starting_at(tx, session.id, place, args.around + 2)
        has_earlier = len(earlier) > args.around
        shown = [*earlier[has_earlier:], *later[: args.around + 1]]
        return Stretch(
            session=summary,
            messages=[_shown(session, each) for each in shown],
            message_id=message.public_id,
            has_earlier=has_earlier,
            has_later=len(later) > args.around + 1,
        )
    position, row = map(int, args.cursor.split(".")) if args.cursor else messages.FIRST
    found = reading.starting_at(tx, session.id, (position, row), _PAGE_MESSAGES + 1)
    sizes = accumulate((each.tokens for each in found[: _PAGE_MESSAGES - 1]), initial=0)
    count = sum(1 for _ in takewhile(lambda size: size < _PAGE_TOKENS, sizes))
    return Stretch(
        session=summary,
        messages=[_shown(session, each) for each in found[:count]],
        next_cursor="{}.{}".format(*reading.place_of(found[count])) if found[count:] else None,
    )


def _find(scope: Scope, name: str) -> tuple[Session, Message | None]:
    """Look in this project first. A hit of `search --all-projects` may be in any."""
    tx = scope.tx
    for project_id in (scope.project_id, *(each.id for each in projects.all_projects(tx))):
        if session := sessions.find(tx, project_id, name):
            return session, None
        cut = cuts.find(tx, project_id, name)
        if message := messages.find(tx, project_id, cut.message_id if cut else name):
            return sessions.get(tx, message.session_id), message
    raise ForestayError(
        "not_found",
        f"There is no session, message or cut {shorten(name, 80)!r}. It may have been forgotten "
        "or purged. `forestay sessions` and `forestay search` show ids.",
    )


def _summary(scope: Scope, session: Session) -> SessionSummary:
    tx = scope.tx
    prompts = messages.first_prompts(tx, session.id, 1, 8 * _TITLE_CHARS)
    return SessionSummary(
        session_id=session.public_id,
        editor=session.client or None,
        branch=session.branch,
        started=iso_time(session.started_at),
        active=iso_time(session.active_at),
        messages=session.messages,
        tokens=session.tokens,
        title=title(tx, session, _TITLE_CHARS),
        first_request=shorten(one_line(prompts[0].content), _TITLE_CHARS) if prompts else None,
        parent_id=sessions.get(tx, session.parent_id).public_id if session.parent_id else None,
        subagent_ids=[s.public_id for s in sessions.subagents(tx, session.id, _SUBAGENTS)][::-1],
    )


def _shown(session: Session, message: Message) -> ReadMessage:
    is_delegated = message.kind == "prompt" and session.parent_id is not None
    return ReadMessage(
        message_id=message.public_id,
        ts=iso_time(message.ts),
        kind=message.kind,
        speaker="agent" if is_delegated else SPEAKERS[voice_of(message.kind, message.action)],
        action=message.action,
        tool=message.tool,
        call_id=message.call_id,
        subject=message.subject,
        content=message.content,
        failed=bool(message.failed),
        cut=message.is_cut,
        trimmed=message.is_trimmed,
        pinned=message.status == "keep",
        undone=message.is_undone,
    )
