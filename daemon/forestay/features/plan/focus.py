"""Works out from the milestones' statuses where a plan stands, and what to do next."""

from forestay.core.models import CamelResult
from forestay.features.plan import dependencies
from forestay.features.plan.model import Milestone, Phase, Plan, Progress

HOW_TO_PLAN = (
    "There is no plan yet. Make one with initialize_master_plan, "
    "or have one drafted by init_master_plan."
)


class Focus(CamelResult):
    current_phase: Phase | None
    active_milestones: list[Milestone]
    """Those in progress in any phase, then the pending ones that the current phase needs.

    Pending ones with a blocker follow the ready ones, and those that wait come last.
    """
    priority_tasks: list[str]
    blockers: list[str]
    next_steps: list[str]


def settle(plan: Plan, now: float) -> None:
    """Set each phase's status. The first unfinished phase is the active one."""
    finished = [_is_finished(plan, at) for at in range(len(plan.phases))]
    active = finished.index(False) if False in finished else None
    for at, phase in enumerate(plan.phases):
        phase.status = "completed" if finished[at] else "active" if at == active else "pending"
        phase.completed_at = (phase.completed_at or now) if finished[at] else None
        if phase.status != "pending":
            phase.started_at = phase.started_at or now


def current_phase(plan: Plan) -> Phase | None:
    """Return the active phase, or None once the plan is complete."""
    return next((phase for phase in plan.phases if phase.status == "active"), None)


def current_milestone(plan: Plan, session: str | None = None) -> Milestone | None:
    """Return the milestone that this session claimed, else the first under way or ready."""
    active = _active(plan)
    claimed = (m for m in active if session and m.claim and m.claim.session == session)
    return next(claimed, active[0] if active else None)


def next_milestone(plan: Plan, after: Milestone) -> Milestone | None:
    """Return the first milestone that is ready to start, else a blocked one or one under way."""
    waiting = dependencies.waits(plan)
    pending = [m for m in _active(plan) + plan.milestones if m.status == "pending"]
    free = sorted((m for m in pending if m.id not in waiting), key=_is_held_up)
    under_way = [m for m in plan.milestones if m.status == "in_progress" and m.id != after.id]
    return next(iter(free + under_way), None)


def progress(plan: Plan | None) -> Progress:
    if plan is None:
        return Progress()
    total = len(plan.milestones)
    done = sum(milestone.status == "completed" for milestone in plan.milestones)
    percentage = int(100 * done / total + 0.5) if total else 0
    return Progress(
        total_phases=len(plan.phases),
        completed_phases=sum(phase.status == "completed" for phase in plan.phases),
        total_milestones=total,
        completed_milestones=done,
        progress_percentage=percentage if done == total else min(percentage, 99),
        last_updated=plan.updated_at,
    )


def focus(plan: Plan | None, session: str | None = None) -> Focus:
    """Describe the work in hand. Work that another session claimed is shown as taken."""
    active = _active(plan) if plan else []
    waiting = dependencies.waits(plan) if plan else {}
    free = [m for m in active if m.id not in waiting and not is_taken(m, session)]
    return Focus(
        current_phase=current_phase(plan) if plan else None,
        active_milestones=active,
        priority_tasks=[m.description for m in free],
        blockers=[text for m in (plan.milestones if plan else []) for text in m.blockers],
        next_steps=next_steps(plan, session),
    )


def next_steps(plan: Plan | None, session: str | None = None) -> list[str]:
    if plan is None:
        return [HOW_TO_PLAN]
    if not plan.phases:
        return ["The plan has no phases. Add one with amend_plan."]
    phase = current_phase(plan)
    if phase is None:
        return ["Every milestone is complete. Check the success criteria, or make a new plan."]
    if not phase.milestones:
        return [f"The phase {phase.name} has no milestones. Add them with amend_plan."]
    waiting = dependencies.waits(plan)
    return [_step(milestone, session, waiting.get(milestone.id)) for milestone in _active(plan)]


def _step(milestone: Milestone, session: str | None, awaited: list[Milestone] | None) -> str:
    claim = milestone.claim
    if claim and (claim.agent or claim.session) and not (session and claim.session == session):
        return f"Taken by {claim.holder}: {milestone.description}"
    if awaited:
        return f"Waits for {dependencies.labels(awaited)}: {milestone.description}"
    verb = (
        "Unblock" if milestone.blockers else "Start" if milestone.status == "pending" else "Finish"
    )
    return f"{verb}: {milestone.description}"


def is_taken(milestone: Milestone, session: str | None) -> bool:
    """Tell whether another session holds the milestone.

    If neither side has a session, the caller may well be the holder, so it is not taken.
    """
    claim = milestone.claim
    return bool(claim and (claim.agent or claim.session) and claim.session != session)


def _active(plan: Plan) -> list[Milestone]:
    phase = current_phase(plan)
    pending = [m for m in phase.milestones if m.status == "pending"] if phase else []
    active = [m for m in plan.milestones if m.status == "in_progress"] + pending
    waiting = dependencies.waits(plan)
    # What these wait for may lie in a later phase, and is then the work to do first.
    needed = dependencies.prerequisites(active, waiting) - {m.id for m in active}
    active += [m for m in plan.milestones if m.id in needed]
    return sorted(active, key=lambda milestone: (milestone.id in waiting, _is_held_up(milestone)))


def _is_held_up(milestone: Milestone) -> bool:
    """Tell whether a blocker keeps the milestone from being started."""
    return milestone.status == "pending" and bool(milestone.blockers)


def _is_finished(plan: Plan, at: int) -> bool:
    """Tell whether a phase is over. One without milestones ends when later work begins."""
    if milestones := plan.phases[at].milestones:
        return all(milestone.status == "completed" for milestone in milestones)
    return any(m.status != "pending" for phase in plan.phases[at:] for m in phase.milestones)
