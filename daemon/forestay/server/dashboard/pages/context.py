"""Reads the Context pages: sessions with their charts, briefs, receipts and messages."""

from dataclasses import replace
from typing import Any

from forestay.base.errors import ForestayError
from forestay.base.text import one_line
from forestay.core.scope import Scope
from forestay.features.briefing.cache import Briefs
from forestay.features.briefing.compose import compose
from forestay.features.capture.store import receipts
from forestay.features.context.model import Session
from forestay.features.context.store import cuts, messages, sessions
from forestay.features.projects import store as projects
from forestay.server.dashboard import chart
from forestay.server.dashboard.page_request import Listing, PageRequest, whole_number
from forestay.server.dashboard.pages.overview import file_report, is_active
from forestay.server.dashboard.rendering import Values, passages

_MESSAGES = 30
_RECEIPTS = 5
_MESSAGE_CHARS = 1_400
_TITLE_CHARS = 400
_MOST_MARKS = 50

VIEWS: dict[str, dict[str, Any]] = {
    "all": {},
    "requests": {"kind": "prompt"},
    "answers": {"kind": "answer"},
    "pinned": {"status": "keep"},
    "checkpoints": {"kind": "checkpoint"},
    "compactions": {"kind": "summary"},
}


async def gather_sessions(request: PageRequest) -> Values:
    def read(scope: Scope) -> Values:
        counts = sessions.count_by_client(scope.tx, scope.project_id)
        size = 4 if len(counts) > 1 else 8
        return {
            "editors": [_editor(request, scope, *counted, size) for counted in counts.items()],
            "brief": request.runtime.shared(Briefs).get(scope),
            "file": file_report(request, scope.checkout),
            "writes_file": scope.settings.context_file,
            "receipts": _receipts(request, scope, None),
        }

    return await request.read(read)


async def gather_session(request: PageRequest) -> Values:
    def read(scope: Scope) -> Values:
        tx = scope.tx
        session = sessions.find(tx, scope.project_id, request.path_params["session"])
        if session is None:
            raise ForestayError("not_found", "This project has no such session.")
        own_checkout = projects.checkout_by_id(tx, session.checkout_id) or scope.checkout
        found = messages.newest(
            tx,
            session.id,
            _MESSAGES + 1,
            before=_place(request.query.get("messages", "")),
            clip=_MESSAGE_CHARS,
            **VIEWS.get(request.query.get("view", ""), {}),
        )
        offset = request.number("subagents")
        subagents = request.sliced("subagents", sessions.subagents(tx, session.id, offset + 11), 10)
        return {
            "summary": _summary(scope, session, 160),
            "parent": sessions.get(tx, session.parent_id) if session.parent_id else None,
            "subagents": subagents,
            "titles": {each.id: session_title(scope, each) for each in subagents.rows},
            "brief": compose(replace(scope, checkout=own_checkout), session),
            "receipts": _receipts(request, scope, session),
            "views": list(VIEWS),
            "messages": request.listing(
                "messages", found, _MESSAGES, lambda last, _: f"{last.position}.{last.id}"
            ),
        }

    return await request.read(read)


async def gather_message(request: PageRequest) -> Values:
    def read(scope: Scope) -> Values:
        message = messages.find(scope.tx, scope.project_id, request.path_params["message"])
        if message is None:
            raise ForestayError(
                "not_found", "There is no such message. It may have been forgotten or purged."
            )
        return {
            "message": message,
            "passages": passages(message.content, message.cut_ranges or ()),
            "session": sessions.get(scope.tx, message.session_id),
            "cut": message.cut_id and cuts.find(scope.tx, scope.project_id, message.cut_id),
            "retention": scope.settings.retention,
        }

    return await request.read(read)


def session_title(scope: Scope, session: Session) -> str:
    """Return the session's label, or else the start of its first prompt."""
    if session.label:
        return session.label
    prompt = next(iter(messages.first_prompts(scope.tx, session.id, 1, 2 * _TITLE_CHARS)), None)
    return one_line(prompt.content)[:_TITLE_CHARS] if prompt else session.public_id


def _editor(request: PageRequest, scope: Scope, client: str, count: int, size: int) -> Values:
    name = f"sessions-{client}"
    offset = request.number(name)
    found = sessions.of_project(scope.tx, scope.project_id, size + 1, offset, client)
    listing = request.listing(name, found, size, lambda *_: offset + size)
    summaries = [_summary(scope, session, 60) for session in listing.rows]
    return {"id": name, "client": client, "count": count, "page": listing, "summaries": summaries}


def _summary(scope: Scope, session: Session, points: int) -> Values:
    tx = scope.tx
    compactions = receipts.page(tx, scope.project_id, session_id=session.id, limit=_MOST_MARKS)
    series = messages.token_series(tx, session.id, points)
    return {
        "session": session,
        "title": session_title(scope, session),
        "active": is_active(scope, session),
        "checkout": projects.checkout_by_id(tx, session.checkout_id),
        "chart": chart.draw(series, [receipt.at for receipt in compactions]),
    }


def _receipts(
    request: PageRequest, scope: Scope, session: Session | None
) -> Listing[receipts.Compaction]:
    found = receipts.page(
        scope.tx,
        scope.project_id,
        session_id=session.id if session else None,
        before=request.number("receipts") or None,
        limit=_RECEIPTS + 1,
    )
    return request.listing("receipts", found, _RECEIPTS, lambda last, _: last.id)


def _place(cursor: str) -> messages.Place:
    position, _, message_id = cursor.partition(".")
    if not whole_number(message_id):
        return messages.LAST
    return whole_number(position), whole_number(message_id)
