"""Keeps the search index. Triggers queue each new row, and unindex each erased one at once."""

import math
import time
from contextlib import closing
from functools import partial
from hashlib import blake2b
from sqlite3 import Connection

from forestay.base.text import compact_json
from forestay.core.database import Database
from forestay.core.kinds import Index
from forestay.features.declarations import stored_kinds
from forestay.features.search.entries import (
    EVERYTHING,
    KIND_MASK,
    KIND_SHIFT,
    PROJECT_SHIFT,
    ROW_MASK,
    TIER_SHIFT,
    IndexRange,
    kind_number,
    project_of,
    tier_of,
    voice_of,
)
from forestay.features.search.model import SearchItem
from forestay.features.search.words import extra_terms

WITH_MESSAGE = f"LEFT JOIN messages m ON m.id = e.id & {ROW_MASK} AND NOT e.id & {KIND_MASK}"
TEXT = "coalesce(e.body, m.content)"
"""An entry `e`'s text, after `WITH_MESSAGE`."""

_BATCH_ROWS, _BATCH_CHARS = 400, 200_000
_MERGE_PAGES = 500
_QUEUE = "search_entries e INDEXED BY search_pending"
_PENDING = "e.extra IS NULL AND e.id BETWEEN ? AND ?"
_INDEXES = {kind.search.number: (kind.name, kind.search) for kind in stored_kinds() if kind.search}


def has_pending(tx: Connection, span: IndexRange) -> bool:
    query = f"SELECT 1 FROM {_QUEUE} WHERE {_PENDING} LIMIT 1"
    return tx.execute(query, span).fetchone() is not None


def index_batch(tx: Connection, span: IndexRange) -> bool:
    """Index a few queued entries. True if more are waiting."""
    room, batch = _BATCH_CHARS, []
    # A subagent's prompt is an agent's words.
    query = (
        f"SELECT e.id, {TEXT}, iif(m.kind = 'prompt' AND s.parent_id, 'answer', m.kind), m.action"
        f" FROM {_QUEUE} {WITH_MESSAGE} LEFT JOIN sessions s ON s.id = m.session_id"
        f" WHERE {_PENDING} ORDER BY e.id LIMIT {_BATCH_ROWS}"
    )
    with closing(tx.execute(query, span)) as pending:
        for entry, text, kind, action in pending:
            tier = tier_of(voice_of(kind, action), text)
            batch.append((entry, tier, _digest(text), extra_terms(text)))
            if (room := room - len(text)) < 0:
                break
    # In the order of their rows, or FTS5 would start a segment for each.
    batch.sort(key=lambda new: new[0] | new[1] << TIER_SHIFT)
    tx.execute(
        "UPDATE search_entries SET tier = json_extract(value, '$[1]'),"
        " digest = json_extract(value, '$[2]'), extra = json_extract(value, '$[3]')"
        " FROM json_each(?) WHERE search_entries.id = json_extract(value, '$[0]')",
        (compact_json(batch),),
    )
    tx.execute(
        "INSERT INTO search_index (rowid, body, extra)"
        f" SELECT e.id | (e.tier << {TIER_SHIFT}), {TEXT}, e.extra"
        f" FROM json_each(?) new CROSS JOIN search_entries e ON e.id = new.value {WITH_MESSAGE}",
        (compact_json([entry for entry, *_ in batch]),),
    )
    return has_pending(tx, span)


def _digest(text: str) -> int:
    words = b" ".join(text.encode(errors="replace").split())
    return int.from_bytes(blake2b(words, digest_size=7).digest())


def merge_step(tx: Connection, begin: bool = True) -> bool:
    """Merge a part of the index's segments, which drops erased words. True until that is done.

    To `begin` takes in every segment. Doing so at each step would start over after any write.
    """
    before, pages = tx.total_changes, -_MERGE_PAGES if begin else _MERGE_PAGES
    tx.execute("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", (pages,))
    return tx.total_changes - before > 1


def item(tx: Connection, entry: int) -> SearchItem:
    name, index = _INDEXES[kind_number(entry)]
    fields = {"kind": f"'{name}'", "id": "id", "at": "created_at", "text": index.text}
    columns = ", ".join(f"{sql} AS {key}" for key, sql in {**fields, **index.fields}.items())
    query = f"SELECT {columns} FROM {index.table} WHERE rowid = ?"
    return SearchItem(**tx.execute(query, (entry & ROW_MASK,)).fetchone())


def sibling(tx: Connection, entry: int, item_id: str) -> int | None:
    """Find the entry of the same project and kind whose item has this id."""
    _, index = _INDEXES[kind_number(entry)]
    query = f"SELECT rowid FROM {index.table} WHERE project_id = ? AND id = ?"
    row = tx.execute(query, (project_of(entry), item_id)).fetchone()
    return entry & ~ROW_MASK | int(row[0]) if row else None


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
    tx.execute(f"DELETE FROM search_entries WHERE (id >> {KIND_SHIFT}) & 63 = {index.number}")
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
    return f"({row}.project_id << {PROJECT_SHIFT}) | {index.number << KIND_SHIFT} | {row}.rowid"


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
    more = await database.write(merge_step)
    while more:
        more = await database.write(partial(merge_step, begin=False))
