"""Finds, installs, archives and removes a checkout's plan."""

from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.text import one_line, shorten
from forestay.core.records import add_tombstone
from forestay.core.scope import Checkout, Scope
from forestay.features.plan import focus
from forestay.features.plan.model import (
    Archive,
    Constraint,
    Decision,
    Milestone,
    Phase,
    Plan,
    Snapshot,
)
from forestay.features.plan.store import archives, boundaries, changes, decisions, plans
from forestay.features.projects import store as projects

_MOST_LISTED = 20


def required_plan(scope: Scope) -> Plan:
    if plan := plans.current(scope):
        return plan
    raise ForestayError("no_plan", focus.HOW_TO_PLAN)


def find_milestone(plan: Plan, milestone_id: str) -> Milestone:
    for milestone in plan.milestones:
        if milestone.id == milestone_id:
            return milestone
    open_first = sorted(plan.milestones, key=lambda milestone: milestone.status == "completed")
    raise not_found("milestone", milestone_id, {m.id: m.description for m in open_first})


def find_phase(plan: Plan, phase_id: str) -> Phase:
    for phase in plan.phases:
        if phase.id == phase_id:
            return phase
    raise not_found("phase", phase_id, {phase.id: phase.name for phase in plan.phases})


def not_found(kind: str, wanted: str, known: dict[str, str]) -> ForestayError:
    shown = list(known.items())[:_MOST_LISTED]
    choices = ", ".join(f"{key} ({shorten(one_line(title), 60)})" for key, title in shown)
    advice = f"Use one of: {choices}." if known else "There is none here yet."
    return ForestayError("not_found", f"No {kind} has the id {shorten(wanted, 100)!r}. {advice}")


def would_be_own(scope: Scope) -> bool:
    """Tell whether a new plan would belong to this linked worktree alone."""
    return scope.checkout.is_linked and plans.current(scope) is not None


def displaced_by(scope: Scope, plan: Plan) -> Plan | None:
    old = plans.current(scope) if plan.own else plans.shared(scope)
    return old if old and old.own == plan.own else None


def holder_elsewhere(scope: Scope, plan: Plan) -> Checkout | None:
    """Find the checkout that uses a version of this plan, unless installing it replaces that."""
    displaced = displaced_by(scope, plan)
    if not plans.exists(scope, plan.id) or (displaced and displaced.id == plan.id):
        return None
    owner = plans.own_plans(scope).get(plan.id)
    checkouts = projects.checkouts_of(scope.tx, scope.project_id)
    return next((checkout for checkout in checkouts if checkout.id == owner), checkouts[0])


def install(scope: Scope, plan: Plan, constraints: list[Constraint], reason: str) -> Archive | None:
    """Store a plan with its constraints, and return the archive of the plan that it replaced."""
    archive = None
    if old := displaced_by(scope, plan):
        archive = keep(scope, snapshot(scope, old), reason)
        remove(scope, old)
    focus.settle(plan, scope.now)
    plans.save(scope, plan)
    for constraint in constraints:
        boundaries.save(scope, constraint.model_copy(update={"plan_id": plan.id}))
        text = f"New constraint: {constraint.description}"
        changes.record(scope, "constraint", constraint.id, text, local=plan.own)
    changes.record(scope, "plan", plan.id, f"New plan {plan.name}: {plan.vision}", local=plan.own)
    scope.want_context_file()
    return archive


def remove(scope: Scope, plan: Plan) -> None:
    """Delete a plan with its constraints, and the changes that no session was told of yet."""
    for item in (plan, *plan.milestones, *snapshot(scope, plan).constraints):
        changes.forget(scope, item.id)
    plans.remove(scope, plan)


def snapshot(scope: Scope, plan: Plan) -> Snapshot:
    """Gather a plan and the constraints that came with it."""
    constraints = [c for c in boundaries.constraints(scope) if c.plan_id == plan.id]
    return Snapshot(plan=plan, constraints=constraints)


def keep(scope: Scope, contents: Snapshot, reason: str) -> Archive:
    is_own = contents.plan is not None and contents.plan.own
    archive = Archive(
        id=new_id("a"),
        archived_at=scope.now,
        reason=reason,
        project_name=contents.plan.name if contents.plan else scope.checkout.project_root.name,
        total_decisions=decisions.count(scope),
        completion_percentage=focus.progress(contents.plan).progress_percentage,
        checkout=str(scope.checkout.root if is_own else scope.checkout.project_root),
    )
    archives.add(scope, archive, contents)
    return archive


def erase_decision(scope: Scope, decision_id: str) -> Decision | None:
    """Delete a decision for good, archived copies included, and return it."""
    live = decisions.remove(scope, decision_id)
    archived = archives.remove_decision(scope, decision_id)
    if live or archived:
        changes.forget(scope, decision_id)
        add_tombstone(scope, decision_id)
    return live or archived
