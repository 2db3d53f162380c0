"""The table `guard_hits`: each tool call that met a constraint's or a rule's `forbids`."""

from sqlite3 import Connection
from typing import Literal, NamedTuple

from forestay.agents.events import digest
from forestay.features.context.model import Message, Session
from forestay.guards.model import Hit, Trigger

# A repeat is a hit that the session has already been warned of, or that a denial overshadowed.
Outcome = Literal["denied", "asked", "warned", "repeated"]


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
    call_mark: str | None
    """The editor's id for the call, or else its `text_mark`. None in hits of earlier releases."""

    @property
    def public_id(self) -> str:
        return f"hit-{self.id}"


def text_mark(call_text: str) -> str:
    """Tell a call from others without an id. Hooks and transcripts order arguments differently."""
    return digest(*sorted(call_text.split()))


def add(
    tx: Connection, session: Session, at: float, hit: Hit, outcome: Outcome, call_mark: str
) -> None:
    who = (session.project_id, session.id, session.client, session.public_id)
    what = (hit.boundary.id, hit.boundary.description, hit.trigger, hit.target)
    tx.execute(
        "INSERT INTO guard_hits (project_id, session_id, client, session, at, boundary_id,"
        " boundary, trigger, target, outcome, call_mark) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*who, at, *what, outcome, call_mark),
    )


def was_warned(tx: Connection, session: Session, hit: Hit) -> bool:
    row = tx.execute(
        "SELECT 1 FROM guard_hits"
        " WHERE session_id = ? AND boundary_id = ? AND target = ? AND outcome = 'warned'",
        (session.id, hit.boundary.id, hit.target),
    ).fetchone()
    return row is not None


def recent_by_rule(tx: Connection, project_id: int, since: float) -> dict[str, tuple[int, float]]:
    """Count each rule's hits since then, with the time of its latest."""
    rows = tx.execute(
        "SELECT boundary_id, count(*), max(at) FROM guard_hits"
        " WHERE project_id = ? AND at >= ? GROUP BY boundary_id",
        (project_id, since),
    )
    return {row[0]: (row[1], row[2]) for row in rows}


def of_rule(tx: Connection, project_id: int, rule_id: str, limit: int) -> list[LoggedHit]:
    """List a rule's latest hits, newest first."""
    rows = tx.execute(
        f"SELECT {', '.join(LoggedHit._fields)} FROM guard_hits"
        " WHERE project_id = ? AND boundary_id = ? ORDER BY id DESC LIMIT ?",
        (project_id, rule_id, limit),
    )
    return [LoggedHit(*row) for row in rows]


def page(
    tx: Connection,
    project_id: int,
    *,
    session_id: int | None = None,
    before: int | None = None,
    limit: int = 20,
) -> list[LoggedHit]:
    """List hits, newest first. `before` is the last id of the previous page.

    A session's hits include those of its subagents.
    """
    family = "session_id IN (SELECT id FROM sessions WHERE ?1 IN (id, parent_id))"
    rows = tx.execute(
        f"SELECT {', '.join(LoggedHit._fields)} FROM guard_hits"
        f" WHERE {family if session_id else 'project_id = ?1'}"
        " AND id < ?2 ORDER BY id DESC LIMIT ?3",
        (session_id or project_id, before or 2**63 - 1, limit),
    )
    return [LoggedHit(*row) for row in rows]


def find(tx: Connection, session_id: int, hit_id: int) -> LoggedHit | None:
    query = f"SELECT {', '.join(LoggedHit._fields)} FROM guard_hits WHERE id = ? AND session_id = ?"
    row = tx.execute(query, (hit_id, session_id)).fetchone()
    return row and LoggedHit(*row)


def forget_call(tx: Connection, call: Message) -> None:
    """Drop the hits that a call made. A hit with no mark goes if the call holds its target."""
    tx.execute(
        "DELETE FROM guard_hits WHERE session_id = ? AND"
        " iif(call_mark IS NULL, instr(?, rtrim(target, '…')), call_mark IN (?, ?))",
        (call.session_id, call.content, call.call_id, text_mark(call.content)),
    )


def erase(tx: Connection, project_id: int, public_id: str) -> tuple[int, str] | None:
    """Erase one hit, and return its session's row and its target."""
    if not public_id.startswith("hit-"):
        return None
    row = tx.execute(
        "DELETE FROM guard_hits WHERE project_id = ? AND 'hit-' || id = ?"
        " RETURNING session_id, target",
        (project_id, public_id),
    ).fetchone()
    return row and (row[0], row[1])


def trim(tx: Connection, before: float) -> None:
    tx.execute("DELETE FROM guard_hits WHERE at < ?", (before,))
