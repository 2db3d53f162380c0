"""The operations behind `forestay rules` and the dashboard's rules. No agent is offered them."""

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.redaction import redact
from forestay.base.settings import DAY, HOUR
from forestay.base.text import iso_time
from forestay.core.models import Arguments, CamelArguments, CamelResult, Moment, Omissible, Text
from forestay.core.operation import Effect, operation
from forestay.core.scope import Scope
from forestay.features.alignment.forbids import NewForbids, NewRequires, NewWithin
from forestay.features.capture.store import hits
from forestay.features.plan import new_rules, rule_files
from forestay.features.plan.lifecycle import not_found
from forestay.features.plan.model import Rule
from forestay.features.plan.store import boundaries, changes
from forestay.features.rules import suggestions, trials
from forestay.guards.messages import in_short
from forestay.guards.model import Severity, Source

_RECENT = 30 * DAY


class ListedRule(Rule):
    summary: str
    recent_hits: int
    """In the last 30 days."""
    last_hit: Omissible[Moment] = None


class RuleList(CamelResult):
    rules: list[ListedRule]
    problems: list[str]


@operation(Effect.READ, tool=False)
def list_rules(scope: Scope, args: Arguments) -> RuleList:
    """List the rules of all three sources, with their recent hits and any mistake in a file."""
    counted = hits.recent_by_rule(scope.tx, scope.project_id, scope.now - _RECENT)
    listed = [
        ListedRule.model_construct(
            **dict(rule),
            summary=in_short(boundaries.boundary(rule)),
            recent_hits=counted.get(rule.id, (0, None))[0],
            last_hit=counted.get(rule.id, (0, None))[1],
        )
        for rule in boundaries.rules(scope)
    ]
    return RuleList(rules=listed, problems=rule_files.problems(scope))


class Checks(CamelArguments):
    forbids: NewForbids | None = None
    within: NewWithin = Field(default_factory=list)
    requires: NewRequires | None = None


class RuleToSave(Checks):
    description: Text
    rationale: str = ""
    severity: Severity = "warn"
    source: Source = "project"


class RuleSaved(CamelResult):
    rule_id: str
    rule: Rule
    message: str
    file: str | None


@operation(Effect.WRITE, tool=False)
def save_rule(scope: Scope, args: RuleToSave) -> RuleSaved:
    """Add a rule to the project, to the repository's file or to the user's."""
    texts = {"description": redact(args.description).strip(), "rationale": redact(args.rationale)}
    rule, message = new_rules.add(
        scope, Rule(id=new_id("r"), created_at=scope.now, **dict(args) | texts)
    )
    if texts != {"description": args.description.strip(), "rationale": args.rationale}:
        message += " Text that looked like a secret was removed from it."
    file = rule_files.paths(scope).get(rule.source)
    return RuleSaved(rule_id=rule.id, rule=rule, message=message, file=file and str(file))


@operation(Effect.WRITE, tool=False, needs_project=False)
def save_own_rule(scope: Scope, args: RuleToSave) -> RuleSaved:
    """Add a rule to the user's own file, from any folder."""
    saved: RuleSaved = save_rule.function(scope, args.model_copy(update={"source": "user"}))
    return saved


class Waiver(CamelArguments):
    id: Text
    seconds: float = Field(HOUR, ge=0, le=365 * DAY)
    """0 ends a waiver."""
    reason: Text = "Waived by the user"


class Waived(CamelResult):
    id: str
    until: Moment | None
    message: str


@operation(Effect.DESTRUCTIVE, tool=False)
def waive_rule(scope: Scope, args: Waiver) -> Waived:
    """Lift a rule in this project for a while."""
    rule, until = _find(scope, args.id), scope.now + args.seconds
    boundaries.waive(scope, rule, until)
    done = f"Waived rule until {iso_time(until)}" if args.seconds else "Ended the waiver of rule"
    text = f"{done}: {rule.description}"
    before = {"waivedUntil": rule.waived_until and iso_time(rule.waived_until)}
    after = {"waivedUntil": iso_time(until) if args.seconds else None}
    changes.record(
        scope, "rule", rule.id, text, reason=redact(args.reason), before=before, after=after
    )
    return Waived(id=rule.id, until=until if args.seconds else None, message=text)


class Trial(Checks):
    id: str | None = None
    limit: int = Field(50, ge=1, le=1000)


@operation(Effect.READ, tool=False)
def try_rule(scope: Scope, args: Trial) -> trials.Tried:
    """List the captured calls that a rule, some patterns or else all rules would have hit."""
    given = {name: value for name, value in args if value and name in Checks.model_fields}
    if args.id:
        rules = [_find(scope, args.id).model_copy(update=given)]
    elif args.model_fields_set & {"forbids", "requires"}:
        rules = [
            Rule(id="new", description="The new rule", severity="error", created_at=0, **given)
        ]
    else:
        rules = boundaries.rules(scope)
    if not any(rule.forbids or rule.requires for rule in rules):
        raise ForestayError("invalid", "There is no pattern to try. Give a path or a command.")
    return trials.run(scope, [boundaries.boundary(rule) for rule in rules], args.limit)


class Suggestions(CamelResult):
    suggestions: list[suggestions.Suggestion]


@operation(Effect.READ, tool=False)
def suggest_rules(scope: Scope, args: Arguments) -> Suggestions:
    """Offer rules from the agents' instruction files and from orders that the user repeats."""
    return Suggestions(suggestions=suggestions.find(scope))


def _find(scope: Scope, rule_id: str) -> Rule:
    rules = {rule.id: rule for rule in boundaries.rules(scope)}
    if rule_id not in rules:
        raise not_found("rule", rule_id, {key: rule.description for key, rule in rules.items()})
    return rules[rule_id]
