"""Keeps the search index. Triggers queue each new row, and unindex each erased one at once."""

import math
import time
from contextlib import closing
from functools import partial
from sqlite3 import Connection
from typing import NamedTuple

from forestay.base.text import compact_json
from forestay.core.database import Database
from forestay.core.kinds import Index
from forestay.features.declarations import stored_kinds
from forestay.features.search.model import SearchItem
from forestay.features.search.words import extra_terms

_PROJECT_SHIFT, _KIND_SHIFT = 42, 36
_ROW_MASK = (1 << _KIND_SHIFT) - 1
_BATCH_ROWS, _BATCH_CHARS = 400, 200_000
_MERGE_PAGES = 500
_PENDING = (
    "FROM search_entries e INDEXED BY search_pending WHERE e.extra IS NULL AND e.id BETWEEN ? AND ?"
)
_TEXT = f"coalesce(e.body, (SELECT content FROM messages WHERE id = e.id & {_ROW_MASK}))"
_INDEXES = {kind.search.number: (kind.name, kind.search) for kind in stored_kinds() if kind.search}


class IndexRange(NamedTuple):
    """A range of entries, in which those of one kind are in order of arrival."""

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
    return _kind_number(entry) == 0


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


def item(tx: Connection, entry: int) -> SearchItem:
    return _items(tx, _kind_number(entry), "rowid = ?", entry & _ROW_MASK)[0]


def find(tx: Connection, project_id: int, kind: str, item_id: str) -> SearchItem | None:
    number = next(number for number, (name, _) in _INDEXES.items() if name == kind)
    return next(iter(_items(tx, number, "project_id = ? AND id = ?", project_id, item_id)), None)


def _items(tx: Connection, number: int, condition: str, *values: object) -> list[SearchItem]:
    name, index = _INDEXES[number]
    fields = {"kind": f"'{name}'", "id": "id", "at": "created_at", "text": index.text}
    columns = ", ".join(f"{sql} AS {key}" for key, sql in {**fields, **index.fields}.items())
    rows = tx.execute(f"SELECT {columns} FROM {index.table} WHERE {condition}", values)
    return [SearchItem(**row) for row in rows]


def _kind_number(entry: int) -> int:
    return entry % (1 << _PROJECT_SHIFT) >> _KIND_SHIFT


async def install_triggers(database: Database) -> None:
    """Write the triggers of each kind that is new or has changed, and queue its rows."""
    query = "SELECT sql FROM sqlite_schema WHERE type = 'trigger'"
    present = await database.read(lambda tx: {sql for (sql,) in tx.execute(query)})
    for number, (_, index) in _INDEXES.items():
        # A message's text is too large to copy into its entry, so a migration wrote its triggers.
        if number and not present.issuperset(_triggers(index).values()):
            await database.write(partial(_install, index))


def _install(index: Index, tx: Connection) -> None:
    for name, sql in _triggers(index).items():
        tx.execute(f"DROP TRIGGER IF EXISTS {name}")
        tx.execute(sql)
    tx.execute(f"DELETE FROM search_entries WHERE (id >> {_KIND_SHIFT}) & 63 = {index.number}")
    tx.execute(_queueing(index))


def _triggers(index: Index) -> dict[str, str]:
    add = f"{_queueing(index)} AND rowid = new.rowid;"
    remove = f"DELETE FROM search_entries WHERE id = {_entry_id(index, 'old')};"
    return {
        (name := f"search_{index.number}_{event.lower()}"): (
            f"CREATE TRIGGER {name} AFTER {event} ON {index.table} BEGIN {body} END"
        )
        for event, body in {"INSERT": add, "DELETE": remove, "UPDATE": remove + add}.items()
    }


def _queueing(index: Index) -> str:
    return (
        f"INSERT INTO search_entries (id, body) SELECT {_entry_id(index, index.table)},"
        f" {index.text} FROM {index.table} WHERE ({index.where})"
    )


def _entry_id(index: Index, row: str) -> str:
    return f"({row}.project_id << {_PROJECT_SHIFT}) | {index.number << _KIND_SHIFT} | {row}.rowid"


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
