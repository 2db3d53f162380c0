"""The tool that changes one part of the plan, and logs the reason."""

from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.text import shorten
from forestay.core.models import CamelArguments, CamelResult, Text
from forestay.core.operation import Effect, operation
from forestay.core.scope import Scope
from forestay.features.alignment.forbids import NewForbids, NewRequires, NewWithin
from forestay.features.plan import dependencies, focus
from forestay.features.plan.lifecycle import find_milestone, find_phase, not_found, required_plan
from forestay.features.plan.model import (
    ChangeKind,
    Constraint,
    ConstraintType,
    Milestone,
    Phase,
    Plan,
    Rule,
)
from forestay.features.plan.store import boundaries, changes, plans
from forestay.guards.model import Severity

PartKind = Literal["vision", "phase", "milestone", "constraint", "rule"]
PlanPart = TypeVar("PlanPart", Phase, Milestone)


class Fields(NamedTuple):
    needed_to_add: tuple[str, ...]
    optional: tuple[str, ...]


_FIELDS: dict[PartKind, Fields] = {
    "vision": Fields((), ("vision", "success_criteria", "name")),
    "phase": Fields(("name",), ("objective", "deliverables")),
    "milestone": Fields(("description",), ("acceptance_criteria", "depends_on", "blockers")),
    "constraint": Fields(("description", "type"), ("rationale", "forbids")),
    "rule": Fields(("description", "severity"), ("rationale", "forbids", "within", "requires")),
}
_PAST_TENSE = {"add": "Added", "edit": "Changed", "move": "Moved", "retire": "Retired"}


class Amendment(CamelArguments):
    reason: Text
    action: Literal["add", "edit", "move", "retire"] = "edit"
    kind: PartKind | None = None
    id: Annotated[str | None, Field(description="What to change")] = None
    phase_id: Annotated[str | None, Field(description="Where to put a milestone")] = None
    before: Annotated[str | None, Field(description="Put ahead of this id")] = None
    unchanged_since: SkipJsonSchema[Annotated[int, Field(ge=0, lt=2**63)] | None] = None
    """The revision at which the caller read the part. The dashboard gives it; agents need not."""
    vision: Text | None = None
    success_criteria: list[str] | None = None
    name: Text | None = None
    objective: str | None = None
    deliverables: list[str] | None = None
    description: Text | None = None
    acceptance_criteria: list[str] | None = None
    depends_on: Annotated[list[str] | None, Field(description="Milestone ids")] = None
    blockers: list[str] | None = None
    type: ConstraintType | None = None
    severity: Severity | None = None
    rationale: str | None = None
    forbids: NewForbids | None = None
    within: NewWithin | None = None
    requires: NewRequires | None = None


class Amended(CamelResult):
    id: str
    message: str


class AmendedItem(NamedTuple):
    item_id: str
    title: str
    local: bool
    before: changes.Values | None
    after: changes.Values | None
    remark: str = ""


@operation(Effect.DESTRUCTIVE)
def amend_plan(scope: Scope, args: Amendment) -> Amended:
    """Only on the user's word: change the vision, or add, edit or retire one phase, milestone,
    constraint or rule. Give just the fields that change."""
    kind = args.kind or _kind_of(scope, args)
    values = _checked_values(kind, args)
    if args.unchanged_since is not None:
        item_id = required_plan(scope).id if kind == "vision" else args.id or ""
        if changes.has_changed(scope, item_id, args.unchanged_since):
            raise ForestayError("changed", f"The {kind} has changed since. Read it again first.")
    logged_as: ChangeKind = "plan"
    if kind == "constraint" or kind == "rule":
        logged_as, amended = kind, _amend_boundary(scope, kind, args, values)
    else:
        amended = _amend_outline(scope, kind, args, values)
    text = f"{_PAST_TENSE[args.action]} {kind}: {amended.title}{amended.remark}"
    changes.record(
        scope,
        logged_as,
        amended.item_id,
        text,
        reason=args.reason,
        before=amended.before,
        after=amended.after,
        local=amended.local,
    )
    return Amended(id=amended.item_id, message=shorten(text, 500))


def _kind_of(scope: Scope, args: Amendment) -> PartKind:
    if args.id is None:
        if args.action == "edit" and (args.vision or args.success_criteria is not None):
            return "vision"
        raise _invalid("Give `vision` to change it, `kind` to add, or `id` to edit or retire.")
    plan = plans.current(scope)
    parts: dict[PartKind, dict[str, str]] = {
        "rule": {rule.id: rule.description for rule in boundaries.rules(scope)},
        "constraint": {c.id: c.description for c in boundaries.constraints(scope)},
        "phase": {phase.id: phase.name for phase in plan.phases} if plan else {},
        "milestone": {m.id: m.description for m in plan.milestones} if plan else {},
    }
    for kind, titles in parts.items():
        if args.id in titles:
            return kind
    known = {key: title for titles in parts.values() for key, title in titles.items()}
    raise not_found("part of the plan", args.id, known)


def _checked_values(kind: PartKind, args: Amendment) -> dict[str, Any]:
    """Return the new values. Refuse one that does not belong, which would be lost unseen."""
    addressing = ("reason", "action", "kind", "id", "phase_id", "before", "unchanged_since")
    values = {name: value for name, value in args if value is not None and name not in addressing}
    needed, optional = _FIELDS[kind]
    if kind == "vision" and args.action != "edit":
        raise _invalid("The vision can only be edited. Use the action `edit`.")
    if args.action != "add" and kind != "vision" and not args.id:
        raise _invalid(f"Give the `id` of the {kind} to {args.action}.")
    if args.action == "edit" and (args.before or (args.phase_id and kind == "milestone")):
        placing = "`before`" if args.before else "`phaseId`"
        raise _invalid(f"{placing} only places a new part, or one with the action `move`.")
    if args.action == "move" and kind not in ("phase", "milestone"):
        raise _invalid(f"A {kind} has no place in an order. Only phases and milestones move.")
    if args.action == "move" and values:
        raise _invalid(f"A move changes no field. Give {_names(list(values))} in an `edit`.")
    if stray := [name for name in values if name not in needed + optional]:
        raise _invalid(f"A {kind} has no {_names(stray)}. It has {_names(needed + optional)}.")
    if args.action == "add" and (missing := [name for name in needed if name not in values]):
        raise _invalid(f"A new {kind} needs {_names(missing)}.")
    if args.action == "edit" and not values:
        raise _invalid(f"Nothing would change. Give any of {_names(needed + optional)}.")
    return values


def _amend_boundary(
    scope: Scope, kind: Literal["constraint", "rule"], args: Amendment, values: dict[str, Any]
) -> AmendedItem:
    item: Constraint | Rule
    if args.action == "add":
        values = {"rationale": args.reason, "created_at": scope.now} | values
        item = (
            Rule(id=new_id("r"), **values)
            if kind == "rule"
            else Constraint(id=new_id("c"), **values)
        )
    else:
        items = boundaries.rules(scope) if kind == "rule" else boundaries.constraints(scope)
        by_id: dict[str, Constraint | Rule] = {one.id: one for one in items}
        if args.id not in by_id:
            raise not_found(kind, args.id or "", {one.id: one.description for one in items})
        item = by_id[args.id]
    before = None if args.action == "add" else _boundary_values(item)
    if args.action == "retire":
        boundaries.retire(scope, item)
    else:
        _assign(item, values)
        boundaries.save(scope, item)
    plan = plans.current(scope)
    local = isinstance(item, Constraint) and bool(plan and plan.own and plan.id == item.plan_id)
    after = None if args.action == "retire" else _boundary_values(item)
    return AmendedItem(item.id, item.description, local, before, after)


def _boundary_values(item: Constraint | Rule) -> changes.Values:
    return item.model_dump(mode="json", exclude={"id", "created_at", "plan_id"})


def _amend_outline(
    scope: Scope, kind: PartKind, args: Amendment, values: dict[str, Any]
) -> AmendedItem:
    plan = required_plan(scope)
    part: Plan | Phase | Milestone
    if kind == "vision":
        part, before = plan, _outline_values(plan, plan)
        _assign(plan, values)
        title = plan.vision
    elif kind == "phase":
        part = Phase(id=new_id("ph"), **values) if args.action == "add" else _phase(plan, args)
        before = _outline_values(plan, part)
        _amend_phase(plan, part, args, values)
        title = part.name
    else:
        values = _tidied(plan, values)
        is_new = args.action == "add"
        part = Milestone(id=new_id("m"), **values) if is_new else _milestone(plan, args)
        before = _outline_values(plan, part)
        _amend_milestone(plan, part, args, values)
        title = part.description
    told = {name: value for name, value in values.items() if value or args.action != "add"}
    remark = _remark(plan, dependencies.drop_missing(plan), told)
    dependencies.check(plan)
    plan.updated_at = scope.now
    focus.settle(plan, scope.now)
    plans.save(scope, plan)
    plans.drop_orphaned_claims(scope, plan)
    return AmendedItem(part.id, title, plan.own, before, _outline_values(plan, part), remark)


def _outline_values(plan: Plan, part: Plan | Phase | Milestone) -> changes.Values | None:
    """Give what an amendment can change or lose in a part, or None if the plan lacks the part."""

    def fields(kind: PartKind, *more: str) -> changes.Values:
        needed, optional = _FIELDS[kind]
        return part.model_dump(mode="json", include={*needed, *optional, *more})

    if isinstance(part, Plan):
        return fields("vision")
    if part not in (*plan.phases, *plan.milestones):
        return None
    if isinstance(part, Phase):
        milestones = [milestone.description for milestone in part.milestones]
        return fields("phase") | {"milestones": milestones, "position": plan.phases.index(part) + 1}
    phase = _phase_of(plan, part)
    place = {"phase": phase.name, "position": phase.milestones.index(part) + 1}
    return fields("milestone", "status", "notes") | place


def _tidied(plan: Plan, values: dict[str, Any]) -> dict[str, Any]:
    """Drop blank blockers and repeated dependencies, and refuse an unknown dependency."""
    tidied = dict(values)
    if "blockers" in values:
        tidied["blockers"] = [text for text in values["blockers"] if text.strip()]
    if "depends_on" in values:
        wanted = dict.fromkeys(values["depends_on"])
        tidied["depends_on"] = [find_milestone(plan, key).id for key in wanted]
    return tidied


def _remark(plan: Plan, freed: list[Milestone], values: dict[str, Any]) -> str:
    """Say what other sessions could not tell from the part's title alone."""
    remark = f". No longer a dependency of {dependencies.labels(freed)}" if freed else ""
    if "depends_on" in values:
        needed = [find_milestone(plan, key) for key in values["depends_on"]]
        remark += f". Depends on {dependencies.labels(needed) or 'nothing'}"
    if "blockers" in values:
        remark += f". Blocked by: {'; '.join(values['blockers']) or 'nothing'}"
    return remark


def _phase(plan: Plan, args: Amendment) -> Phase:
    return find_phase(plan, args.id or "")


def _milestone(plan: Plan, args: Amendment) -> Milestone:
    return find_milestone(plan, args.id or "")


def _amend_phase(plan: Plan, phase: Phase, args: Amendment, values: dict[str, Any]) -> None:
    if args.action == "edit":
        _assign(phase, values)
    elif args.action == "retire":
        plan.phases.remove(phase)
    else:
        following = find_phase(plan, args.before) if args.before else None
        _place(phase, None if args.action == "add" else plan.phases, plan.phases, following)


def _amend_milestone(
    plan: Plan, milestone: Milestone, args: Amendment, values: dict[str, Any]
) -> None:
    if args.action == "edit":
        _assign(milestone, values)
        return
    origin = None if args.action == "add" else _phase_of(plan, milestone)
    if origin and args.action == "retire":
        origin.milestones.remove(milestone)
        return
    following = find_milestone(plan, args.before) if args.before else None
    if following:
        phase = _phase_of(plan, following)
    elif args.phase_id:
        phase = find_phase(plan, args.phase_id)
    elif plan.phases:
        phase = origin or focus.current_phase(plan) or plan.phases[-1]
    else:
        raise _invalid("The plan has no phase to hold a milestone. Add a phase first.")
    _place(milestone, origin.milestones if origin else None, phase.milestones, following)


def _phase_of(plan: Plan, milestone: Milestone) -> Phase:
    return next(phase for phase in plan.phases if milestone in phase.milestones)


def _place(
    part: PlanPart,
    origin: list[PlanPart] | None,
    siblings: list[PlanPart],
    following: PlanPart | None,
) -> None:
    """Put a part ahead of `following`, or last, taking it out of the list that held it."""
    if following is part:
        raise _invalid("`before` names the part that is being moved. Name another, or none.")
    if origin:
        origin.remove(part)
    siblings.insert(siblings.index(following) if following else len(siblings), part)


def _assign(item: BaseModel, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(item, name, value)


def _names(fields: list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{to_camel(name)}`" for name in fields)


def _invalid(message: str) -> ForestayError:
    return ForestayError("invalid", message)
