"""Reads the plan, constraints and rules, and has a proposal judged against them."""

from dataclasses import dataclass

from forestay.base.text import one_line, shorten
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.alignment.adviser import Adviser
from forestay.features.alignment.model import Judgement, Outline, PlannedWork, Proposal
from forestay.features.plan.model import Constraint, Plan, Rule
from forestay.features.plan.store import boundaries, plans

_MOST_BREACHES = 10


@dataclass(frozen=True)
class PlanAndRules:
    plan: Plan | None
    limits: dict[str, Constraint | Rule]
    """The constraints and rules in force, by id."""


def read_plan_and_rules(scope: Scope) -> PlanAndRules:
    limits = boundaries.constraints(scope) + [
        r for r in boundaries.rules(scope) if not r.waived_until
    ]
    return PlanAndRules(plans.current(scope), {limit.id: limit for limit in limits})


async def judge(call: Call, proposal: Proposal, basis: PlanAndRules) -> Judgement:
    """Judge a proposal. This may wait for a model, so call it outside any transaction."""
    return await call.runtime.shared(Adviser).judge(
        proposal,
        outline(basis.plan) if basis.plan else None,
        [boundaries.boundary(limit) for limit in basis.limits.values()],
    )


def outline(plan: Plan) -> Outline:
    work = []
    for phase in plan.phases:
        work.append(PlannedWork(phase.name, (phase.objective, *phase.deliverables)))
        work += [PlannedWork(m.description, tuple(m.acceptance_criteria)) for m in phase.milestones]
    return Outline(plan.name, plan.vision, tuple(plan.success_criteria), tuple(work))


def describe_breaches(judgement: Judgement) -> list[str]:
    return [
        f"It conflicts with the {broken.kind} {broken.id}: "
        f'"{shorten(one_line(broken.description), 300)}".'
        for broken in (each.boundary for each in judgement.conflicts[:_MOST_BREACHES])
    ]
