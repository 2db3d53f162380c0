"""Reads the results of a search, which take the place of the Audit page's lists."""

from collections.abc import Iterator

from forestay.features.context.store import sessions
from forestay.features.search import query as search_query
from forestay.features.search.excerpts import matched_words
from forestay.server.dashboard.page_request import PageRequest
from forestay.server.dashboard.rendering import Values, passages

_HITS = 20


async def gather(request: PageRequest, words: str) -> Values:
    editors = await request.read(lambda s: sessions.count_by_client(s.tx, s.project_id))
    filters = {name: request.query.get(name) or None for name in ("from", "editor", "since")}
    filters["session_id"] = request.query.get("session") or None
    offset, terms = request.number("results"), search_query.parse(words)
    found = await request.ask("context_search", query=words, limit=_HITS, cursor=offset, **filters)

    def with_matches(excerpt: str) -> Iterator[tuple[str, bool]]:
        return passages(excerpt, matched_words(excerpt, terms))

    def link(cursor: int) -> str:
        return f"{request.link(results=cursor)}#results"

    return {
        "found": found,
        "offset": offset,
        "previous": link(max(offset - _HITS, 0)) if offset else None,
        "following": link(found["next_cursor"]) if found["next_cursor"] else None,
        "is_filtered": any(filters.values()),
        "editors": list(filter(None, editors)),
        "with_matches": with_matches,
    }
