"""What the agent is told. Each message quotes the constraint or rule, and its reason."""

from collections.abc import Sequence

from forestay.base.text import shorten
from forestay.guards.model import Boundary, Hit

_MAX_BOUNDARIES = 5
_MAX_TARGETS = 3
_MAX_QUOTE = 800
_MAX_TARGET = 120
_DEEDS = {"paths": "changes {}", "commands": "runs `{}`", "packages": "adds {}", "terms": "uses {}"}


def describe_hits(hits: Sequence[Hit]) -> str:
    """The reason for a denial if any hit denies, else a warning."""
    denials = [hit for hit in hits if hit.denies]
    deeds: dict[Boundary, list[str]] = {}
    for hit in denials or hits:
        deed = _DEEDS[hit.trigger].format(shorten(hit.target, _MAX_TARGET))
        deeds.setdefault(hit.boundary, []).append(deed)
    lines = [
        f"- It {' and '.join(done[:_MAX_TARGETS])}, against {_quote(boundary)}"
        for boundary, done in list(deeds.items())[:_MAX_BOUNDARIES]
    ]
    if denials:
        opening = "Forestay denied this call."
        advice = "Do not work around the rule. If it should change, ask the user (amend_plan)."
    else:
        opening = "Forestay warning about this call:"
        advice = "Change course, or ask the user whether the plan should change (amend_plan)."
    return "\n".join([opening, *lines, advice])


def describe_conflicts(conflicts: Sequence[Boundary]) -> str:
    """The notice for a prompt that seems to ask for what the plan rules out."""
    lines = [f"- {_quote(each)}" for each in conflicts[:_MAX_BOUNDARIES]]
    advice = (
        "If it does, ask the user whether the plan should change before you act. "
        "The user decides; record a change and its reason with amend_plan."
    )
    return "\n".join(["Forestay: this request may conflict with", *lines, advice])


def _quote(boundary: Boundary) -> str:
    quoted = f'{boundary.kind} {boundary.id}: "{shorten(boundary.description, _MAX_QUOTE)}"'
    if boundary.rationale:
        return f"{quoted} (reason: {shorten(boundary.rationale, _MAX_QUOTE)})"
    return quoted
