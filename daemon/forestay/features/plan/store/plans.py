"""Reads and writes the tables `plans` and `claims`."""

from forestay.base.text import compact_json
from forestay.core.scope import Scope
from forestay.features.plan.model import Claim, Plan

_WITHOUT_CLAIMS = {"phases": {"__all__": {"milestones": {"__all__": {"claim"}}}}}


def current(scope: Scope) -> Plan | None:
    """Load the checkout's own plan, or else the project's, with the claims that hold."""
    return _load(scope, scope.checkout.id)


def shared(scope: Scope) -> Plan | None:
    """Load the project's plan, even in a worktree that has its own."""
    return _load(scope, 0)


def exists(scope: Scope, plan_id: str) -> bool:
    query = "SELECT 1 FROM plans WHERE project_id = ? AND id = ?"
    return scope.tx.execute(query, (scope.project_id, plan_id)).fetchone() is not None


def own_plans(scope: Scope) -> dict[str, int]:
    """Map the id of each plan that a worktree has to itself to that checkout's id."""
    query = "SELECT id, checkout_id FROM plans WHERE project_id = ? AND checkout_id IS NOT NULL"
    return {row[0]: row[1] for row in scope.tx.execute(query, (scope.project_id,))}


def save(scope: Scope, plan: Plan) -> None:
    document = plan.model_dump_json(exclude=_WITHOUT_CLAIMS)
    scope.tx.execute(
        "INSERT INTO plans VALUES (?, ?, ?, ?)"
        " ON CONFLICT (project_id, id) DO UPDATE SET document = excluded.document",
        (scope.project_id, plan.id, scope.checkout.id if plan.own else None, document),
    )


def remove(scope: Scope, plan: Plan) -> None:
    """Delete a plan with its claims and the constraints that came with it."""
    scope.tx.execute(
        "DELETE FROM plans WHERE project_id = ? AND id = ?", (scope.project_id, plan.id)
    )


def set_claim(scope: Scope, plan: Plan, milestone_id: str, claim: Claim | None) -> None:
    key = (scope.project_id, plan.id, milestone_id)
    scope.tx.execute(
        "DELETE FROM claims WHERE project_id = ? AND plan_id = ? AND milestone_id = ?", key
    )
    if claim:
        scope.tx.execute(
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*key, claim.agent, claim.client, claim.session, claim.claimed_at, scope.now),
        )


def drop_orphaned_claims(scope: Scope, plan: Plan) -> None:
    """Delete the claims on milestones that the plan no longer has."""
    scope.tx.execute(
        "DELETE FROM claims WHERE project_id = ? AND plan_id = ?"
        " AND milestone_id NOT IN (SELECT value FROM json_each(?))",
        (scope.project_id, plan.id, compact_json([m.id for m in plan.milestones])),
    )


def renew_claims(scope: Scope, session: str) -> list[str]:
    """Renew a session's claims, and return the ids of the milestones that it holds."""
    rows = scope.tx.execute(
        "UPDATE claims SET seen_at = ? WHERE project_id = ? AND session = ? AND seen_at"
        " RETURNING milestone_id",
        (scope.now, scope.project_id, session),
    )
    return [row[0] for row in rows]


def release_claims(scope: Scope, session: str) -> None:
    """End the claims of a session that has ended. The rows stay, for a session that resumes it."""
    query = "UPDATE claims SET seen_at = 0 WHERE project_id = ? AND session = ?"
    scope.tx.execute(query, (scope.project_id, session))


def hand_over_claims(scope: Scope, session: str, successor: str, client: str) -> None:
    scope.tx.execute(
        "UPDATE claims SET session = ?, client = ?, agent = NULL, seen_at = ?"
        " WHERE project_id = ? AND session = ?",
        (successor, client, scope.now, scope.project_id, session),
    )


def _load(scope: Scope, checkout_id: int) -> Plan | None:
    row = scope.tx.execute(
        "SELECT document, checkout_id FROM plans"
        " WHERE project_id = ? AND ifnull(checkout_id, 0) IN (0, ?)"
        " ORDER BY ifnull(checkout_id, 0) DESC LIMIT 1",
        (scope.project_id, checkout_id),
    ).fetchone()
    if row is None:
        return None
    plan = Plan.model_validate_json(row["document"])
    plan.own = row["checkout_id"] is not None
    claims = _claims(scope, plan)
    for milestone in plan.milestones if claims else ():
        milestone.claim = claims.get(milestone.id)
    return plan


def _claims(scope: Scope, plan: Plan) -> dict[str, Claim]:
    timeout = scope.settings.claim_timeout
    # In both directions, or a claim made under a clock that ran ahead would never expire.
    rows = scope.tx.execute(
        "SELECT * FROM claims WHERE project_id = ? AND plan_id = ? AND abs(seen_at - ?) < ?",
        (scope.project_id, plan.id, scope.now, timeout),
    )
    return {row["milestone_id"]: Claim(**row, expires_at=row["seen_at"] + timeout) for row in rows}
