"""Reads the Context pages: sessions with their charts, the brief, receipts, and one message."""

from forestay.base.errors import ForestayError
from forestay.core.scope import Scope
from forestay.features.briefing import disk
from forestay.features.briefing.cache import Briefs
from forestay.features.capture.store import receipts
from forestay.features.context.model import Session
from forestay.features.context.sessions import title
from forestay.features.context.store import cuts, messages, sessions
from forestay.features.projects import store as projects
from forestay.server.dashboard import chart
from forestay.server.dashboard.page_request import Listing, PageRequest
from forestay.server.dashboard.pages.overview import file_report, is_active
from forestay.server.dashboard.rendering import Values, passages

_RECEIPTS = 5
_TITLE_CHARS = 400
_MOST_MARKS = 50


async def gather_sessions(request: PageRequest) -> Values:
    def read(scope: Scope) -> Values:
        counts = sessions.count_by_client(scope.tx, scope.project_id)
        size = 4 if len(counts) > 1 else 8
        return {
            "editors": [_editor(request, scope, *counted, size) for counted in counts.items()],
            "brief": request.runtime.shared(Briefs).get(scope),
            "file": file_report(request, scope.checkout),
            "file_name": disk.path_in(scope.checkout.root).name,
            "writes_file": scope.settings.context_file,
            "receipts": receipt_listing(request, scope, None),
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
    return title(scope.tx, session, _TITLE_CHARS)


def _editor(request: PageRequest, scope: Scope, client: str, count: int, size: int) -> Values:
    name = f"sessions-{client}"
    offset = request.number(name)
    found = sessions.of_project(scope.tx, scope.project_id, size + 1, offset, client)
    listing = request.listing(name, found, size, lambda *_: offset + size)
    summaries = [summary_of(scope, session, 60) for session in listing.rows]
    return {"id": name, "client": client, "count": count, "page": listing, "summaries": summaries}


def summary_of(scope: Scope, session: Session, points: int) -> Values:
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


def receipt_listing(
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
