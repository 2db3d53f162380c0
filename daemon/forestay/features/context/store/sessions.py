"""Rows of `sessions`."""

from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection

from forestay.features.context.model import Session

_SELECT = f"SELECT {', '.join(Session._fields)} FROM sessions"

_LONGEST_LINEAGE = 20


def insert(
    tx: Connection,
    *,
    project_id: int,
    checkout_id: int,
    public_id: str,
    client: str,
    at: float,
    client_id: str | None = None,
    parent_id: int | None = None,
    label: str = "",
) -> Session:
    row = tx.execute(
        "INSERT INTO sessions (project_id, checkout_id, public_id, client, client_id, parent_id,"
        " label, started_at, active_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        f" RETURNING {', '.join(Session._fields)}",
        (project_id, checkout_id, public_id, client, client_id, parent_id, label, at, at),
    ).fetchone()
    return Session._make(row)


def get(tx: Connection, session_id: int) -> Session:
    return Session._make(tx.execute(f"{_SELECT} WHERE id = ?", (session_id,)).fetchone())


def last_position(tx: Connection, session_id: int) -> int:
    query = "SELECT last_position FROM sessions WHERE id = ?"
    return int(tx.execute(query, (session_id,)).fetchone()[0])


def is_noisier_than(tx: Connection, session_id: int, percent: int) -> bool:
    query = "SELECT 100 * noise_tokens > ? * live_tokens FROM sessions WHERE id = ?"
    return bool(tx.execute(query, (percent, session_id)).fetchone()[0])


def find(tx: Connection, project_id: int, name: str) -> Session | None:
    """Find a session by our public id, or else by the id that its client gave it."""
    return _one(tx, "project_id = ? AND public_id = ?", project_id, name) or _one(
        tx, "project_id = ? AND client_id = ?", project_id, name
    )


def find_captured(
    tx: Connection, project_id: int, client: str, client_id: str, parent_id: int | None = None
) -> Session | None:
    where = "project_id = ? AND client_id = ? AND client = ? AND parent_id IS ?"
    return _one(tx, where, project_id, client_id, client, parent_id)


def latest(tx: Connection, checkout_id: int, limit: int, offset: int = 0) -> list[Session]:
    """A checkout's sessions, most recently active first, without their subagents."""
    where = "checkout_id = ? AND parent_id IS NULL ORDER BY active_at DESC, id DESC"
    return _all(tx, f"{where} LIMIT ? OFFSET ?", checkout_id, limit, offset)


def latest_of_all(tx: Connection, checkout_id: int, limit: int) -> list[Session]:
    """List a checkout's latest sessions, and then their latest subagents."""
    main = latest(tx, checkout_id, limit)
    return main + [agent for each in main[:2] for agent in subagents(tx, each.id, limit)]


def of_project(
    tx: Connection, project_id: int, limit: int, offset: int = 0, client: str | None = None
) -> list[Session]:
    """A project's sessions, most recently active first, without their subagents."""
    where = "project_id = ?1 AND parent_id IS NULL AND (?2 IS NULL OR client = ?2)"
    order = "ORDER BY active_at DESC, id DESC LIMIT ?3 OFFSET ?4"
    return _all(tx, f"{where} {order}", project_id, client, limit, offset)


def count_by_client(tx: Connection, project_id: int) -> dict[str, int]:
    """Count each client's sessions, without subagents. The latest client comes first."""
    rows = tx.execute(
        "SELECT client, count(*) FROM sessions WHERE project_id = ? AND parent_id IS NULL"
        " GROUP BY client ORDER BY max(active_at) DESC",
        (project_id,),
    )
    return dict(map(tuple, rows))


def subagents(
    tx: Connection, parent_id: int, limit: int, *, running: bool = False
) -> list[Session]:
    where = "parent_id = ? AND ended_at IS NULL" if running else "parent_id = ?"
    return _all(tx, f"{where} ORDER BY id DESC LIMIT ?", parent_id, limit)


def family(tx: Connection, session_id: int) -> dict[int, str]:
    """Map the row of a session, and of each of its subagents, to its public id."""
    query = "SELECT id, public_id FROM sessions WHERE id = ?1 OR parent_id = ?1"
    return dict(map(tuple, tx.execute(query, (session_id,))))


def has_client(tx: Connection, client: str) -> bool:
    return tx.execute("SELECT 1 FROM sessions WHERE client = ?", (client,)).fetchone() is not None


def lineage(tx: Connection, session: Session) -> list[Session]:
    """List the sessions that this one continues, oldest first, and then itself.

    In one that was forked, `last_position` is where the fork left it.
    """
    found = [session]
    while (later := found[0]).continues_id and len(found) < _LONGEST_LINEAGE:
        if any(each.id == later.continues_id for each in found):
            break
        earlier = get(tx, later.continues_id)
        found.insert(0, earlier._replace(last_position=later.forked_at or earlier.last_position))
    return found


def took_turns(lineage: Sequence[Session]) -> bool:
    """Tell whether the work went back to an older session, so that their messages interleave."""
    is_circle = any(each.id == lineage[0].continues_id for each in lineage)
    return is_circle or any(a.started_at > b.started_at for a, b in pairwise(lineage))


def set_continues(
    tx: Connection, session: Session, earlier: Session, forked_at: int | None
) -> bool:
    """Record that a session goes on from another. Only a resume can go back to an older one."""
    query = "UPDATE sessions SET continues_id = ?, forked_at = ? WHERE id = ?"
    line = lineage(tx, earlier)
    heirs = [later for older, later in pairwise(line) if older.id == session.id]
    if session.id == earlier.id or (heirs and forked_at is not None):
        return False
    if heirs and session.continues_id not in (
        None,
        *(each.id for each in line[line.index(heirs[0]) :]),
    ):
        # What this session continued stays in the line, behind those that it now continues.
        tx.execute(query, (session.continues_id, session.forked_at, heirs[0].id))
    tx.execute(query, (earlier.id, forked_at, session.id))
    return True


def set_head(tx: Connection, session_id: int, branch: str | None, commit: str | None) -> None:
    tx.execute(
        "UPDATE sessions SET branch = ?1, commit_id = ?2"
        " WHERE id = ?3 AND (branch IS NOT ?1 OR commit_id IS NOT ?2)",
        (branch, commit, session_id),
    )


def touch(tx: Connection, session_id: int, at: float) -> None:
    tx.execute(
        "UPDATE sessions SET active_at = ?1 WHERE id = ?2 AND active_at < ?1", (at, session_id)
    )


def unwind_clock(tx: Connection, checkout_id: int, now: float) -> None:
    """Move back the sessions that are dated in the future, or they would stay the latest."""
    tx.execute(
        "UPDATE sessions SET active_at = ?1 - 1"
        " WHERE checkout_id = ?2 AND parent_id IS NULL AND active_at > ?1",
        (now, checkout_id),
    )


def set_ended(tx: Connection, session_id: int, at: float | None) -> None:
    """Record when the session ended. None says that it runs again."""
    tx.execute("UPDATE sessions SET ended_at = ? WHERE id = ?", (at, session_id))


def set_label(tx: Connection, session_id: int, label: str) -> None:
    tx.execute("UPDATE sessions SET label = ? WHERE id = ?", (label, session_id))


def _one(tx: Connection, where: str, *values: object) -> Session | None:
    row = tx.execute(f"{_SELECT} WHERE {where}", values).fetchone()
    return row and Session._make(row)


def _all(tx: Connection, where: str, *values: object) -> list[Session]:
    return [Session._make(row) for row in tx.execute(f"{_SELECT} WHERE {where}", values)]
