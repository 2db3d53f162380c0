"""The operations that make a plan, and show it whole."""

from pydantic import Field

from forestay.base.text import one_line, plural, shorten
from forestay.core.models import CamelArguments, CamelResult
from forestay.core.operation import Effect, operation
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.alignment.adviser import Adviser
from forestay.features.plan import dependencies, drafts, focus, lifecycle
from forestay.features.plan.drafts import NewPhase, NewPlan
from forestay.features.plan.model import Plan, Progress
from forestay.features.plan.store import boundaries, plans

_MOST_LISTED = 50


class MilestoneName(CamelResult):
    id: str
    description: str


class PlanMade(CamelResult):
    plan_id: str | None
    summary: str
    milestones: list[MilestoneName] = Field(default_factory=list)
    archive_path: str | None = None


@operation(Effect.WRITE)
def initialize_master_plan(scope: Scope, args: NewPlan) -> PlanMade:
    """Store the plan agreed with the user. An older one is archived. Give each constraint
    `forbids` where you can, as in add_constraint."""
    return _make(scope, args)


class Described(CamelArguments):
    context: drafts.ProjectContext


class PlanDrafted(PlanMade):
    success: bool
    context_score: int
    missing_info: list[str]
    follow_up_questions: list[str]
    message: str
    session_cleared: bool = False


@operation(Effect.WRITE)
async def init_master_plan(call: Call, args: Described) -> PlanDrafted:
    """Draft a plan from a description of the project. If too little is known, it returns
    questions to ask the user."""
    folder_name = await call.read(lambda scope: scope.checkout.project_root.name)
    missing = drafts.missing_topics(args.context)
    score = drafts.score(missing)
    enough = score >= drafts.ENOUGH
    if enough:
        plan, note = await _drafted(call, args.context, folder_name)
        made = await call.write(lambda scope: _make(scope, plan))
        message = f"Show the user this draft, and correct it with amend_plan. {note}".strip()
    else:
        made = PlanMade(plan_id=None, summary="No plan was made.")
        message = (
            f"The context scores {score} of the {drafts.ENOUGH} needed, so nothing was stored. "
            "Ask the user the followUpQuestions, then call again with the whole context."
        )
    return PlanDrafted(
        **dict(made),
        success=enough,
        context_score=score,
        missing_info=[topic.key for topic in missing],
        follow_up_questions=[] if enough else [topic.question for topic in missing],
        message=message,
        session_cleared=made.archive_path is not None,
    )


async def _drafted(
    call: Call, context: drafts.ProjectContext, folder_name: str
) -> tuple[NewPlan, str]:
    """Draft a plan. A model may write its vision and phases, but not its name or constraints."""
    plan = drafts.draft(context, folder_name)
    given = context.model_dump(by_alias=True, exclude_defaults=True)
    advice = await call.runtime.shared(Adviser).draft(given)
    if advice.draft:
        plan.vision = advice.draft.vision
        plan.success_criteria = list(advice.draft.success_criteria)
        plan.phases = [NewPhase.model_validate(p.model_dump()) for p in advice.draft.phases]
    return plan, advice.note


def _make(scope: Scope, given: NewPlan) -> PlanMade:
    plan = given.made(scope.now, lifecycle.would_be_own(scope))
    constraints = [constraint.made(scope.now) for constraint in given.constraints]
    name = shorten(one_line(plan.name), 200)
    held = _constraints_in_force(scope)
    archive = lifecycle.install(scope, plan, constraints, f"Replaced by the plan {name}")
    summary = (
        f"{name}: {plural(len(plan.phases), 'phase')}, "
        f"{plural(len(plan.milestones), 'milestone')}, {plural(len(constraints), 'constraint')}."
    )
    if plan.own:
        summary += " It is this worktree's own plan. The project's constraints hold here too."
    if archive:
        summary += f" The plan before it is in the archive {archive.id}."
        if lapsed := held - _constraints_in_force(scope):
            names = shorten(one_line("; ".join(sorted(lapsed))), 1000)
            summary += f" Tell the user that these constraints went with it: {names}"
    return PlanMade(
        plan_id=plan.id,
        summary=summary,
        milestones=[
            MilestoneName(id=milestone.id, description=shorten(milestone.description, 60))
            for milestone in plan.milestones[:_MOST_LISTED]
        ],
        archive_path=archive.id if archive else None,
    )


def _constraints_in_force(scope: Scope) -> set[str]:
    return {constraint.description for constraint in boundaries.constraints(scope)}


class PlanRead(CamelResult):
    plan: Plan | None
    own: bool = False
    """True if the plan belongs to this worktree alone."""
    progress: Progress
    ready: list[str] = Field(default_factory=list)
    """The pending milestones that have no blocker and wait for no other."""
    waiting: dict[str, list[str]] = Field(default_factory=dict)
    """For each milestone that waits, the unfinished ones that it depends on."""


@operation(Effect.READ, tool=False)
def read_plan(scope: Scope, args: CamelArguments) -> PlanRead:
    """Read the whole plan with its progress and claims, and which milestones are ready."""
    plan = plans.current(scope)
    if plan is None:
        return PlanRead(plan=None, progress=focus.progress(None))
    waiting = dependencies.waits(plan)
    pending = [m for m in plan.milestones if m.status == "pending"]
    return PlanRead(
        plan=plan,
        own=plan.own,
        progress=focus.progress(plan),
        ready=[m.id for m in pending if not m.blockers and m.id not in waiting],
        waiting={key: [m.id for m in awaited] for key, awaited in waiting.items()},
    )
