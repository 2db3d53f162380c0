"""Says what an action on the Plan page would change, for the question that is asked first."""

from dataclasses import replace
from typing import NamedTuple

from forestay.base.text import one_line, plural, shorten
from forestay.core.scope import Scope
from forestay.features.plan import lifecycle
from forestay.features.plan.model import Milestone, MilestoneStatus, Plan, Snapshot
from forestay.features.plan.store import plans
from forestay.features.projects import store as projects

_MOST_NAMED = 5


class Restoring(NamedTuple):
    """One place that an archive can be restored to."""

    label: str
    folder: str
    consequence: str
    possible: bool = True
    """If it is not, `consequence` says why."""


def status_change(milestone: Milestone, status: MilestoneStatus, awaited: list[Milestone]) -> str:
    """Say what a new status would undo or pass over. Without that, there is nothing to ask."""
    if status == milestone.status:
        return ""
    said = []
    if milestone.claim:
        said.append(f"The claim of {milestone.claim.holder} ends.")
    if milestone.blockers and status == "completed":
        said.append(f"Its blockers are cleared: {_quoted(milestone.blockers)}.")
    if awaited and status != "pending":
        said.append(f"It still waits for {_quoted([each.description for each in awaited])}.")
    return " ".join(said)


def retiring(milestones: list[Milestone], dependents: dict[str, list[Milestone]]) -> str:
    if not milestones:
        return "It has no milestones."
    said = [f"The plan loses {plural(len(milestones), 'milestone')}, with any progress and notes."]
    said += [f"The claim of {each.claim.holder} ends." for each in milestones if each.claim]
    retired = {milestone.id for milestone in milestones}
    freed = {d.id: d.description for m in milestones for d in dependents.get(m.id, ())}
    if others := [text for key, text in freed.items() if key not in retired]:
        said.append(f"{_quoted(others)} will no longer depend on it.")
    return " ".join(said)


def replacing(scope: Scope) -> str:
    """Say where a plan that is made or restored in this checkout goes, and what it displaces."""
    own, old = lifecycle.would_be_own(scope), plans.current(scope)
    if own:
        said = [
            f"It becomes the plan of the worktree {scope.checkout.root.name} alone. "
            "The project's plan stays as it is."
        ]
    else:
        said = [f"It becomes the plan of the project {scope.checkout.project_root.name}."]
    if old and old.own == own:
        said.append(f"The plan {_quoted([old.name])} is archived first.")
        if lapsing := [each.description for each in lifecycle.snapshot(scope, old).constraints]:
            said.append(f"Its constraints go with it: {_quoted(lapsing)}.")
    return " ".join(said)


def restoring(scope: Scope, contents: Snapshot) -> list[Restoring]:
    """List the places that this checkout's page offers to restore an archive to."""
    lasting = [constraint for constraint in contents.constraints if not constraint.plan_id]
    counts = {"constraint": len(lasting), "decision": len(contents.decisions)}
    added = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    rest = f" The project gets back what it lacks of the archive's {added}." if added else ""
    project = replace(scope, checkout=projects.checkouts_of(scope.tx, scope.project_id)[0])
    if contents.plan is None:
        consequence = f"It holds no plan, so the current plan stays.{rest}"
        return [Restoring("Restore", str(project.checkout.root), consequence)]
    places = {"Restore": project}
    if lifecycle.would_be_own(scope) and scope.checkout.root.is_dir():
        places = {"Restore for the project": project, "Restore for this worktree": scope}
    return [_restoring_in(place, label, contents.plan, rest) for label, place in places.items()]


def _restoring_in(scope: Scope, label: str, plan: Plan, rest: str) -> Restoring:
    """Say what a restore in this checkout does, given that a plan is in use in one place only."""
    folder, own = str(scope.checkout.root), lifecycle.would_be_own(scope)
    holder = lifecycle.holder_elsewhere(scope, plan.model_copy(update={"own": own}))
    if holder and not holder.is_removed_worktree:
        place = "this worktree" if own else "the project"
        why = (
            f"It cannot be restored for {place} while {holder.root.name} uses this plan. "
            "Start a new plan there first."
        )
        return Restoring(label, folder, why, possible=False)
    said = replacing(scope)
    if holder:
        said += f" Its version in the removed worktree {holder.root.name} is archived too."
    return Restoring(label, folder, said + rest)


def _quoted(texts: list[str]) -> str:
    named = [f"“{shorten(one_line(text), 80)}”" for text in texts[:_MOST_NAMED]]
    more = [f"{len(texts) - _MOST_NAMED} more"] if len(texts) > _MOST_NAMED else []
    return ", ".join(named + more)
