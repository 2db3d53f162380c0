"""Reads the Plan page: the plan, and the rules, decisions and notes recorded beside it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from forestay.core.models import Record
from forestay.core.scope import Scope
from forestay.features.notes import store as notes
from forestay.features.plan import focus
from forestay.features.plan.store import archives, boundaries, changes, decisions, plans
from forestay.server.dashboard.page_request import Listing, PageRequest
from forestay.server.dashboard.rendering import Values

R = TypeVar("R", bound=Record)


async def gather(request: PageRequest) -> Values:
    def read(scope: Scope) -> Values:
        def newest(
            name: str, records: Callable[[Scope, str | None], Iterable[R]], size: int
        ) -> Listing[R]:
            found = records(scope, request.query.get(name) or None)
            return request.listing(name, found, size, lambda _, following: following.id)

        plan = plans.current(scope)
        constraints, rules = boundaries.constraints(scope), boundaries.rules(scope)
        phases = request.sliced("phases", plan.phases if plan else [], 12)
        return {
            "plan": plan,
            "progress": focus.progress(plan),
            "phases": phases,
            "milestones": {p.id: request.sliced(p.id, p.milestones, 30) for p in phases.rows},
            "constraints": request.sliced("constraints", constraints, 20),
            "rules": request.sliced("rules", rules, 20),
            "decisions": newest("decisions", decisions.listed, 10),
            "notes": newest("notes", notes.notes, 10),
            "handoffs": newest("handoffs", notes.handoffs, 3),
            "amendments": newest("amendments", changes.amendments, 5),
            "archives": newest("archives", archives.listed, 5),
            "counts": {
                "constraints": len(constraints),
                "rules": len(rules),
                "decisions": decisions.count(scope),
                "notes": notes.count_notes(scope),
                "archives": archives.count(scope),
            },
        }

    return await request.read(read)
