"""The tools that check a task or a feature against the plan."""

from collections.abc import Iterable

from forestay.base.text import one_line, shorten
from forestay.core.models import CamelArguments, CamelResult, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import abridged
from forestay.core.runtime import Call
from forestay.features.alignment.model import Judgement, Method, Proposal, RuleRelevance, Verdict
from forestay.features.plan import focus
from forestay.features.plan.model import Constraint, Rule
from forestay.features.plan.verdicts import (
    PlanAndRules,
    describe_breaches,
    judge,
    read_plan_and_rules,
)

_MOST_SHOWN = 10
_LIMIT_CHARS = 1_200

_REASONING: dict[Verdict, str] = {
    "aligned": "It matches planned work.",
    "off_plan": "Nothing in the plan asks for this.",
    "conflict": "It conflicts with a constraint or rule.",
    "unsure": "The check cannot tell.",
}
_ADVICE: dict[Verdict, str] = {
    "aligned": "Go ahead, and record progress with update_progress.",
    "off_plan": "Ask the user before you start. If they want it, add it with amend_plan.",
    "conflict": "Find a way that keeps to it, or ask the user whether to change it by amend_plan.",
    "unsure": "Judge it yourself against the plan and the constraints shown. In doubt, ask.",
}


class Judged(CamelResult):
    verdict: Verdict
    method: Method
    evidence: list[str]
    relevant_constraints: list[Constraint | Rule]


class ProposedTask(CamelArguments):
    current_task: Text
    proposed_approach: str = ""


class Alignment(Judged):
    alignment_score: int
    is_aligned: bool
    warnings: list[str]
    recommendations: list[str]


@operation(Effect.READ)
async def check_alignment(call: Call, args: ProposedTask) -> Alignment:
    """Before a new task or a change of approach, check it against the plan, constraints and
    rules."""
    basis = await call.read(read_plan_and_rules)
    proposal = Proposal(f"{args.current_task}\n{args.proposed_approach}".strip())
    judgement = await judge(call, proposal, basis)
    off_plan = [_REASONING["off_plan"]] if judgement.verdict == "off_plan" else []
    return Alignment(
        **dict(_judged(judgement, basis)),
        alignment_score=judgement.score,
        is_aligned=judgement.acceptable,
        warnings=describe_breaches(judgement) + off_plan,
        recommendations=_advice(judgement, basis),
    )


class ProposedFeature(CamelArguments):
    feature_description: Text
    justification: str


class ScopeCheck(Judged):
    in_scope: bool
    reasoning: str
    alternative_suggestions: list[str]
    impacted_constraints: list[Constraint | Rule]


@operation(Effect.READ)
async def validate_scope(call: Call, args: ProposedFeature) -> ScopeCheck:
    """Before adding a feature that the plan does not name, check whether it is in scope."""
    basis = await call.read(read_plan_and_rules)
    proposal = Proposal(args.feature_description, "feature", args.justification)
    judgement = await judge(call, proposal, basis)
    impacted = judgement.ranked if judgement.verdict == "unsure" else judgement.conflicts
    return ScopeCheck(
        **dict(_judged(judgement, basis)),
        in_scope=judgement.acceptable,
        reasoning=" ".join(describe_breaches(judgement)[:3]) or _REASONING[judgement.verdict],
        alternative_suggestions=[] if judgement.verdict == "aligned" else _advice(judgement, basis),
        impacted_constraints=_limits(impacted, basis)[: _MOST_SHOWN // 2],
    )


def _judged(judgement: Judgement, basis: PlanAndRules) -> Judged:
    return Judged(
        verdict=judgement.verdict,
        method=judgement.method,
        evidence=[shorten(line, 400) for line in judgement.evidence[:_MOST_SHOWN]],
        relevant_constraints=_limits(judgement.ranked, basis),
    )


def _limits(related: Iterable[RuleRelevance], basis: PlanAndRules) -> list[Constraint | Rule]:
    shown = list(related)[:_MOST_SHOWN]
    return [abridged(basis.limits[each.boundary.id], _LIMIT_CHARS) for each in shown]


def _advice(judgement: Judgement, basis: PlanAndRules) -> list[str]:
    advice = [_ADVICE[judgement.verdict]]
    if basis.plan is None:
        advice.append(focus.HOW_TO_PLAN)
    elif not judgement.acceptable and (planned := focus.current_milestone(basis.plan)):
        advice.append(f"Planned instead: {shorten(one_line(planned.description), 300)}")
    return advice
