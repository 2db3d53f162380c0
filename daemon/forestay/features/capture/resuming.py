"""Hands a session over to another agent, in pages."""

import asyncio
import re
from functools import partial
from typing import Annotated

from pydantic import Field

from forestay.agents.events import digest
from forestay.agents.hooks.model import Hook
from forestay.agents.known import EDITORS, editor_of
from forestay.base.errors import ForestayError
from forestay.base.text import count_tokens, shorten
from forestay.core.models import Arguments, Omissible, Result
from forestay.core.operation import Effect, operation
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.briefing import handover
from forestay.features.briefing.work import is_attended
from forestay.features.capture import session_end
from forestay.features.capture.ingest import follow_resume
from forestay.features.capture.sessions import HookSession
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.context.continuing import go_on_from
from forestay.features.context.model import Session
from forestay.features.context.pages import head_within
from forestay.features.context.store import sessions

_SESSIONS_SEARCHED = 200
# For the result's other fields, and what an editor wraps it in.
_OTHER_CHARS = 3_000
_NOT_A_LETTER = re.compile(r"[\W_]")
_CURSOR = re.compile(r"(.+)@(\d{1,7})@(\d{1,8})@(\w+)")


class Wanted(Arguments):
    session_id: Annotated[str | None, Field(description="Or an editor's name")] = None
    budget_tokens: Annotated[int, Field(ge=500, le=200_000)] = 10_000


class PageWanted(Wanted):
    cursor: str | None = None


class Handover(Result):
    session_id: str
    client: str
    text: str
    tokens: int
    warning: Omissible[str] = None
    next_cursor: str | None = None


@operation(Effect.READ, tool=False)
async def get_handover(call: Call, args: Wanted) -> Handover:
    """Get a session's whole handover."""
    return await _handover(call, args)


@operation(Effect.WRITE)
async def context_resume(call: Call, args: PageWanted) -> Handover:
    """When asked to carry on from another session or editor, get its handover, by default the
    latest one's. Read every page."""
    offset, version = 0, None
    if args.cursor:
        if not (found := _CURSOR.fullmatch(args.cursor)):
            raise _start_again("`cursor` is not a `next_cursor` from context_resume")
        args = PageWanted(session_id=found[1], budget_tokens=min(max(int(found[2]), 500), 200_000))
        offset, version = int(found[3]), found[4]
    else:
        # First, since the claims that this moves are part of the text.
        args = args.model_copy(update={"session_id": await call.write(partial(_take_over, args))})
    whole = await _handover(call, args)
    if version not in (None, digest(whole.text)):
        raise _start_again("The session or the checkout has changed since the last page")
    room = editor_of(call.caller.client or "").result_chars - _OTHER_CHARS
    page = head_within(whole.text[offset:], room)
    end = offset + len(page)
    cursor = f"{whole.session_id}@{args.budget_tokens}@{end}@{digest(whole.text)}"
    more = {"text": page, "next_cursor": cursor if end < len(whole.text) else None}
    return whole.model_copy(update=more)


def follow_opening_prompt(current: HookSession, hook: Hook) -> None:
    """Link a session that `forestay resume --in` started, whether or not its agent calls a tool."""
    if follow_resume(current.scope, current.session, hook.events):
        current.state.brief_due = "now"


async def _handover(call: Call, args: Wanted) -> Handover:
    def read(scope: Scope) -> tuple[Session, bool, handover.Material]:
        session = _find(scope, args.session_id)
        running = any(
            state.session_id == session.id and not session_end.is_over(scope, state)
            for state in hooked_sessions.running(scope.tx, session.checkout_id)
        )
        return session, running, handover.gather(scope, session, args.budget_tokens, running)

    session, running, material = await call.read(read)
    text = await asyncio.to_thread(handover.lay_out, material, args.budget_tokens)
    warning = (
        f"Session {session.public_id} is still running in {editor_of(session.client).title}. "
        "Close it there, or two agents may work on the same files."
    )
    return Handover(
        session_id=session.public_id,
        client=session.client,
        text=text,
        tokens=count_tokens(text),
        warning=warning if running else None,
    )


def _take_over(args: Wanted, scope: Scope) -> str:
    earlier = _find(scope, args.session_id)
    if own := sessions.find(scope.tx, scope.project_id, scope.caller.session or ""):
        go_on_from(scope, own, earlier)
    return earlier.public_id


def _find(scope: Scope, name: str | None) -> Session:
    """Find a session by its id, or else the checkout's latest, of one editor or of any."""
    editor = _editor_named(name or "")
    if name and not editor:
        if found := sessions.find(scope.tx, scope.project_id, name):
            return found
        problem = f"This project has no session {shorten(name, 80)!r}."
    else:
        for each in sessions.latest(scope.tx, scope.checkout.id, _SESSIONS_SEARCHED):
            is_other = each.messages and each.public_id != scope.caller.session
            if is_other and editor in (None, each.client) and is_attended(scope, each):
                return each
        problem = f"{scope.checkout.root} has no {name or 'earlier'} session to resume."
    raise ForestayError(
        "not_found",
        f"{problem} `forestay sessions` lists them, and `forestay import` adds older ones.",
    )


def _editor_named(name: str) -> str | None:
    """Accept an editor's title too, however it is spaced: an agent passes on what it heard."""
    wanted = _NOT_A_LETTER.sub("", name.lower())
    for editor in EDITORS.values():
        if wanted in (_NOT_A_LETTER.sub("", each.lower()) for each in (editor.name, editor.title)):
            return editor.name
    return None


def _start_again(cause: str) -> ForestayError:
    return ForestayError("invalid", f"{cause}. Start again without `cursor`.")
