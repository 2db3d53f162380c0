"""Records progress on a milestone, and decides who may change one that is claimed."""

from typing import Annotated

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.text import one_line, plural, shorten
from forestay.core.models import CamelArguments, CamelResult, Omissible
from forestay.core.operation import Effect, operation
from forestay.core.paging import abridged, page_chars
from forestay.core.scope import Caller, Scope
from forestay.features.plan import dependencies, focus
from forestay.features.plan.lifecycle import find_milestone, required_plan
from forestay.features.plan.model import Claim, Milestone, MilestoneStatus, Plan
from forestay.features.plan.store import changes, plans

_NOT_AGENTS = (None, "cli", "dashboard")


class ProgressUpdate(CamelArguments):
    milestone_id: str
    status: MilestoneStatus
    notes: str = ""
    blockers: list[str] | None = None
    agent: Annotated[str, Field(max_length=100)] = ""
    force: bool = False


class ProgressUpdated(CamelResult):
    updated: bool = True
    next_milestone: Milestone | None
    overall_progress: int
    claim: Omissible[Claim]
    message: str


@operation(Effect.WRITE)
def update_progress(scope: Scope, args: ProgressUpdate) -> ProgressUpdated:
    """Set a milestone's status as you start or finish it. in_progress claims it for you
    (`agent` is your name); `force` takes over another's claim."""
    plan = required_plan(scope)
    milestone = find_milestone(plan, args.milestone_id)
    agent, held, phase = one_line(args.agent) or None, milestone.claim, focus.current_phase(plan)
    if not args.force:
        refuse_if_taken(scope, milestone, args.status, agent)
    claim = claim_for(scope, milestone, agent) if args.status == "in_progress" else None
    _apply(milestone, args, scope.now)
    milestone.claim = claim
    plan.updated_at = scope.now
    focus.settle(plan, scope.now)
    plans.save(scope, plan)
    plans.set_claim(scope, plan, milestone.id, claim)
    changes.record(scope, "progress", milestone.id, _news(milestone, claim), local=plan.own)

    said = [f"It is {args.status.replace('_', ' ')}."]
    if args.status != "pending" and (awaited := _unfinished_dependencies(plan, milestone)):
        said.append(f"It waits for {dependencies.labels(awaited)}, which should be done first.")
    if held and held_by_another(held, scope.caller, agent):
        said.append(f"It was held by {held.holder}.")
    if focus.current_phase(plan) is not phase:
        said.append(_phase_news(plan))
    upcoming = focus.next_milestone(plan, milestone)
    return ProgressUpdated(
        next_milestone=abridged(upcoming, page_chars(scope.caller)) if upcoming else None,
        overall_progress=focus.progress(plan).progress_percentage,
        claim=claim,
        message=" ".join(said),
    )


def _unfinished_dependencies(plan: Plan, milestone: Milestone) -> list[Milestone]:
    return [m for m in plan.milestones if m.id in milestone.depends_on and m.status != "completed"]


def _apply(milestone: Milestone, update: ProgressUpdate, now: float) -> None:
    done = update.status == "completed"
    milestone.status, milestone.updated_at = update.status, now
    milestone.completed_at = (milestone.completed_at or now) if done else None
    if update.blockers is not None or done:
        milestone.blockers = [text for text in update.blockers or () if text.strip()]
    if update.notes.strip() and update.notes not in milestone.notes[-1:]:
        milestone.notes.append(update.notes)


def _news(milestone: Milestone, claim: Claim | None) -> str:
    news = f"Milestone {milestone.status.replace('_', ' ')}: {milestone.description}"
    if claim:
        news += f", taken by {claim.holder}"
    return f"{news}. Blocked by: {'; '.join(milestone.blockers)}" if milestone.blockers else news


def _phase_news(plan: Plan) -> str:
    phase = focus.current_phase(plan)
    return f"The current phase is now {shorten(phase.name, 200)}." if phase else "The plan is done."


def held_by_another(claim: Claim, caller: Caller, agent: str | None) -> bool:
    """Tell whether somebody else holds the claim, by the surest thing that both sides know.

    Sessions come before names, since two windows of one editor will give the same name.
    Subagents share their parent's session, so there a different name still counts.
    """
    if claim.agent and agent and claim.agent != agent:
        return True
    if claim.session and caller.session:
        return claim.session != caller.session
    if claim.agent and agent:
        return False
    return bool(claim.agent or claim.session) or claim.client != caller.client


def refuse_if_taken(
    scope: Scope, milestone: Milestone, status: MilestoneStatus, agent: str | None
) -> None:
    """Refuse to change another agent's milestone. A person may finish or free any work."""
    claim = milestone.claim
    if claim is None or not held_by_another(claim, scope.caller, agent):
        return
    if status != "in_progress" and not (agent or scope.caller.session):
        return
    minutes = max(1, round((claim.expires_at - scope.now) / 60))
    raise ForestayError(
        "claimed",
        f'"{shorten(milestone.description, 200)}" is held by {claim.holder}. Work on another '
        "milestone, or pass `force: true` to take it over. The claim expires in "
        f"{plural(minutes, 'minute')} if its holder stays silent.",
    )


def claim_for(scope: Scope, milestone: Milestone, agent: str | None) -> Claim | None:
    """Make a claim if the caller is an agent. What a person starts stays free to take."""
    caller, old = scope.caller, milestone.claim
    if not (agent or caller.session) and caller.client in _NOT_AGENTS:
        return None
    ours = old if old and not held_by_another(old, caller, agent) else None
    return Claim(
        agent=agent or (ours.agent if ours else None),
        client=caller.client,
        session=caller.session or (ours.session if ours else None),
        claimed_at=ours.claimed_at if ours else scope.now,
        expires_at=scope.now + scope.settings.claim_timeout,
    )
