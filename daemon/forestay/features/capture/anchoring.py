"""What keeps an agent on course: the brief, news from other editors, and reminders."""

from collections.abc import Sequence

from forestay.base.text import one_line, plural, shorten
from forestay.features.alignment import heuristic
from forestay.features.briefing.compose import compose
from forestay.features.capture import compactions, health
from forestay.features.capture.visit import Visit
from forestay.features.plan.model import Change
from forestay.features.plan.store import boundaries, changes, plans
from forestay.guards.messages import describe_conflicts

_NEWS_LINES = 6
_NEWS_CHARS = 300
_BOUNDARY_CHARS = 1000
_MILESTONE_CHARS = 200


def brief(visit: Visit, notes: Sequence[str] = ()) -> str:
    """Led by whatever the last compaction dropped. Empty if there is nothing to tell."""
    scope, state = visit.scope, visit.state
    dropped = compactions.take_dropped(visit)
    lead = [compactions.describe_dropped(dropped)] if dropped else []
    composed = compose(scope, visit.session, lead=[*lead, *notes])
    state.brief_due, state.told_revision = "", scope.revision
    health.note_briefed(scope, state.agent.client)
    return "\n\n".join(notes) if composed.empty else composed.text


def news(visit: Visit) -> str:
    """What others changed since the session was last told."""
    scope, state = visit.scope, visit.state
    changed = changes.since(scope, state.told_revision, scope.caller.session)
    state.told_revision = scope.revision
    if not changed:
        return ""
    # What binds the agent is the last to be left out, and otherwise the oldest goes first.
    shown = sorted(changed, key=_binds)[-_NEWS_LINES:]
    lines = [_news_line(change) for change in changed if change in shown]
    if left_out := len(changed) - len(shown):
        lines.append(f"- And {plural(left_out, 'more change')}: call get_current_focus.")
    return "\n".join(["Changed in this project from outside this session:", *lines])


def conflict_notice(visit: Visit, prompt: str) -> str:
    in_force = boundaries.in_force(visit.scope)
    conflicts = heuristic.conflicts(prompt, in_force) if in_force else []
    return describe_conflicts([each.boundary for each in conflicts]) if conflicts else ""


def reminder(visit: Visit, claimed: Sequence[str]) -> str:
    """Count a tool call. After a long run without progress, name the claimed milestone."""
    state, after = visit.state, visit.scope.settings.remind_after
    plan = plans.current(visit.scope) if claimed and after else None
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


def _binds(change: Change) -> bool:
    return change.kind in ("rule", "constraint")


def _news_line(change: Change) -> str:
    text = shorten(change.text, _BOUNDARY_CHARS if _binds(change) else _NEWS_CHARS)
    return f"- {text} (from {change.client})" if change.client else f"- {text}"
