"""Works out which milestones wait for others, and keeps `dependsOn` free of cycles."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from forestay.base.errors import ForestayError
from forestay.base.text import one_line, shorten
from forestay.features.plan.model import Milestone, Plan

Waits = dict[str, list[Milestone]]

_MOST_NAMED = 10


def waits(plan: Plan) -> Waits:
    """Map the id of each milestone that waits to the unfinished ones that it depends on."""
    unfinished = {m.id: m for m in plan.milestones if m.status != "completed"}
    return {
        milestone.id: awaited
        for milestone in unfinished.values()
        if (awaited := [unfinished[key] for key in milestone.depends_on if key in unfinished])
    }


def prerequisites(milestones: Iterable[Milestone], waiting: Waits) -> set[str]:
    """Return the ids of all that these milestones wait for, directly or through others."""
    found: set[str] = set()
    queue = list(milestones)
    for milestone in queue:
        unseen = [each for each in waiting.get(milestone.id, ()) if each.id not in found]
        found.update(each.id for each in unseen)
        queue += unseen
    return found


def check(plan: Plan) -> None:
    """Refuse a dependency on a milestone that the plan lacks, and name the members of a cycle."""
    by_id = {milestone.id: milestone for milestone in plan.milestones}
    for milestone in plan.milestones:
        if unknown := [key for key in milestone.depends_on if key not in by_id]:
            raise ForestayError(
                "invalid",
                f"{label(milestone)} depends on {shorten(unknown[0], 100)!r}, which is not a "
                "milestone of its plan.",
            )
    try:
        TopologicalSorter({key: each.depends_on for key, each in by_id.items()}).prepare()
    except CycleError as error:
        cycle = [by_id[key] for key in reversed(error.args[1])]
        raise ForestayError(
            "invalid",
            f"`dependsOn` would make a cycle: {labels(cycle, ' waits for ')}. "
            "Remove one of these dependencies.",
        ) from None


def drop_missing(plan: Plan) -> list[Milestone]:
    """Remove the dependencies on retired milestones, and return the milestones that had one."""
    known = {milestone.id for milestone in plan.milestones}
    freed = [m for m in plan.milestones if not known.issuperset(m.depends_on)]
    for milestone in freed:
        milestone.depends_on = [key for key in milestone.depends_on if key in known]
    return freed


def label(milestone: Milestone) -> str:
    return f'"{shorten(one_line(milestone.description), 60)}" ({milestone.id})'


def labels(milestones: list[Milestone], separator: str = ", ") -> str:
    named = [label(milestone) for milestone in milestones[:_MOST_NAMED]]
    if len(milestones) > _MOST_NAMED:
        named.append(f"{len(milestones) - _MOST_NAMED} more")
    return separator.join(named)
