"""The tables `context_files` and `alerts`."""

import sqlite3

from forestay.core.scope import Checkout
from forestay.features.projects import store as projects


def add_file(tx: sqlite3.Connection, checkout_id: int) -> None:
    tx.execute("INSERT OR IGNORE INTO context_files VALUES (?)", (checkout_id,))


def _has_file(tx: sqlite3.Connection, checkout_id: int) -> bool:
    found = tx.execute("SELECT 1 FROM context_files WHERE checkout_id = ?", (checkout_id,))
    return found.fetchone() is not None


def checkouts_with_files(tx: sqlite3.Connection, project_id: int | None = None) -> list[Checkout]:
    """List the checkouts that have a CONTEXT.md, in one project or in all."""
    if project_id is not None:
        return [each for each in projects.checkouts_of(tx, project_id) if _has_file(tx, each.id)]
    ids = {row[0] for row in tx.execute("SELECT checkout_id FROM context_files")}
    return [each for each in projects.all_checkouts(tx) if each.id in ids]


def set_alert(tx: sqlite3.Connection, key: str, text: str | None) -> None:
    """Put a sentence at the top of every project's brief. None takes it away."""
    if text is None:
        tx.execute("DELETE FROM alerts WHERE key = ?", (key,))
    else:
        tx.execute("INSERT OR REPLACE INTO alerts VALUES (?, ?)", (key, text))


def alerts(tx: sqlite3.Connection) -> list[str]:
    return [row[0] for row in tx.execute("SELECT text FROM alerts ORDER BY key")]
