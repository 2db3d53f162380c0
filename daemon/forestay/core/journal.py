"""Records who wrote to a project, and when."""

import sqlite3

from forestay.core.scope import Scope


def record(scope: Scope, operation: str) -> int:
    """Raise the project's revision, and return it."""
    revision, caller = scope.revision, scope.caller
    scope.tx.execute(
        "INSERT INTO journal SELECT id, ?, ?, ?, ?, ?, ? FROM projects WHERE id = ?",
        (
            revision,
            scope.now,
            operation,
            caller.client,
            caller.session,
            scope.checkout.id,
            scope.project_id,
        ),
    )
    return revision


def last_activity(tx: sqlite3.Connection, project_id: int) -> float | None:
    """Tell when a client last wrote. The daemon's own upkeep has no client."""
    row = tx.execute(
        "SELECT at FROM journal WHERE project_id = ? AND coalesce(client, session) IS NOT NULL"
        " ORDER BY revision DESC LIMIT 1",
        (project_id,),
    ).fetchone()
    return row["at"] if row else None


def trim(tx: sqlite3.Connection, before: float) -> None:
    """Delete old rows. A project keeps its last ones, which hold its revision and activity."""
    tx.execute(
        "DELETE FROM journal WHERE at < ? AND revision <"
        " (SELECT max(revision) - 100 FROM journal AS j WHERE j.project_id = journal.project_id)",
        (before,),
    )
