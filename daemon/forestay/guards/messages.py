"""What the agent is told. Each message quotes the constraint or rule, and its reason."""

from collections.abc import Sequence

from forestay.base.text import iso_time, shorten
from forestay.guards.model import Boundary, Hit

_MAX_BOUNDARIES = 5
_MAX_TARGETS = 3
_MAX_QUOTE = 800
_MAX_TARGET = 120
_MAX_PATTERN = 50
_DEEDS = {"paths": "changes {}", "commands": "runs `{}`", "packages": "adds {}", "terms": "uses {}"}
_SOURCES = {"project": "", "repository": " (.forestay/rules.toml)", "user": " (the user's own)"}
_WORDING = {
    "error": (
        "Forestay denied this call.",
        "Do not work around the rule. If it should change, ask the user (amend_plan).",
    ),
    "ask": ("Forestay: this call needs your approval.", ""),
    "cannot ask": (
        "Forestay denied this call, because it needs the user's approval and this editor cannot "
        "ask for it.",
        "Ask the user. They can do it themselves, or allow it with `forestay rules waive ID`.",
    ),
    "warn": (
        "Forestay warning about this call:",
        "Change course, or ask the user whether the plan should change (amend_plan).",
    ),
}


def describe_hits(hits: Sequence[Hit], *, can_ask: bool = True) -> str:
    """Word the most severe hits, which come first, as a denial, a question or a warning."""
    severity = hits[0].severity
    deeds: dict[Boundary, list[str]] = {}
    for hit in hits:
        if hit.severity == severity:
            deeds.setdefault(hit.boundary, []).append(_deed(hit))
    lines = [
        f"- It {' and '.join(done[:_MAX_TARGETS])}, against {_quote(boundary)}"
        for boundary, done in list(deeds.items())[:_MAX_BOUNDARIES]
    ]
    opening, advice = _WORDING["cannot ask" if severity == "ask" and not can_ask else severity]
    if all(hit.trigger == "requires" for hit in hits) and severity != "ask":
        advice = "Run that command first, by itself or joined with &&."
    return "\n".join(filter(None, [opening, *lines, advice]))


def _deed(hit: Hit) -> str:
    target = shorten(hit.target, _MAX_TARGET)
    if hit.trigger != "requires":
        return _DEEDS[hit.trigger].format(target)
    owed = "Forestay cannot tell whether `{}` has" if hit.unsure else "`{}` has not"
    return f"runs `{target}`, but {owed.format(hit.pattern)} passed since the last edit"


def describe_conflicts(conflicts: Sequence[Boundary]) -> str:
    """The notice for a prompt that seems to ask for what the plan rules out."""
    lines = [f"- {_quote(each)}" for each in conflicts[:_MAX_BOUNDARIES]]
    advice = (
        "If it does, ask the user whether the plan should change before you act. "
        "The user decides; record a change and its reason with amend_plan."
    )
    return "\n".join(["Forestay: this request may conflict with", *lines, advice])


def _quote(boundary: Boundary) -> str:
    name = f"{boundary.kind} {boundary.id}{_SOURCES[boundary.source]}"
    quoted = f'{name}: "{shorten(boundary.description, _MAX_QUOTE)}"'
    if boundary.rationale:
        return f"{quoted} (reason: {shorten(boundary.rationale, _MAX_QUOTE)})"
    return quoted


def in_short(rule: Boundary) -> str:
    """Say in a few words how strict a rule is, what it stops and where it comes from."""
    parts = [
        f"{name} {_listed(entries)}" for name, entries in rule.forbids._asdict().items() if entries
    ]
    said = [f"forbids {' and '.join(parts)}"] if parts else []
    if rule.requires:
        said.append(
            f"{_listed(rule.requires[:1])} needs {_listed(rule.requires[1:])} to pass first"
        )
    if rule.within:
        said.append(f"within {_listed(rule.within)}")
    if rule.source != "project":
        said.append(f"from the {rule.source}'s file")
    if rule.waived_until:
        said.append(f"waived until {iso_time(rule.waived_until)[:16].replace('T', ' ')} UTC")
    return "; ".join([rule.severity, *said])


def _listed(entries: Sequence[str]) -> str:
    shown = ", ".join(f"`{shorten(entry, _MAX_PATTERN)}`" for entry in entries[:_MAX_TARGETS])
    return shown + (f" +{len(entries) - _MAX_TARGETS}" if len(entries) > _MAX_TARGETS else "")
