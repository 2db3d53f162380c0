"""Reads the Audit page: cuts and guard hits, or else the results of a search."""

from functools import partial

from forestay.base.errors import ForestayError
from forestay.core.scope import Scope
from forestay.features.capture.store import hits
from forestay.features.context import rules
from forestay.features.context.model import CutState, Session
from forestay.features.context.store import cuts, sessions
from forestay.server.dashboard.page_request import PageRequest
from forestay.server.dashboard.pages import search
from forestay.server.dashboard.pages.context import session_title
from forestay.server.dashboard.rendering import Values

_CUTS = 25
_GUARD_HITS = 10
_SESSIONS_OFFERED = 30
_STATES: dict[str, CutState | None] = {"restored": "restored", "replaced": "replaced", "all": None}


async def gather(request: PageRequest) -> Values:
    words = request.query.get("q", "").strip()
    values = await request.read(partial(_read, request, with_lists=not words))
    return values | (await search.gather(request, words) if words else {"found": None})


def _read(request: PageRequest, scope: Scope, *, with_lists: bool) -> Values:
    offered, chosen = sessions.of_project(scope.tx, scope.project_id, _SESSIONS_OFFERED), None
    if name := request.query.get("session"):
        chosen = sessions.find(scope.tx, scope.project_id, name)
        if chosen is None:
            raise ForestayError("not_found", "This project has no such session.")
        request.query["session"] = chosen.public_id
        if chosen not in offered:
            offered.append(chosen)
    values: Values = {"sessions": [(each, session_title(scope, each)) for each in offered]}
    return values | (_lists(request, scope, chosen) if with_lists else {})


def _lists(request: PageRequest, scope: Scope, session: Session | None) -> Values:
    tx, project_id, session_id = scope.tx, scope.project_id, session.id if session else None
    found = cuts.newest(
        tx,
        project_id,
        _CUTS + 1,
        session_id=session_id,
        rule=request.query.get("rule") or None,
        state=_STATES.get(request.query.get("state", ""), "active"),
        before=request.number("cuts") or None,
    )
    kept = filter(None, (cuts.find(tx, project_id, each) for each in request.kept()))
    found = sorted({*found, *kept}, key=lambda cut: -cut.id)
    before = request.number("guards") or None
    logged = hits.page(tx, project_id, session_id=session_id, before=before, limit=_GUARD_HITS + 1)
    return {
        "cuts": request.listing("cuts", found, _CUTS, lambda last, _: last.id),
        "guards": request.listing("guards", logged, _GUARD_HITS, lambda last, _: last.id),
        "rule_names": rules.CUTTING,
        "retention": scope.settings.retention,
    }
