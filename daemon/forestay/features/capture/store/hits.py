"""The table `guard_hits`: each tool call that met a constraint's or a rule's `forbids`."""

from sqlite3 import Connection
from typing import Literal, NamedTuple

from forestay.features.context.model import Session
from forestay.guards.model import Hit, Trigger

# A repeat is a hit that the session has already been warned of, or that a denial overshadowed.
Outcome = Literal["denied", "warned", "repeated"]


class LoggedHit(NamedTuple):
    id: int
    client: str
    session: str
    at: float
    boundary_id: str
    boundary: str
    trigger: Trigger
    target: str
    outcome: Outcome


def add(tx: Connection, session: Session, at: float, hit: Hit, outcome: Outcome) -> None:
    who = (session.project_id, session.id, session.client, session.public_id)
    what = (hit.boundary.id, hit.boundary.description, hit.trigger, hit.target)
    tx.execute(
        "INSERT INTO guard_hits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*who, at, *what, outcome),
    )


def was_warned(tx: Connection, session: Session, hit: Hit) -> bool:
    row = tx.execute(
        "SELECT 1 FROM guard_hits"
        " WHERE session_id = ? AND boundary_id = ? AND target = ? AND outcome = 'warned'",
        (session.id, hit.boundary.id, hit.target),
    ).fetchone()
    return row is not None


def page(
    tx: Connection, project_id: int, *, before: int | None = None, limit: int = 20
) -> list[LoggedHit]:
    """List hits, newest first. `before` is the last id of the previous page."""
    rows = tx.execute(
        f"SELECT {', '.join(LoggedHit._fields)} FROM guard_hits"
        " WHERE project_id = ? AND id < ? ORDER BY id DESC LIMIT ?",
        (project_id, before or 2**63 - 1, limit),
    )
    return [LoggedHit(*row) for row in rows]


def forget_targets(tx: Connection, session_id: int, text: str) -> None:
    """Drop the session's hits whose target is part of `text`."""
    tx.execute(
        "DELETE FROM guard_hits WHERE session_id = ? AND instr(?, rtrim(target, '…'))",
        (session_id, text),
    )


def trim(tx: Connection, before: float) -> None:
    tx.execute("DELETE FROM guard_hits WHERE at < ?", (before,))
