"""Offers `context_search`."""

from contextlib import suppress
from functools import partial
from itertools import accumulate

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.text import compact_json, iso_time
from forestay.core.models import Arguments, Result, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import PAGE_CHARS
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.context import sessions
from forestay.features.search import index, query, ranking
from forestay.features.search.excerpts import excerpt
from forestay.features.search.model import SearchHit, SearchItem

_MOST_HITS = 50


class Search(Arguments):
    query: Text
    limit: int = Field(10, ge=1)
    session_id: str | None = None


class Hits(Result):
    hits: list[SearchHit]


@operation(Effect.READ)
async def context_search(call: Call, args: Search) -> Hits:
    """Look up earlier work in plain words: messages (cut ones too), decisions, notes and handoffs.
    context_get gives a message in full.
    """

    def search_if_indexed(scope: Scope) -> Hits | None:
        behind = index.has_pending(scope.tx, index.whole_project(scope.project_id))
        return None if behind else _search(scope, args)

    if found := await call.read(search_if_indexed):
        return found
    # On a full disk, what is indexed already is still worth finding. `/health` tells the rest.
    with suppress(ForestayError):
        span = index.whole_project(call.checkout.project_id)
        await index.catch_up(call.runtime.database, span)
    return await call.read(partial(_search, args=args))


def _search(scope: Scope, args: Search) -> Hits:
    spans = index.spans(scope.project_id)
    if args.session_id:
        session = sessions.find(scope, args.session_id)
        spans = [index.session_range(scope.tx, scope.project_id, session.id)] if session else []
    terms, limit = query.parse(args.query), min(args.limit, _MOST_HITS)
    ranked = ranking.best_documents(scope.tx, spans, terms, args.query, limit)
    ranked = ranking.successors_first(scope.tx, scope.project_id, ranked)[:limit]
    hits = [_hit(found, terms) for found in ranked]
    sizes = accumulate(len(compact_json(vars(hit))) for hit in hits)
    return Hits(hits=[hit for hit, size in zip(hits, sizes, strict=True) if size <= PAGE_CHARS])


def _hit(found: SearchItem, terms: list[query.Term]) -> SearchHit:
    label = f"[superseded by {found.superseded_by}] " if found.superseded_by else ""
    has_fields = found.kind in ("decision", "handoff")
    text = found.text.replace("\n", " · ") if has_fields else found.text
    return SearchHit(
        kind=found.kind,
        id=found.id,
        excerpt=label + excerpt(text, terms),
        cut=found.cut,
        ts=iso_time(found.at),
        session_id=found.session_id,
        superseded_by=found.superseded_by,
    )
