"""Reads and writes the table `decisions`."""

import sqlite3
from collections.abc import Iterator
from itertools import islice

from forestay.core.records import erase_record, has_tombstone, newest_first, place
from forestay.core.scope import Scope
from forestay.features.plan.model import Decision, Impact


def add(scope: Scope, decision: Decision) -> bool:
    """Store a decision. Return False if the project has this id already, or erased it."""
    return not has_tombstone(scope, decision.id) and bool(
        scope.tx.execute(
            "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            (
                place(scope, "decisions", decision.timestamp),
                scope.project_id,
                decision.id,
                decision.question,
                decision.decision,
                decision.rationale,
                decision.impact,
                decision.context,
                decision.alignment_check,
                decision.supersedes,
                decision.superseded_by,
                decision.timestamp,
            ),
        ).rowcount
    )


def find(scope: Scope, decision_id: str) -> Decision | None:
    row = scope.tx.execute(
        "SELECT * FROM decisions WHERE project_id = ? AND id = ?", (scope.project_id, decision_id)
    ).fetchone()
    return _decision(row) if row else None


def listed(
    scope: Scope,
    start: str | None = None,
    period: tuple[float, float] = (0, float("inf")),
    impact: Impact | None = None,
) -> Iterator[Decision]:
    """List decisions, newest first, superseded ones included."""
    condition = "created_at >= ? AND created_at < ? AND impact = ifnull(?, impact)"
    return map(_decision, newest_first(scope, "decisions", start, condition, *period, impact))


def standing(scope: Scope, limit: int) -> list[Decision]:
    """List the latest decisions that nothing has superseded, newest first."""
    rows = newest_first(scope, "decisions", None, "superseded_by IS NULL")
    return [_decision(row) for row in islice(rows, limit)]


def count(scope: Scope, *, standing_only: bool = False) -> int:
    condition = "superseded_by IS NULL" if standing_only else "1"
    total: int = scope.tx.execute(
        f"SELECT count(*) FROM decisions WHERE project_id = ? AND {condition}", (scope.project_id,)
    ).fetchone()[0]
    return total


def supersede(scope: Scope, old_id: str, new_id: str) -> None:
    scope.tx.execute(
        "UPDATE decisions SET superseded_by = ? WHERE project_id = ? AND id = ?",
        (new_id, scope.project_id, old_id),
    )


def remove(scope: Scope, decision_id: str) -> Decision | None:
    """Delete a decision. What it superseded stays so, since forgetting revives no old answer."""
    return _decision(row) if (row := erase_record(scope, "decisions", decision_id)) else None


def clear(scope: Scope) -> None:
    scope.tx.execute("DELETE FROM decisions WHERE project_id = ?", (scope.project_id,))


def _decision(row: sqlite3.Row) -> Decision:
    return Decision(**row, timestamp=row["created_at"])
