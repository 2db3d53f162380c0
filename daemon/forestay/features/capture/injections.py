"""Compose the text that hooks inject: the brief, changes from other editors, and reminders."""

from collections.abc import Sequence

from forestay.agents.hooks.model import Hook
from forestay.agents.hooks.replies import reaches_model
from forestay.agents.known import editor_of
from forestay.base.ids import new_id
from forestay.base.limits import FIELD_BYTES
from forestay.base.redaction import redact
from forestay.base.text import byte_length, one_line, plural, shorten
from forestay.features.alignment import prompt_check
from forestay.features.briefing.compose import compose
from forestay.features.capture import compactions, health
from forestay.features.capture.sessions import HookSession
from forestay.features.capture.store import briefs
from forestay.features.plan import new_rules
from forestay.features.plan.model import Change, Rule
from forestay.features.plan.store import boundaries, changes, plans
from forestay.guards.messages import describe_conflicts

_RULE_MARK = "Rule:"
_CHANGE_LINES = 6
_CHANGE_CHARS = 300
_BOUNDARY_CHARS = 1000
_MILESTONE_CHARS = 200


def owe_brief(current: HookSession, hook: Hook) -> None:
    """Note that the session must get the brief, with the next reply or at its next prompt."""
    is_urgent = hook.follows_compaction or hook.moment == "after_tool"
    current.state.brief_due = "now" if is_urgent else current.state.brief_due or "at_prompt"


def add_typed_rule(current: HookSession, hook: Hook) -> str:
    """Add the rule that a prompt gives after `Rule:`, and say so. A subagent's is no person's."""
    typed = [each.text for each in hook.events if each.kind == "prompt" and not each.origin]
    if hook.session.agent or not typed or not typed[-1].startswith(_RULE_MARK):
        return ""
    text = redact(typed[-1].removeprefix(_RULE_MARK), typed=True).strip()
    if not text or byte_length(text) > FIELD_BYTES:
        return "Forestay added no rule: the text after `Rule:` must be there, and under 64 KiB."
    scope = current.scope
    new = Rule(id=new_id("r"), description=text, severity="warn", created_at=scope.now)
    rule, outcome = new_rules.add(scope, new)
    scope.quiet = False
    said = f'Forestay added the user\'s rule {rule.id}: "{shorten(text, _BOUNDARY_CHARS)}".'
    return f"{said if rule is new else outcome} Tell them so, and do not call add_rule for it."


def at_prompt(current: HookSession, hook: Hook, added_rule: str) -> str:
    prompts = [event.text for event in hook.events if event.kind == "prompt" and event.text]
    notes = [
        _take_warning(current),
        added_rule,
        *(_conflict_notice(current, each) for each in prompts if not added_rule),
    ]
    if not reaches_model(hook):  # The notes wait for the first tool call, as the brief does.
        changed = "" if current.state.brief_due else _changes_elsewhere(current)
        current.state.held_warning = "\n\n".join(filter(None, [*notes, changed]))
        return ""
    if current.state.brief_due:
        return brief(current, list(filter(None, notes)))
    return "\n\n".join(filter(None, [*notes, _changes_elsewhere(current)]))


def after_tool(current: HookSession, hook: Hook, claimed: list[str]) -> str:
    notes = list(filter(None, [_take_warning(current), _reminder(current, claimed)]))
    due = current.state.brief_due
    # Some editors show nothing that a prompt's hook says, and some have no such hook in a subagent.
    editor = editor_of(hook.session.client)
    cannot_wait = "prompt" not in editor.hears or (
        hook.session.agent and not editor.briefs_subagents
    )
    return brief(current, notes) if due == "now" or (due and cannot_wait) else "\n\n".join(notes)


def brief(current: HookSession, notes: Sequence[str] = ()) -> str:
    """Compose the brief, led by whatever the last compaction dropped. It may be empty."""
    scope, state = current.scope, current.state
    receipt_id = compactions.awaiting_brief(current)
    dropped = compactions.take_dropped(current)
    lead = [compactions.describe_dropped(dropped)] if dropped else []
    composed = compose(scope, current.session, lead=[*lead, *notes])
    state.brief_due, state.told_revision = "", scope.revision
    health.note_briefed(scope, state.agent.client)
    if composed.empty:
        return "\n\n".join(notes)
    briefs.add(scope.tx, current.session, receipt_id, scope.now, composed.text)
    return composed.text


def _changes_elsewhere(current: HookSession) -> str:
    """List what others changed since the session was last told."""
    scope, state = current.scope, current.state
    changed = changes.since(scope, state.told_revision, scope.caller.session)
    state.told_revision = scope.revision
    if not changed:
        return ""
    # What binds the agent is the last to be left out, and otherwise the oldest goes first.
    shown = sorted(changed, key=_binds)[-_CHANGE_LINES:]
    lines = [_change_line(change) for change in changed if change in shown]
    if left_out := len(changed) - len(shown):
        lines.append(f"- And {plural(left_out, 'more change')}: call get_current_focus.")
    return "\n".join(["Changed in this project from outside this session:", *lines])


def _conflict_notice(current: HookSession, prompt: str) -> str:
    in_force = boundaries.in_force(current.scope)
    conflicts = prompt_check.conflicts(prompt, in_force) if in_force else []
    return describe_conflicts(conflicts) if conflicts else ""


def _reminder(current: HookSession, claimed: Sequence[str]) -> str:
    """Count a tool call. After a long run without progress, name the claimed milestone."""
    state, after = current.state, current.scope.settings.remind_after
    plan = plans.current(current.scope) if claimed and after else None
    milestones = [each for each in plan.milestones if each.id in claimed] if plan else []
    if not milestones:
        return ""
    milestone = max(milestones, key=lambda each: each.updated_at or 0)
    if (milestone.updated_at or 0) != state.progress_at:
        state.progress_at, state.idle_calls = milestone.updated_at or 0, 0
    state.idle_calls += 1
    if state.idle_calls % after:
        return ""
    description = shorten(one_line(milestone.description), _MILESTONE_CHARS)
    return (
        f"{plural(state.idle_calls, 'tool call')} with no progress recorded on your milestone "
        f'{milestone.id}, "{description}": return to it, or call update_progress.'
    )


def _take_warning(current: HookSession) -> str:
    warning, current.state.held_warning = current.state.held_warning, ""
    return warning


def _binds(change: Change) -> bool:
    return change.kind in ("rule", "constraint")


def _change_line(change: Change) -> str:
    text = shorten(change.text, _BOUNDARY_CHARS if _binds(change) else _CHANGE_CHARS)
    return f"- {text} (from {change.client})" if change.client else f"- {text}"
