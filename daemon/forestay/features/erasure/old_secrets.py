"""Finds and removes stored text that today's patterns would not have let in."""

import json
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from forestay.base.redaction import redact, without_binary
from forestay.base.text import compact_json
from forestay.features.context.store import erasure as messages
from forestay.features.declarations import stored_kinds

IN_BACKUPS = "*secrets*"
"""Stands for an item's id in a pending scrub, which then redacts the backups."""

_ROWS = 200
# A rule's patterns may describe a secret, and must stay as they are to match one.
_PATTERNS = ("forbids", "within", "requires")


class Finding(NamedTuple):
    table: str
    row: int
    column: str
    stored: str
    redacted: str


def tables(tx: Connection) -> list[str]:
    """List the tables of users' text. Those without row ids hold only keys and digests."""
    query = "SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT wr"
    with_rows = {row[0] for row in tx.execute(query)}
    return [table for kind in stored_kinds() for table in kind.tables if table in with_rows]


def scan(tx: Connection, table: str, after: int) -> tuple[list[Finding], int | None]:
    """Look at some rows. Also return the row to go on after, or None at the table's end."""
    query = f"SELECT rowid AS row_number, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"
    rows, found = tx.execute(query, (after, _ROWS)).fetchall(), []
    for row in map(dict, rows):
        for column, value in row.items():
            if isinstance(value, str) and column not in _PATTERNS:
                is_content = (table, column) == ("messages", "content")
                cleaned = _message(value, row["kind"]) if is_content else _field(value)
                if cleaned != value:
                    found.append(Finding(table, row["row_number"], column, value, cleaned))
    return found, rows[-1][0] if len(rows) == _ROWS else None


def remove(tx: Connection, found: list[Finding]) -> None:
    """Write the redacted texts, where the rows are still as they were read."""
    for table, row, column, stored, redacted in found:
        query = f'SELECT 1 FROM {table} WHERE rowid = ? AND "{column}" = ?'
        if not tx.execute(query, (row, stored)).fetchone():
            continue
        if (table, column) == ("messages", "content"):
            messages.replace_content(tx, row, redacted)
        else:
            tx.execute(f'UPDATE {table} SET "{column}" = ? WHERE rowid = ?', (redacted, row))


def all_in(tx: Connection) -> Iterator[list[Finding]]:
    for table in tables(tx):
        after: int | None = 0
        while after is not None:
            found, after = scan(tx, table, after)
            yield found


def _message(content: str, kind: str) -> str:
    return redact(without_binary(content) if kind == "result" else content)


def _field(text: str) -> str:
    """Redact a field, and if it is JSON each text in it, so that it stays valid."""
    try:
        value = json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        value = None
    if value is None:
        return redact(text)
    return text if (cleaned := _value(value)) == value else compact_json(cleaned)


def _value(value: object) -> object:
    if isinstance(value, list):
        return list(map(_value, value))
    if isinstance(value, dict):
        return {key: item if key in _PATTERNS else _value(item) for key, item in value.items()}
    return redact(value) if isinstance(value, str) else value
