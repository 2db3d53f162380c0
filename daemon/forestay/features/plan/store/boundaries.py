"""The tables `constraints`, `rules`, `file_rules` and `waivers`."""

import json
import sqlite3
from dataclasses import replace

from forestay.core.records import add_tombstone
from forestay.core.scope import Scope
from forestay.features.alignment.forbids import Forbids
from forestay.features.plan import rule_files
from forestay.features.plan.model import Constraint, Rule
from forestay.guards.model import Boundary, Patterns, Requirement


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
    """List the rules that hold in this checkout: the project's, the repository's, the user's."""
    found: dict[Boundary, Rule] = {}
    for rule in (*project_rules(scope), *file_rules(scope)):
        found.setdefault(replace(boundary(rule), id="", rationale="", source="project"), rule)
    query = "SELECT rule_id, until FROM waivers WHERE project_id = ? AND until > ?"
    waived = dict(map(tuple, scope.tx.execute(query, (scope.project_id, scope.now))))
    return [
        rule.model_copy(update={"waived_until": waived.get(rule.id)}) for rule in found.values()
    ]


def project_rules(scope: Scope) -> list[Rule]:
    """List the rules in the database, oldest first."""
    return [
        Rule(
            id=row["id"],
            description=row["description"],
            rationale=row["rationale"],
            severity=row["severity"],
            forbids=_forbids(row),
            within=json.loads(row["within"] or "[]"),
            requires=json.loads(row["requires"] or "null"),
            created_at=row["created_at"],
        )
        for row in _rule_rows(scope)
    ]


def file_rules(scope: Scope) -> list[Rule]:
    """List the files' rules. For a file with a mistake, or a folder that is gone, the last good."""
    found = []
    for source, path in rule_files.paths(scope).items():
        loaded = rule_files.load(path, source)
        is_gone = source == "repository" and not (loaded.version or scope.checkout.root.is_dir())
        if loaded.rules is None or is_gone:
            found += [rule for rule in recorded_file_rules(scope) if rule.source == source]
        else:
            found += loaded.rules
    return found


def recorded_file_rules(scope: Scope) -> list[Rule]:
    query = "SELECT rule FROM file_rules WHERE checkout_id = ? ORDER BY seq"
    stored = (json.loads(row[0]) for row in scope.tx.execute(query, (scope.checkout.id,)))
    return [
        Rule.model_validate(each | {"forbids": Forbids.stored(each.get("forbids", {})) or None})
        for each in stored
    ]


def record_file_rules(scope: Scope, found: list[Rule]) -> None:
    if not scope.checkout.id:
        return
    scope.tx.execute("DELETE FROM file_rules WHERE checkout_id = ?", (scope.checkout.id,))
    owner = (scope.project_id, scope.checkout.id)
    scope.tx.executemany(
        "INSERT INTO file_rules VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (*owner, r.source, r.id, r.description, r.rationale, r.model_dump_json(), r.created_at)
            for r in found
        ],
    )


def waive(scope: Scope, rule: Rule, until: float) -> None:
    scope.tx.execute("REPLACE INTO waivers VALUES (?, ?, ?)", (scope.project_id, rule.id, until))


def in_force(scope: Scope) -> list[Boundary]:
    """List the constraints and the rules that are not waived, as the checks take them."""
    holding = [rule for rule in rules(scope) if rule.waived_until is None]
    return [boundary(item) for item in constraints(scope) + holding]


def boundary(item: Constraint | Rule) -> Boundary:
    forbids = item.forbids.patterns() if item.forbids else Patterns()
    plain = Boundary(item.id, item.description, item.rationale, forbids=forbids)
    if isinstance(item, Constraint):
        return plain
    return replace(
        plain,
        kind="rule",
        severity=item.severity,
        within=tuple(item.within),
        requires=Requirement(item.requires.before, item.requires.passed) if item.requires else None,
        source=item.source,
        waived_until=item.waived_until or 0,
    )


def save(scope: Scope, item: Constraint | Rule) -> None:
    scope.rules_changed = True
    if isinstance(item, Constraint):
        _save_constraint(scope, item)
    elif item.source == "project":
        _save_rule(scope, item)
    else:
        rule_files.write(scope, item)
        record_file_rules(scope, file_rules(scope))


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
        "INSERT INTO rules VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
        " ON CONFLICT (project_id, id) DO UPDATE"
        " SET (description, rationale, severity, forbids, within, requires)"
        " = (?3, ?4, ?5, ?6, ?8, ?9)",
        (
            scope.project_id,
            rule.id,
            rule.description,
            rule.rationale,
            rule.severity,
            rule.forbids.model_dump_json() if rule.forbids else None,
            rule.created_at,
            json.dumps(rule.within) if rule.within else None,
            rule.requires.model_dump_json() if rule.requires else None,
        ),
    )


def exists(scope: Scope, item: Constraint | Rule) -> bool:
    query = f"SELECT 1 FROM {_table(item)} WHERE project_id = ? AND id = ?"
    return scope.tx.execute(query, (scope.project_id, item.id)).fetchone() is not None


def retire(scope: Scope, item: Constraint | Rule) -> None:
    if isinstance(item, Rule) and item.source != "project":
        rule_files.write(scope, item, retire=True)
        record_file_rules(scope, file_rules(scope))
        return
    scope.tx.execute(
        f"DELETE FROM {_table(item)} WHERE project_id = ? AND id = ?", (scope.project_id, item.id)
    )
    add_tombstone(scope, item.id)


def clear_lasting_constraints(scope: Scope) -> None:
    """Delete the constraints that came with no plan."""
    scope.rules_changed = True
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
