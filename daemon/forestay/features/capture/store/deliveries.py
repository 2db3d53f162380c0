"""The table `hook_deliveries`: which runs of a hook have been recorded."""

from sqlite3 import Connection


def was_answered(tx: Connection, delivery: str) -> bool | None:
    """Tell whether a hook's reply said anything. None if the hook has not been recorded."""
    row = tx.execute("SELECT answered FROM hook_deliveries WHERE id = ?", (delivery,)).fetchone()
    return bool(row[0]) if row else None


def add(tx: Connection, delivery: str, at: float, *, answered: bool) -> None:
    tx.execute("INSERT INTO hook_deliveries VALUES (?, ?, ?)", (delivery, at, answered))


def trim(tx: Connection, before: float) -> None:
    tx.execute("DELETE FROM hook_deliveries WHERE at < ?", (before,))
