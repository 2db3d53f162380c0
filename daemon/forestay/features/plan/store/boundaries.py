"""The tables `constraints` and `rules`."""

import json
import sqlite3

from forestay.core.records import add_tombstone
from forestay.core.scope import Scope
from forestay.features.alignment.forbids import Forbids
from forestay.features.plan.model import Constraint, Rule
from forestay.guards.model import Boundary, Patterns


def constraints(scope: Scope) -> list[Constraint]:
    """Those that hold in this checkout: the project's and its own plan's. Oldest first."""
    return [
        Constraint(
            id=row["id"],
            type=row["type"],
            description=row["description"],
            rationale=row["rationale"],
            forbids=_forbids(row),
            created_at=row["created_at"],
            plan_id=row["plan_id"],
        )
        for row in _constraint_rows(scope)
    ]


def rules(scope: Scope) -> list[Rule]:
    """Oldest first."""
    return [
        Rule(
            id=row["id"],
            description=row["description"],
            rationale=row["rationale"],
            severity=row["severity"],
            forbids=_forbids(row),
            created_at=row["created_at"],
        )
        for row in _rule_rows(scope)
    ]


def in_force(scope: Scope) -> list[Boundary]:
    """The checkout's constraints and rules, as guards and alignment checks take them."""
    return [boundary(item) for item in constraints(scope) + rules(scope)]


def boundary(item: Constraint | Rule) -> Boundary:
    forbids = item.forbids.patterns() if item.forbids else Patterns()
    if isinstance(item, Rule):
        return Boundary(item.id, item.description, item.rationale, "rule", item.severity, forbids)
    return Boundary(item.id, item.description, item.rationale, forbids=forbids)


def save(scope: Scope, item: Constraint | Rule) -> None:
    if isinstance(item, Rule):
        _save_rule(scope, item)
    else:
        _save_constraint(scope, item)


def _save_constraint(scope: Scope, constraint: Constraint) -> None:
    scope.tx.execute(
        "INSERT INTO constraints VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (project_id, id) DO UPDATE SET (type, description, rationale, forbids)"
        " = (excluded.type, excluded.description, excluded.rationale, excluded.forbids)",
        (
            scope.project_id,
            constraint.id,
            constraint.plan_id,
            constraint.type,
            constraint.description,
            constraint.rationale,
            constraint.forbids.model_dump_json() if constraint.forbids else None,
            constraint.created_at,
        ),
    )


def _save_rule(scope: Scope, rule: Rule) -> None:
    scope.tx.execute(
        "INSERT INTO rules VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (project_id, id) DO UPDATE SET (description, rationale, severity, forbids)"
        " = (excluded.description, excluded.rationale, excluded.severity, excluded.forbids)",
        (
            scope.project_id,
            rule.id,
            rule.description,
            rule.rationale,
            rule.severity,
            rule.forbids.model_dump_json() if rule.forbids else None,
            rule.created_at,
        ),
    )


def exists(scope: Scope, item: Constraint | Rule) -> bool:
    query = f"SELECT 1 FROM {_table(item)} WHERE project_id = ? AND id = ?"
    return scope.tx.execute(query, (scope.project_id, item.id)).fetchone() is not None


def retire(scope: Scope, item: Constraint | Rule) -> None:
    scope.tx.execute(
        f"DELETE FROM {_table(item)} WHERE project_id = ? AND id = ?", (scope.project_id, item.id)
    )
    add_tombstone(scope, item.id)


def clear_lasting_constraints(scope: Scope) -> None:
    """Those that came with no plan."""
    scope.tx.execute(
        "DELETE FROM constraints WHERE project_id = ? AND plan_id IS NULL", (scope.project_id,)
    )


def _constraint_rows(scope: Scope) -> sqlite3.Cursor:
    return scope.tx.execute(
        "SELECT constraints.* FROM constraints"
        " LEFT JOIN plans ON plans.project_id = constraints.project_id AND plans.id = plan_id"
        " WHERE constraints.project_id = ? AND ifnull(checkout_id, 0) IN (0, ?)"
        " ORDER BY created_at, seq",
        (scope.project_id, scope.checkout.id),
    )


def _rule_rows(scope: Scope) -> sqlite3.Cursor:
    return scope.tx.execute(
        "SELECT * FROM rules WHERE project_id = ? ORDER BY created_at, seq", (scope.project_id,)
    )


def _table(item: Constraint | Rule) -> str:
    return "rules" if isinstance(item, Rule) else "constraints"


def _forbids(row: sqlite3.Row) -> Forbids | None:
    return Forbids.stored(json.loads(row["forbids"])) if row["forbids"] else None
