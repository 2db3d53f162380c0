"""Reads and writes `plan_changes`: what other sessions are told, and the log of amendments."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from forestay.base.ids import new_id
from forestay.base.text import compact_json, one_line
from forestay.core.records import newest_first, place
from forestay.core.scope import Scope
from forestay.features.plan.model import Change, ChangeKind

Values = dict[str, Any]


def record(
    scope: Scope,
    kind: ChangeKind,
    item_id: str,
    text: str,
    *,
    reason: str | None = None,
    before: Values | None = None,
    after: Values | None = None,
    local: bool = False,
) -> Change:
    """Record a change. A `local` one is to a worktree's own plan, and concerns no other.

    `before` and `after` are the item's JSON values. Given both, only those that differ are kept.
    """
    if before is not None and after is not None:
        differing = [name for name in before | after if before.get(name) != after.get(name)]
        before, after = ({name: side.get(name) for name in differing} for side in (before, after))
    change = Change(
        id=new_id("x"),
        timestamp=scope.now,
        kind=kind,
        item_id=item_id,
        text=one_line(text),
        reason=reason,
        before=before,
        after=after,
        client=scope.caller.client,
        session=scope.caller.session,
    )
    # Only an item's latest change is ever told, so the table grows with items, not with updates.
    forget(scope, item_id)
    scope.rules_changed |= kind in ("plan", "rule", "constraint")
    _insert(scope, change, scope.revision, scope.checkout.id if local else None)
    return change


def since(scope: Scope, revision: int, session: str | None) -> list[Change]:
    """List what others changed after `revision` that concerns this checkout, oldest first.

    An item that changed several times is there once, as it is now.
    """
    rows = scope.tx.execute(
        """
        SELECT *, max(seq) FROM plan_changes
        WHERE project_id = :project AND revision > :revision AND CASE
            WHEN checkout_id IS NOT NULL THEN checkout_id = :checkout
            WHEN kind IN ('plan', 'progress') THEN NOT EXISTS
                (SELECT 1 FROM plans WHERE project_id = :project AND plans.checkout_id = :checkout)
            ELSE 1 END
        GROUP BY item_id ORDER BY seq
        """,
        {"project": scope.project_id, "revision": revision, "checkout": scope.checkout.id},
    )
    return [_change(row) for row in rows if session is None or row["session"] != session]


def has_changed(scope: Scope, item_id: str, revision: int) -> bool:
    query = "SELECT 1 FROM plan_changes WHERE project_id = ? AND item_id = ? AND revision > ?"
    return scope.tx.execute(query, (scope.project_id, item_id, revision)).fetchone() is not None


def amendments(scope: Scope, start: str | None = None) -> Iterator[Change]:
    """List the amendments, newest first."""
    return map(_change, newest_first(scope, "plan_changes", start, "reason IS NOT NULL"))


def add_amendment(scope: Scope, change: Change) -> bool:
    """Store an imported amendment. It is history, so no session is told."""
    query = "SELECT 1 FROM plan_changes WHERE project_id = ? AND reason IS NOT NULL AND id = ?"
    if change.reason is None or scope.tx.execute(query, (scope.project_id, change.id)).fetchone():
        return False
    _insert(scope, change, 0, None)
    return True


def forget(scope: Scope, item_id: str) -> None:
    """Delete the changes to an item that sessions would be told of. Amendments stay."""
    scope.tx.execute(
        "DELETE FROM plan_changes WHERE project_id = ? AND item_id = ? AND reason IS NULL",
        (scope.project_id, item_id),
    )


def _insert(scope: Scope, change: Change, revision: int, checkout_id: int | None) -> None:
    scope.tx.execute(
        "INSERT INTO plan_changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            place(scope, "plan_changes", change.timestamp),
            scope.project_id,
            checkout_id,
            change.id,
            revision,
            change.kind,
            change.item_id,
            change.text,
            change.reason,
            change.client,
            change.session,
            change.timestamp,
            None if change.before is None else compact_json(change.before),
            None if change.after is None else compact_json(change.after),
        ),
    )


def _change(row: sqlite3.Row) -> Change:
    before, after = (json.loads(row[name] or "null") for name in ("values_before", "values_after"))
    return Change(**row, timestamp=row["created_at"], before=before, after=after)
