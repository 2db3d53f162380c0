"""The tool that changes one part of the plan, and logs the reason."""

from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.text import shorten
from forestay.core.models import CamelArguments, CamelResult, Text
from forestay.core.operation import Effect, operation
from forestay.core.scope import Scope
from forestay.features.alignment.forbids import Forbids
from forestay.features.plan import focus
from forestay.features.plan.lifecycle import find_milestone, find_phase, not_found, required_plan
from forestay.features.plan.model import (
    ChangeKind,
    Constraint,
    ConstraintType,
    Milestone,
    Phase,
    Plan,
    Rule,
    Severity,
)
from forestay.features.plan.store import boundaries, changes, plans

PartKind = Literal["vision", "phase", "milestone", "constraint", "rule"]
PlanPart = TypeVar("PlanPart", Phase, Milestone)


class Fields(NamedTuple):
    needed_to_add: tuple[str, ...]
    optional: tuple[str, ...]


_FIELDS: dict[PartKind, Fields] = {
    "vision": Fields((), ("vision", "success_criteria", "name")),
    "phase": Fields(("name",), ("objective", "deliverables")),
    "milestone": Fields(("description",), ("acceptance_criteria",)),
    "constraint": Fields(("description", "type"), ("rationale", "forbids")),
    "rule": Fields(("description", "severity"), ("rationale", "forbids")),
}
_PAST_TENSE = {"add": "Added", "edit": "Changed", "retire": "Retired"}


class Amendment(CamelArguments):
    reason: Text
    action: Literal["add", "edit", "retire"] = "edit"
    kind: PartKind | None = None
    id: Annotated[str | None, Field(description="What to edit or retire")] = None
    phase_id: Annotated[str | None, Field(description="Where to add a milestone")] = None
    before: Annotated[str | None, Field(description="Add ahead of this id")] = None
    vision: Text | None = None
    success_criteria: list[str] | None = None
    name: Text | None = None
    objective: str | None = None
    deliverables: list[str] | None = None
    description: Text | None = None
    acceptance_criteria: list[str] | None = None
    type: ConstraintType | None = None
    severity: Severity | None = None
    rationale: str | None = None
    forbids: Forbids | None = None


class Amended(CamelResult):
    id: str
    message: str


class AmendedItem(NamedTuple):
    item_id: str
    title: str
    local: bool


@operation(Effect.DESTRUCTIVE)
def amend_plan(scope: Scope, args: Amendment) -> Amended:
    """Only on the user's word: change the vision, or add, edit or retire one phase, milestone,
    constraint or rule. Give just the fields that change."""
    kind = args.kind or _kind_of(scope, args)
    values = _checked_values(kind, args)
    logged_as: ChangeKind = "plan"
    if kind == "constraint" or kind == "rule":
        logged_as, amended = kind, _amend_boundary(scope, kind, args, values)
    else:
        amended = _amend_outline(scope, kind, args, values)
    text = f"{_PAST_TENSE[args.action]} {kind}: {amended.title}"
    changes.record(scope, logged_as, amended.item_id, text, reason=args.reason, local=amended.local)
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
    addressing = ("reason", "action", "kind", "id", "phase_id", "before")
    values = {name: value for name, value in args if value is not None and name not in addressing}
    needed, optional = _FIELDS[kind]
    if kind == "vision" and args.action != "edit":
        raise _invalid("The vision can only be edited. Use the action `edit`.")
    if args.action != "add" and kind != "vision" and not args.id:
        raise _invalid(f"Give the `id` of the {kind} to {args.action}.")
    if args.action == "edit" and args.before:
        raise _invalid("`before` only places a new part. To move one, retire it and add it anew.")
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
    if args.action == "retire":
        boundaries.retire(scope, item)
    else:
        _assign(item, values)
        boundaries.save(scope, item)
    plan = plans.current(scope)
    local = isinstance(item, Constraint) and bool(plan and plan.own and plan.id == item.plan_id)
    return AmendedItem(item.id, item.description, local)


def _amend_outline(
    scope: Scope, kind: PartKind, args: Amendment, values: dict[str, Any]
) -> AmendedItem:
    plan = required_plan(scope)
    if kind == "vision":
        _assign(plan, values)
        item_id, title = plan.id, plan.vision
    elif kind == "phase":
        phase = _amend_phase(plan, args, values)
        item_id, title = phase.id, phase.name
    else:
        milestone = _amend_milestone(plan, args, values)
        item_id, title = milestone.id, milestone.description
    plan.updated_at = scope.now
    focus.settle(plan, scope.now)
    plans.save(scope, plan)
    plans.drop_orphaned_claims(scope, plan)
    return AmendedItem(item_id, title, plan.own)


def _amend_phase(plan: Plan, args: Amendment, values: dict[str, Any]) -> Phase:
    if args.action == "add":
        following = find_phase(plan, args.before) if args.before else None
        return _inserted(plan.phases, Phase(id=new_id("ph"), **values), following)
    return _edited(plan.phases, find_phase(plan, args.id or ""), args, values)


def _amend_milestone(plan: Plan, args: Amendment, values: dict[str, Any]) -> Milestone:
    if args.action != "add":
        milestone = find_milestone(plan, args.id or "")
        return _edited(_phase_of(plan, milestone).milestones, milestone, args, values)
    following = find_milestone(plan, args.before) if args.before else None
    if following:
        phase = _phase_of(plan, following)
    elif args.phase_id:
        phase = find_phase(plan, args.phase_id)
    elif plan.phases:
        phase = focus.current_phase(plan) or plan.phases[-1]
    else:
        raise _invalid("The plan has no phase to hold a milestone. Add a phase first.")
    return _inserted(phase.milestones, Milestone(id=new_id("m"), **values), following)


def _phase_of(plan: Plan, milestone: Milestone) -> Phase:
    return next(phase for phase in plan.phases if milestone in phase.milestones)


def _inserted(siblings: list[PlanPart], part: PlanPart, following: PlanPart | None) -> PlanPart:
    siblings.insert(siblings.index(following) if following else len(siblings), part)
    return part


def _edited(
    siblings: list[PlanPart], part: PlanPart, args: Amendment, values: dict[str, Any]
) -> PlanPart:
    if args.action == "retire":
        siblings.remove(part)
    else:
        _assign(part, values)
    return part


def _assign(item: BaseModel, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(item, name, value)


def _names(fields: list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{to_camel(name)}`" for name in fields)


def _invalid(message: str) -> ForestayError:
    return ForestayError("invalid", message)
