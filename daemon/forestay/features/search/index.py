"""The search index. Triggers queue each new row, and unindex each erased one at once.

This is the one place that reads other features' tables: the index is a view of them.
"""

import math
import time
from contextlib import closing
from functools import partial
from sqlite3 import Connection
from typing import NamedTuple

from forestay.base.text import compact_json
from forestay.core.database import Database
from forestay.features.search.model import Kind, SearchItem
from forestay.features.search.words import extra_terms

_PROJECT_SHIFT, _SOURCE_SHIFT = 42, 40
_ROW_MASK = (1 << _SOURCE_SHIFT) - 1
_BATCH_ROWS, _BATCH_CHARS = 400, 200_000
_MERGE_PAGES = 500
_PENDING = (
    "FROM search_entries e INDEXED BY search_pending WHERE e.extra IS NULL AND e.id BETWEEN ? AND ?"
)
_TEXT = f"coalesce(e.body, (SELECT content FROM messages WHERE id = e.id & {_ROW_MASK}))"
_RECORDS: dict[int, tuple[Kind, str]] = {
    1: ("decision", "SELECT id, created_at, superseded_by FROM decisions WHERE seq = ?"),
    2: ("note", "SELECT id, created_at, NULL FROM notes WHERE seq = ?"),
    3: ("handoff", "SELECT id, created_at, NULL FROM handoffs WHERE seq = ?"),
}


class IndexRange(NamedTuple):
    """A range of entries, in which those of one source are in order of arrival."""

    first: int
    last: int
    session_row: int | None = None


EVERYTHING = IndexRange(0, 2**63 - 1)


def whole_project(project_id: int) -> IndexRange:
    return IndexRange(project_id << _PROJECT_SHIFT, ((project_id + 1) << _PROJECT_SHIFT) - 1)


def spans(project_id: int) -> list[IndexRange]:
    """Messages apart from the rest, so that a flood of output cannot bury a decision."""
    first, last, _ = whole_project(project_id)
    return [IndexRange(first, first + _ROW_MASK), IndexRange(first + _ROW_MASK + 1, last)]


def session_range(tx: Connection, project_id: int, session_row: int) -> IndexRange:
    low, high = tx.execute(
        "SELECT min(id), max(id) FROM messages WHERE session_id = ?", (session_row,)
    ).fetchone()
    first = project_id << _PROJECT_SHIFT
    return IndexRange(first + (low or 0), first + (high or 0), session_row)


def is_message(entry: int) -> bool:
    return _source(entry) == 0


def has_pending(tx: Connection, span: IndexRange) -> bool:
    return tx.execute(f"SELECT 1 {_PENDING} LIMIT 1", span[:2]).fetchone() is not None


def index_batch(tx: Connection, span: IndexRange) -> bool:
    """Index a few queued entries. True if more are waiting."""
    room, extras = _BATCH_CHARS, {}
    query = f"SELECT e.id, {_TEXT} {_PENDING} ORDER BY e.id LIMIT {_BATCH_ROWS}"
    with closing(tx.execute(query, span[:2])) as pending:
        for entry, text in pending:
            extras[entry] = extra_terms(text)
            if (room := room - len(text)) < 0:
                break
    batch = (compact_json(extras),)
    tx.execute(
        f"INSERT INTO search_index (rowid, body, extra) SELECT e.id, {_TEXT}, new.value"
        " FROM json_each(?) new CROSS JOIN search_entries e ON e.id = CAST(new.key AS INTEGER)",
        batch,
    )
    tx.execute(
        "UPDATE search_entries SET extra = new.value FROM json_each(?) new"
        " WHERE search_entries.id = CAST(new.key AS INTEGER)",
        batch,
    )
    return has_pending(tx, span)


def merge_step(tx: Connection) -> bool:
    """Erased words stay in the index until its segments are merged. True until that is done."""
    before = tx.total_changes
    tx.execute(
        "INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", (-_MERGE_PAGES,)
    )
    return tx.total_changes - before > 1


def newest_matches(tx: Connection, span: IndexRange, match: str, limit: int) -> dict[int, float]:
    """Each entry's BM25 score. Only these rows are scored, however many match."""
    in_session = (
        f"AND (SELECT session_id FROM messages WHERE id = search_index.rowid & {_ROW_MASK}) = :row"
    )
    rows = tx.execute(
        "SELECT rowid, -bm25(search_index) FROM search_index WHERE search_index MATCH :match"
        f" AND rowid BETWEEN :first AND :last {in_session if span.session_row else ''}"
        " ORDER BY rowid DESC LIMIT :limit",
        {"match": match, "limit": limit, "row": span.session_row, **span._asdict()},
    )
    return dict(map(tuple, rows))


def entry_matches(tx: Connection, entry: int, match: str) -> bool:
    query = "SELECT 1 FROM search_index WHERE search_index MATCH ? AND rowid = ?"
    return tx.execute(query, (match, entry)).fetchone() is not None


def document(tx: Connection, entry: int) -> SearchItem:
    if not is_message(entry):
        kind, query = _RECORDS[_source(entry)]
        public_id, at, successor = tx.execute(query, (entry & _ROW_MASK,)).fetchone()
        (body,) = tx.execute("SELECT body FROM search_entries WHERE id = ?", (entry,)).fetchone()
        return SearchItem(kind, public_id, body, at, superseded_by=successor)
    public_id, text, at, cut, session_id, message_kind = tx.execute(
        "SELECT m.public_id, content, ts, cut_id, s.public_id, kind"
        " FROM messages m JOIN sessions s ON s.id = m.session_id WHERE m.id = ?",
        (entry & _ROW_MASK,),
    ).fetchone()
    kind = "checkpoint" if message_kind == "checkpoint" else "message"
    return SearchItem(kind, public_id, text, at, cut is not None, session_id, message_kind)


def decision(tx: Connection, project_id: int, decision_id: str) -> SearchItem | None:
    query = "SELECT seq FROM decisions WHERE project_id = ? AND id = ?"
    row = tx.execute(query, (project_id, decision_id)).fetchone()
    entry = row and project_id << _PROJECT_SHIFT | 1 << _SOURCE_SHIFT | row["seq"]
    return document(tx, entry) if entry else None


def _source(entry: int) -> int:
    return entry >> _SOURCE_SHIFT & 3


async def catch_up(
    database: Database, span: IndexRange = EVERYTHING, seconds: float = math.inf
) -> bool:
    """Index queued entries, and tell whether none is left.

    Each batch is a transaction, so other writers get their turn. The last one is awaited even
    after `seconds`, since abandoned batches would pile up ahead of writes.
    """
    end = time.monotonic() + seconds
    pending = await database.read(partial(has_pending, span=span))
    while pending:
        pending = await database.write(partial(index_batch, span=span))
        if time.monotonic() >= end:
            break
    return not pending


async def drop_erased_words(database: Database) -> None:
    while await database.write(merge_step):
        pass
