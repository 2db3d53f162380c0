"""Reads the Audit page: cuts, guard hits and search."""

import re
from collections.abc import Iterator
from functools import partial

from forestay.base.errors import ForestayError
from forestay.core.scope import Scope
from forestay.features.capture.store import hits
from forestay.features.context import rules
from forestay.features.context.model import CutState
from forestay.features.context.store import cuts, sessions
from forestay.features.search import query as search_query
from forestay.features.search.words import fold
from forestay.server.dashboard.page_request import PageRequest
from forestay.server.dashboard.pages.context import session_title
from forestay.server.dashboard.rendering import Values, passages

_CUTS = 25
_GUARD_HITS = 10
_SESSIONS_OFFERED = 30
_SEARCH_HITS = 50
_STATES: dict[str, CutState | None] = {"restored": "restored", "replaced": "replaced", "all": None}


async def gather(request: PageRequest) -> Values:
    values = await request.read(lambda scope: _read(request, scope))
    if words := request.query.get("q", "").strip():
        found = await request.ask("context_search", query=words, limit=_SEARCH_HITS)
        values["results"] = request.sliced("results", found["hits"], 10)
        values["with_matches"] = partial(_with_matches, words)
    return values


def _with_matches(words: str, excerpt: str) -> Iterator[tuple[str, bool]]:
    """Mark what was searched for, to the word's end, with or without a plural's s."""
    typed = sorted({term.typed for term in search_query.parse(words)}, key=len, reverse=True)
    wanted = "|".join(re.escape(word) + "?" * word[3:].endswith("s") for word in typed)
    found = re.finditer(f"(?:{wanted})[a-z]*", fold(excerpt))
    return passages(excerpt, (match.span() for match in found))


def _read(request: PageRequest, scope: Scope) -> Values:
    tx, project_id, query = scope.tx, scope.project_id, request.query
    offered, chosen = sessions.of_project(tx, project_id, _SESSIONS_OFFERED), None
    if query.get("session"):
        chosen = sessions.find(tx, project_id, query["session"])
        if chosen is None:
            raise ForestayError("not_found", "This project has no such session.")
        if chosen not in offered:
            offered.append(chosen)
    found = cuts.newest(
        tx,
        project_id,
        _CUTS + 1,
        session_id=chosen.id if chosen else None,
        rule=query.get("rule") or None,
        state=_STATES.get(query.get("state", ""), "active"),
        before=request.number("cuts") or None,
    )
    logged = hits.page(
        tx, project_id, before=request.number("guards") or None, limit=_GUARD_HITS + 1
    )
    return {
        "cuts": request.listing("cuts", found, _CUTS, lambda last, _: last.id),
        "guards": request.listing("guards", logged, _GUARD_HITS, lambda last, _: last.id),
        "results": None,
        "rule_names": rules.CUTTING,
        "sessions": [(session, session_title(scope, session)) for session in offered],
        "retention": scope.settings.retention,
    }
