"""Offers `context_search`, and the state of search by meaning."""

import re
from contextlib import suppress
from datetime import datetime
from functools import partial
from sqlite3 import Connection

from pydantic import ConfigDict, Field

from forestay.agents.known import EDITORS
from forestay.base.errors import ForestayError
from forestay.base.settings import DAY, parse_duration
from forestay.base.text import compact_json, iso_time, shorten
from forestay.core.models import Arguments, Omissible, Result, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import page_chars
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.context import sessions
from forestay.features.context.store import sessions as session_store
from forestay.features.projects import store as projects
from forestay.features.search import index
from forestay.features.search.entries import EVERYTHING, IndexRange, project_of, whole_project
from forestay.features.search.meaning import Meaning, Standing, State
from forestay.features.search.model import Filters, Found, SearchHit, Speaker
from forestay.features.search.ranking import Ranking

_MOST_HITS = 50
_TITLE_CHARS = 60


class Search(Arguments):
    model_config = ConfigDict(validate_by_name=True)

    query: Text
    limit: int = Field(10, ge=1)
    cursor: int | None = Field(None, ge=0)
    session_id: str | None = None
    speaker: Speaker | None = Field(None, alias="from")
    editor: str | None = None
    since: str | None = None
    all_projects: bool = False


class Hits(Result):
    hits: list[SearchHit]
    total: int
    more_than_total: Omissible[bool] = None
    """True if the matches were too many to count."""
    next_cursor: int | None
    meaning: State
    unindexed: Omissible[int] = None
    """How many texts search by meaning has yet to index."""
    note: Omissible[str] = None


class MeaningStatus(Result):
    state: State
    model: str
    unindexed: int
    note: str | None


@operation(Effect.READ)
async def context_search(call: Call, args: Search) -> Hits:
    """Look up earlier work in plain words: messages (cut ones too), plans, rules, decisions and
    notes. since is an age, such as 7d. context_get gives a message in full.
    """

    meaning, standing = call.runtime.shared(Meaning), Standing("off")

    def search_if_ready(scope: Scope) -> Hits | IndexRange:
        span = EVERYTHING if args.all_projects else whole_project(scope.project_id)
        must_wait = scope.settings.semantic_search or index.has_pending(scope.tx, span)
        return span if must_wait else _search(args, span, meaning, standing, scope)

    if isinstance(found := await call.read(search_if_ready), Hits):
        return found
    # On a full disk, what is indexed already is still worth finding. `/health` tells the rest.
    with suppress(ForestayError):
        await index.catch_up(call.runtime.database, found)
        standing = await meaning.standing(found)
    return await call.read(partial(_search, args, found, meaning, standing))


@operation(Effect.READ, tool=False, needs_project=False)
async def semantic_status(call: Call, _: Arguments) -> MeaningStatus:
    """Whether search by meaning is ready, and how many texts it has yet to index."""
    await index.catch_up(call.runtime.database)
    state, waiting, note = await call.runtime.shared(Meaning).standing(EVERYTHING)
    model = call.runtime.settings.semantic_model
    return MeaningStatus(state=state, model=model, unindexed=waiting, note=note)


def _search(
    args: Search, span: IndexRange, meaning: Meaning, standing: Standing, scope: Scope
) -> Hits:
    filters = _filters(scope, args, span)
    ranking = Ranking(scope.tx, filters, args.query, meaning.find(scope.tx, filters, args.query))
    known = projects.all_projects(scope.tx) if args.all_projects else []
    roots = {project.id: project.root for project in known}
    hits: list[SearchHit] = []
    room, start = page_chars(scope.caller), args.cursor or 0
    for entry in ranking.entries[start:][: min(args.limit, _MOST_HITS)]:
        hit = _hit(scope, ranking.found(entry), roots.get(project_of(entry)))
        if (room := room - len(compact_json(hit.model_dump())) - 1) < 0:
            break
        hits.append(hit)
    end = start + len(hits)
    return Hits(
        hits=hits,
        total=ranking.total,
        more_than_total=ranking.has_more_than_total or None,
        next_cursor=end if end < len(ranking.entries) else None,
        meaning=standing.state,
        unindexed=standing.waiting or None,
        note=standing.note,
    )


def _filters(scope: Scope, args: Search, span: IndexRange) -> Filters:
    family = None
    if args.session_id:
        session = sessions.find(scope, args.session_id)
        family = session_store.family(scope.tx, session.id) if session else {}
    editor = known_editor(scope.tx, args.editor) if args.editor else None
    since = _moment(args.since, scope.now) if args.since else None
    return Filters(span, args.speaker, editor, since, family)


def known_editor(tx: Connection, name: str) -> str:
    """Refuse a mistyped editor, which would otherwise just find nothing."""
    if session_store.has_client(tx, name):
        return name
    for editor in EDITORS.values():
        if name.lower() in (editor.name, editor.title.lower()):
            return editor.name
    raise ForestayError(
        "invalid", f"No editor is called {shorten(name, 40)!r}. Use: {', '.join(EDITORS)}."
    )


def _moment(since: str, now: float) -> float:
    if weeks := re.fullmatch(r"(\d{1,4}) ?w", since.strip()):
        return now - int(weeks[1]) * 7 * DAY
    with suppress(ValueError):
        return now - parse_duration(since)
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(since.strip()).timestamp()
    raise ForestayError(
        "invalid",
        '`since` must be an age such as "12h", "7d" or "2w", or a date such as "2026-01-31", '
        f"not {shorten(since, 40)!r}.",
    )


def _hit(scope: Scope, found: Found, root: str | None) -> SearchHit:
    item, project_id = found.item, project_of(found.entry)
    session = session_store.find(scope.tx, project_id, item.session_id) if item.session_id else None
    is_foreign = project_id != scope.project_id and item.source != "user"
    labels = (
        f"[from another project, {root}] " * is_foreign,
        f"[superseded by {item.superseded_by}] " * bool(item.superseded_by),
    )
    return SearchHit(
        kind=item.kind,
        id=item.id,
        excerpt="".join(labels) + found.excerpt,
        cut=item.cut,
        undone=item.undone,
        ts=iso_time(item.at),
        speaker=item.speaker,
        editor=item.editor,
        session_id=session.public_id if session else None,
        session_title=sessions.title(scope.tx, session, _TITLE_CHARS) if session else None,
        superseded_by=item.superseded_by,
        source=item.source,
        project=root,
    )
