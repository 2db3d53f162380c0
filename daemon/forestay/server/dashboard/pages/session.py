"""Reads a session's page: a stretch of its messages, oldest first, and the briefs it was given.

The query says where the stretch starts, so messages that arrive never move what is being read.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from forestay.base.errors import ForestayError
from forestay.base.limits import BYTES_PER_TOKEN
from forestay.base.settings import MINUTE
from forestay.core.scope import Scope
from forestay.features.briefing.compose import compose
from forestay.features.capture.store import briefs, hits, receipts
from forestay.features.context.model import Message, Session
from forestay.features.context.store import messages, reading, sessions
from forestay.features.context.store.messages import FIRST, LAST, Place
from forestay.features.projects import store as projects
from forestay.features.search import query as search_query
from forestay.features.search.excerpts import matched_words
from forestay.server.dashboard.page_request import PageRequest, whole_number
from forestay.server.dashboard.pages.context import receipt_listing, session_title, summary_of
from forestay.server.dashboard.rendering import Values, passages

_MESSAGES = 60
_LEAD_IN = 5
# The last page leaves room for what arrives while it is open.
_AT_THE_END = 20
_MESSAGE_CHARS = 6_000
_BRIEFS = 6
_SAME_COMPACTION = 5 * MINUTE


class Row(NamedTuple):
    message: Message
    is_whole: bool


class Turns(NamedTuple):
    """The links that turn the page. Each is None where there is nothing more that way."""

    start: str | None
    earlier: str | None
    later: str | None
    latest: str | None


async def gather(request: PageRequest) -> Values:
    return await request.read(partial(_read, request))


def _read(request: PageRequest, scope: Scope) -> Values:
    tx = scope.tx
    session = sessions.find(tx, scope.project_id, request.path_params["session"])
    if session is None:
        raise ForestayError("not_found", "This project has no such session.")
    offset = request.number("subagents")
    subagents = request.sliced("subagents", sessions.subagents(tx, session.id, offset + 11), 10)
    terms = search_query.parse(request.query.get("q", ""))

    def with_matches(text: str) -> Iterator[tuple[str, bool]]:
        return passages(text, matched_words(text, terms))

    return {
        **_stretch(request, scope, session),
        **_brief(request, scope, session),
        "summary": summary_of(scope, session, 160),
        "parent": sessions.get(tx, session.parent_id) if session.parent_id else None,
        "subagents": subagents,
        "titles": {each.id: session_title(scope, each) for each in subagents.rows},
        "receipts": receipt_listing(request, scope, session),
        "with_matches": with_matches,
        "with_trims": lambda message: passages(message.content, message.cut_ranges),
    }


def _stretch(request: PageRequest, scope: Scope, session: Session) -> Values:
    view = name if (name := request.query.get("view", "")) in reading.VIEWS else "all"
    before = partial(reading.before, scope.tx, session.id, view=view, clip=0)
    hit = hits.find(scope.tx, session.id, request.number("hit"))
    wanted = _wanted(request, scope, session, hit)
    start = _place(request.query.get("messages", ""))
    if start is None and wanted:
        start = reading.place_of([*before(reading.place_of(wanted), _LEAD_IN), wanted][0])
    start = start or FIRST
    found = reading.starting_at(scope.tx, session.id, start, _MESSAGES + 1, view, _MESSAGE_CHARS)
    end = reading.place_of(found.pop()) if len(found) > _MESSAGES else None

    rows = {m.id: Row(m, m.tokens * BYTES_PER_TOKEN <= _MESSAGE_CHARS) for m in found}
    kept = (messages.find(scope.tx, scope.project_id, each) for each in request.kept())
    for message in filter(None, (wanted, *kept)):
        if message.session_id == session.id and start <= reading.place_of(message) < (end or LAST):
            rows[message.id] = Row(message, is_whole=True)

    def link(place: Place) -> str:
        return f"{request.link(messages=_cursor(place))}#messages"

    earlier = before(start, _MESSAGES)
    return {
        "view": view,
        "views": list(reading.VIEWS),
        "start": _cursor(start),
        "rows": sorted(rows.values(), key=lambda row: reading.place_of(row.message)),
        "wanted": wanted,
        "hit": hit,
        "turns": Turns(
            link(FIRST) if earlier else None,
            link(reading.place_of(earlier[0])) if earlier else None,
            link(end) if end else None,
            link(reading.place_of(before(LAST, _AT_THE_END)[0])) if end else None,
        ),
    }


def _wanted(
    request: PageRequest, scope: Scope, session: Session, hit: hits.LoggedHit | None
) -> Message | None:
    """Find the message that a link leads to: by its id, or from a guard hit or a receipt."""
    tx, found = scope.tx, None
    receipt = receipts.get(tx, request.number("receipt"))
    if public_id := request.query.get("at"):
        found = messages.find(tx, scope.project_id, public_id)
    elif hit:
        call = messages.find_by_call(tx, session.id, hit.call_mark or "", "call", 0)
        found = call or reading.nearest_in_time(tx, session.id, hit.at)
    elif receipt and receipt.session == session.public_id:
        summaries = messages.newest(tx, session.id, 100, kind="summary", clip=0)
        near = [each for each in summaries if abs(each.ts - receipt.at) < _SAME_COMPACTION]
        found = min(near, key=lambda each: abs(each.ts - receipt.at), default=None)
        found = found or reading.nearest_in_time(tx, session.id, receipt.at)
    return messages.get(tx, found.id) if found and found.session_id == session.id else None


def _brief(request: PageRequest, scope: Scope, session: Session) -> Values:
    """Give the brief that was injected, or else the one that the session would get now."""
    injected = None
    if request.query.get("brief") != "now":
        injected = briefs.of_session(scope.tx, session.id, request.number("brief"))
    checkout = projects.checkout_by_id(scope.tx, session.checkout_id) or scope.checkout
    return {
        "injected": injected,
        "brief": injected or compose(replace(scope, checkout=checkout), session),
        "brief_times": briefs.times(scope.tx, session.id, _BRIEFS),
    }


def _cursor(place: Place) -> str:
    return "start" if place == FIRST else "{}.{}".format(*place)


def _place(cursor: str) -> Place | None:
    position, _, message_id = cursor.partition(".")
    if whole_number(message_id):
        return whole_number(position), whole_number(message_id)
    return FIRST if cursor else None
