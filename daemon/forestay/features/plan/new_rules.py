"""Adds a rule, unless it is there already."""

from dataclasses import replace

from forestay.core.scope import Scope
from forestay.features.alignment.forbids import Forbids
from forestay.features.plan.model import Rule
from forestay.features.plan.store import boundaries, changes
from forestay.guards.model import SEVERITIES, Patterns


def add(scope: Scope, rule: Rule) -> tuple[Rule, str]:
    """Return the rule as it now stands, and a sentence on what was done.

    The same rule again can make the first one stricter, but never weaker.
    """
    own = [*boundaries.project_rules(scope), *boundaries.file_rules(scope)]
    alike = [each for each in own if _subject(each) == _subject(rule)]
    if known := next(
        (each for each in alike if rule.source in ("project", each.source) and _covers(each, rule)),
        None,
    ):
        return known, f"This is already rule {known.id}, so nothing was added."
    said = "Every brief now carries this rule."
    if known := next((each for each in alike if each.source == rule.source), None):
        rule = _joined(known, rule)
        said = f"This is already rule {known.id}, which has been made stricter to match."
    boundaries.save(scope, rule)
    if scope.project_id:  # The user's own rule can be added from outside any.
        changes.record(scope, "rule", rule.id, f"New rule ({rule.severity}): {rule.description}")
    if rule.forbids or rule.requires:
        return rule, f"{said} Tool calls are checked against it."
    return rule, f"{said} It has no `forbids`, so tool calls are not checked against it."


def _subject(rule: Rule) -> object:
    return rule.description.casefold().rstrip(". ").split(), rule.within, rule.requires or None


def _covers(known: Rule, new: Rule) -> bool:
    joined = boundaries.boundary(_joined(known, new))
    return replace(joined, rationale=known.rationale) == boundaries.boundary(known)


def _joined(known: Rule, new: Rule) -> Rule:
    old, more = boundaries.boundary(known).forbids, boundaries.boundary(new).forbids
    lists = {
        name: list(dict.fromkeys(getattr(old, name) + getattr(more, name)))
        for name in Patterns._fields
    }
    stricter = {
        "severity": max(known.severity, new.severity, key=SEVERITIES.index),
        "forbids": Forbids.stored(lists) or None,
        "rationale": known.rationale or new.rationale,
    }
    return known.model_copy(update=stricter)
