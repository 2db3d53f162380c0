"""Offers the plan as MCP resources."""

from forestay.core.operation import resource
from forestay.core.scope import Scope
from forestay.features.plan import focus
from forestay.features.plan.model import Constraint, Decision, Plan, Progress, Rule
from forestay.features.plan.store import boundaries, decisions, plans


class WholePlan(Plan):
    constraints: list[Constraint]


@resource("master-plan://current")
def plan_resource(scope: Scope) -> WholePlan | None:
    """The whole plan, with the id of every phase, milestone and constraint."""
    plan = plans.current(scope)
    return WholePlan(**dict(plan), constraints=boundaries.constraints(scope)) if plan else None


@resource("master-plan://vision")
def vision_resource(scope: Scope) -> dict[str, object]:
    """The vision and the success criteria."""
    plan = plans.current(scope)
    return {
        "vision": plan.vision if plan else None,
        "successCriteria": plan.success_criteria if plan else [],
    }


@resource("master-plan://constraints")
def constraints_resource(scope: Scope) -> list[Constraint]:
    """The constraints that hold in this checkout."""
    return boundaries.constraints(scope)


@resource("master-plan://progress")
def progress_resource(scope: Scope) -> Progress:
    """How many phases and milestones are complete."""
    return focus.progress(plans.current(scope))


@resource("master-plan://decisions")
def decisions_resource(scope: Scope) -> list[Decision]:
    """Every decision, oldest first."""
    return list(decisions.listed(scope))[::-1]


@resource("master-plan://next-steps")
def next_steps_resource(scope: Scope) -> list[str]:
    """What to do next."""
    return focus.next_steps(plans.current(scope), scope.caller.session)


@resource("north-star://rules")
def rules_resource(scope: Scope) -> list[Rule]:
    """Every rule, oldest first."""
    return boundaries.rules(scope)
