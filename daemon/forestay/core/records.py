"""Keeps a project's records in order, and marks erased ones with tombstones."""

import sqlite3
from collections.abc import Iterator

from forestay.core.scope import Scope


def newest_first(
    scope: Scope, table: str, start: str | None = None, condition: str = "1", *values: object
) -> Iterator[sqlite3.Row]:
    """List a project's rows lazily, from the one whose id is `start`."""
    if start is not None:
        condition += (
            f" AND (place, seq) <= (SELECT place, seq FROM {table} WHERE project_id = ? AND id = ?)"
        )
        values += (scope.project_id, start)
    return scope.tx.execute(
        f"SELECT * FROM {table} WHERE project_id = ? AND {condition} ORDER BY place DESC, seq DESC",
        (scope.project_id, *values),
    )


def place(scope: Scope, table: str, made_at: float) -> float:
    """Choose where a record goes in its list.

    An imported one goes by its time. One that is made now goes last, even if a clock that was
    wrong has dated others later.
    """
    query = f"SELECT max(place) FROM {table} WHERE project_id = ?"
    last: float | None = scope.tx.execute(query, (scope.project_id,)).fetchone()[0]
    return max(made_at, last or 0) if made_at == scope.now else made_at


def erase_record(scope: Scope, table: str, record_id: str) -> sqlite3.Row | None:
    """Delete a record for good, and return its row."""
    query = f"DELETE FROM {table} WHERE project_id = ? AND id = ? RETURNING *"
    row: sqlite3.Row | None = scope.tx.execute(query, (scope.project_id, record_id)).fetchone()
    if row:
        add_tombstone(scope, record_id)
    return row


def add_tombstone(scope: Scope, record_id: str) -> None:
    """Keep an import from bringing back a record that was erased or retired."""
    scope.tx.execute(
        "INSERT OR IGNORE INTO tombstones VALUES (?, ?)", (scope.project_id, record_id)
    )


def has_tombstone(scope: Scope, record_id: str) -> bool:
    query = "SELECT 1 FROM tombstones WHERE project_id = ? AND id = ?"
    return scope.tx.execute(query, (scope.project_id, record_id)).fetchone() is not None
