"""The table `injected_briefs`: each brief as a hook really injected it."""

from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

from forestay.features.context.model import Session


class InjectedBrief(NamedTuple):
    id: int
    receipt_id: int | None
    """The compaction that it followed, if any."""
    at: float
    text: str


_SELECT = f"SELECT {', '.join(InjectedBrief._fields)} FROM injected_briefs"


def add(tx: Connection, session: Session, receipt_id: int | None, at: float, text: str) -> None:
    tx.execute(
        "INSERT INTO injected_briefs (project_id, session_id, receipt_id, at, text)"
        " VALUES (?, ?, ?, ?, ?)",
        (session.project_id, session.id, receipt_id, at, text),
    )


def of_session(tx: Connection, session_id: int, brief_id: int = 0) -> InjectedBrief | None:
    """Find one of a session's briefs, by default the latest."""
    query = f"{_SELECT} WHERE session_id = ?1 AND ?2 IN (0, id) ORDER BY id DESC LIMIT 1"
    row = tx.execute(query, (session_id, brief_id)).fetchone()
    return row and InjectedBrief._make(row)


def times(tx: Connection, session_id: int, limit: int) -> list[tuple[int, float]]:
    """List the id and the time of a session's briefs, newest first."""
    query = "SELECT id, at FROM injected_briefs WHERE session_id = ? ORDER BY id DESC LIMIT ?"
    return [(row[0], row[1]) for row in tx.execute(query, (session_id, limit))]


def rewrite(tx: Connection, project_id: int, edit: Callable[[str], str]) -> None:
    rows = tx.execute("SELECT id, text FROM injected_briefs WHERE project_id = ?", (project_id,))
    edited = [(new, brief_id) for brief_id, old in rows if (new := edit(old)) != old]
    tx.executemany("UPDATE injected_briefs SET text = ? WHERE id = ?", edited)


def drop_since(tx: Connection, session_id: int, at: float) -> None:
    tx.execute("DELETE FROM injected_briefs WHERE session_id = ? AND at >= ?", (session_id, at))


def trim(tx: Connection, before: float) -> None:
    tx.execute("DELETE FROM injected_briefs WHERE at < ?", (before,))
