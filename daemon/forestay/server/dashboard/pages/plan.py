"""Reads the Plan page: the plan, and the rules, decisions and notes recorded beside it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from forestay.core.models import Arguments, Record
from forestay.core.scope import Checkout, Scope
from forestay.features.capture.store import hits
from forestay.features.notes import store as notes
from forestay.features.plan import dependencies, focus
from forestay.features.plan.model import Milestone, Plan, Snapshot
from forestay.features.plan.store import archives, boundaries, changes, decisions, plans
from forestay.features.projects import store as projects
from forestay.features.rules import suggestions
from forestay.features.rules.operations import list_rules
from forestay.server.dashboard.page_request import Listing, PageRequest
from forestay.server.dashboard.pages import consequences
from forestay.server.dashboard.rendering import Values

R = TypeVar("R", bound=Record)
Moves = dict[str, dict[str, str | None] | None]
"""For `up` and `down`, the arguments of that move, or None at the end of the plan."""


async def gather(request: PageRequest) -> Values:
    wanted = request.query.pop("show", None)

    def paged(name: str, records: Sequence[R], size: int, *also: str) -> Listing[R]:
        """Take the page that the query names, or the one with the record that is to be shown."""
        for at, record in enumerate(records):
            if record.id in (wanted, *also):
                request.query[name] = str(at - at % size) if at >= size else ""
        return request.sliced(name, records, size)

    def read(scope: Scope) -> Values:
        def newest(
            name: str, records: Callable[[Scope, str | None], Iterable[R]], size: int
        ) -> Listing[R]:
            found = records(scope, request.query.get(name) or None)
            return request.listing(name, found, size, lambda _, following: following.id)

        plan = plans.current(scope)
        constraints, listed = boundaries.constraints(scope), list_rules.function(scope, Arguments())
        rules = paged("rules", listed.rules, 20)
        every_phase = plan.phases if plan else []
        holding = [p.id for p in every_phase if any(m.id == wanted for m in p.milestones)]
        phases = paged("phases", every_phase, 12, *holding)
        kept = newest("archives", archives.listed, 5)
        return _outline(plan) | {
            "revision": scope.revision,
            "tabs": _tabs(scope),
            "replacing": consequences.replacing(scope),
            "archived": {archive.id: _archived(scope, archive.id) for archive in kept.rows},
            "plan": plan,
            "progress": focus.progress(plan),
            "phases": phases,
            "milestones": {p.id: paged(p.id, p.milestones, 30) for p in phases.rows},
            "constraints": paged("constraints", constraints, 20),
            "rules": rules,
            "rule_problems": listed.problems,
            "latest_hits": {
                rule.id: hits.of_rule(scope.tx, scope.project_id, rule.id, min(5, rule.recent_hits))
                for rule in rules.rows
                if rule.recent_hits
            },
            # Only on request, since it reads the prompts of many sessions.
            "suggestions": suggestions.find(scope) if request.query.get("suggest") else None,
            "decisions": newest("decisions", decisions.listed, 10),
            "notes": newest("notes", notes.notes, 10),
            "handoffs": newest("handoffs", notes.handoffs, 3),
            "amendments": newest("amendments", changes.amendments, 5),
            "archives": kept,
            "counts": {
                "constraints": len(constraints),
                "rules": len(listed.rules),
                "decisions": decisions.count(scope),
                "notes": notes.count_notes(scope),
                "archives": archives.count(scope),
            },
        }

    return await request.read(read)


def _tabs(scope: Scope) -> list[Checkout]:
    """List the checkouts, without the removed worktrees that left no plan behind."""
    kept = {scope.checkout.id, *plans.own_plans(scope).values()}
    checkouts = projects.checkouts_of(scope.tx, scope.project_id)
    return [each for each in checkouts if each.id in kept or not each.is_removed_worktree]


def _archived(scope: Scope, archive_id: str) -> tuple[Snapshot, list[consequences.Restoring]]:
    contents = archives.snapshot_of(scope, archive_id) or Snapshot()
    return contents, consequences.restoring(scope, contents)


def _outline(plan: Plan | None) -> Values:
    if plan is None:
        return {}
    dependents: dict[str, list[Milestone]] = {}
    for milestone in plan.milestones:
        for key in milestone.depends_on:
            dependents.setdefault(key, []).append(milestone)
    return {
        "waiting": dependencies.waits(plan),
        "dependents": dependents,
        "has_dependencies": bool(dependents),
        "moves": _moves(plan),
        "status_change": consequences.status_change,
        "retiring": consequences.retiring,
    }


def _moves(plan: Plan) -> dict[str, Moves]:
    """Work out each part's moves. From the edge of its phase, a milestone goes to the next one."""
    moves = _moves_among(plan.phases)
    for at, phase in enumerate(plan.phases):
        moves |= _moves_among(phase.milestones)
        if phase.milestones and at > 0:
            moves[phase.milestones[0].id]["up"] = {"phaseId": plan.phases[at - 1].id}
        if phase.milestones and at + 1 < len(plan.phases):
            following = plan.phases[at + 1]
            first = next((milestone.id for milestone in following.milestones), None)
            moves[phase.milestones[-1].id]["down"] = {"phaseId": following.id, "before": first}
    return moves


def _moves_among(siblings: Sequence[Record]) -> dict[str, Moves]:
    ids = [*(sibling.id for sibling in siblings), None]
    return {
        sibling.id: {
            "up": {"before": ids[at - 1]} if at > 0 else None,
            "down": {"before": ids[at + 2]} if at + 1 < len(siblings) else None,
        }
        for at, sibling in enumerate(siblings)
    }
