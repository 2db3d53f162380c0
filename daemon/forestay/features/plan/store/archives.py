"""Reads and writes the table `archives`."""

from collections.abc import Iterator

from forestay.base.text import compact_json
from forestay.core.records import newest_first, place
from forestay.core.scope import Scope
from forestay.features.plan.model import FROM_STORE, Archive, Decision, Snapshot


def add(scope: Scope, archive: Archive, snapshot: Snapshot) -> bool:
    """Store an archive. Return False if the project has this id already."""
    return bool(
        scope.tx.execute(
            "INSERT INTO archives VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            (
                place(scope, "archives", archive.archived_at),
                scope.project_id,
                archive.id,
                archive.reason,
                archive.project_name,
                archive.total_decisions,
                archive.completion_percentage,
                archive.archived_at,
                _contents(snapshot),
                archive.checkout,
            ),
        ).rowcount
    )


def listed(scope: Scope, start: str | None = None) -> Iterator[Archive]:
    """List the archives, newest first."""
    for row in newest_first(scope, "archives", start):
        yield Archive(**row, archived_at=row["created_at"], completion_percentage=row["completion"])


def count(scope: Scope) -> int:
    total: int = scope.tx.execute(
        "SELECT count(*) FROM archives WHERE project_id = ?", (scope.project_id,)
    ).fetchone()[0]
    return total


def snapshot_of(scope: Scope, archive_id: str) -> Snapshot | None:
    row = scope.tx.execute(
        "SELECT contents FROM archives WHERE project_id = ? AND id = ?",
        (scope.project_id, archive_id),
    ).fetchone()
    return Snapshot.model_validate_json(row[0], context=FROM_STORE) if row else None


def remove_decision(scope: Scope, decision_id: str) -> Decision | None:
    """Take a decision out of every archive, and return it if one held it."""
    rows = scope.tx.execute(
        "SELECT seq, contents FROM archives WHERE project_id = ? AND instr(contents, ?)",
        (scope.project_id, compact_json(decision_id)),
    ).fetchall()
    found = None
    for seq, contents in rows:
        snapshot = Snapshot.model_validate_json(contents, context=FROM_STORE)
        kept = [decision for decision in snapshot.decisions if decision.id != decision_id]
        if len(kept) < len(snapshot.decisions):
            found = next(each for each in snapshot.decisions if each.id == decision_id)
            snapshot.decisions = kept
            scope.tx.execute(
                "UPDATE archives SET contents = ?, total_decisions = ? WHERE seq = ?",
                (_contents(snapshot), len(kept), seq),
            )
    return found


def _contents(snapshot: Snapshot) -> str:
    """Write a snapshot as JSON, without claims, whose holders are gone when it is restored."""
    for milestone in snapshot.plan.milestones if snapshot.plan else ():
        milestone.claim = None
    return snapshot.model_dump_json()
