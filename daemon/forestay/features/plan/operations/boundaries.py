"""The tools that add and read constraints and rules."""

from itertools import dropwhile
from typing import Annotated

from pydantic import Field

from forestay.base.ids import new_id
from forestay.base.text import shorten
from forestay.core.models import CamelArguments, CamelResult, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import Continuation, Paged, page, page_chars
from forestay.core.scope import Scope
from forestay.features.alignment import similarity
from forestay.features.alignment.forbids import NewRequires, NewWithin
from forestay.features.plan import new_rules
from forestay.features.plan.drafts import ExplainedForbids, NewConstraint
from forestay.features.plan.model import Rule
from forestay.features.plan.store import boundaries, changes, plans
from forestay.features.plan.verdicts import outline
from forestay.guards.model import Severity

_MOST_AREAS = 10


class LastingConstraint(NewConstraint):
    forbids: ExplainedForbids = None


class ConstraintAdded(CamelResult):
    constraint_id: str
    impacted_areas: list[str]


@operation(Effect.WRITE)
def add_constraint(scope: Scope, args: LastingConstraint) -> ConstraintAdded:
    """Record a limit that the user sets on what is built, such as "No web UI in v1"."""
    constraint = args.made(scope.now)
    boundaries.save(scope, constraint)
    changes.record(scope, "constraint", constraint.id, f"New constraint: {args.description}")
    plan = plans.current(scope)
    work = outline(plan).work if plan else ()
    ranked = similarity.rank(args.description, [" ".join((w.title, *w.details)) for w in work])
    return ConstraintAdded(
        constraint_id=constraint.id,
        impacted_areas=[shorten(work[at].title, 200) for at in ranked[:_MOST_AREAS]],
    )


class NewRule(CamelArguments):
    description: Text
    rationale: str
    severity: Severity
    forbids: ExplainedForbids = None
    within: NewWithin = Field(default_factory=list, description="Only in these globs")
    requires: Annotated[
        NewRequires | None, Field(description="Regexes: hold a command until another has passed")
    ] = None


class RuleAdded(CamelResult):
    rule_id: str
    message: str


@operation(Effect.WRITE)
def add_rule(scope: Scope, args: NewRule) -> RuleAdded:
    """Record how the user wants work done, for every later session. Severity error denies
    tool calls that hit `forbids`, and ask asks the user."""
    rule, message = new_rules.add(scope, Rule(id=new_id("r"), created_at=scope.now, **dict(args)))
    return RuleAdded(rule_id=rule.id, message=message)


class Rules(Paged):
    rules: list[Rule]


@operation(Effect.READ)
def read_rules(scope: Scope, args: Continuation) -> Rules:
    """Read every rule in full, with its reason."""
    rules = boundaries.rules(scope)
    shown, cursor = page(
        lambda start: dropwhile(lambda rule: start not in (None, rule.id), rules),
        args.cursor,
        page_chars(scope.caller),
    )
    return Rules(rules=shown, next_cursor=cursor)
