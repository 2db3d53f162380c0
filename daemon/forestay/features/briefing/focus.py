"""Turns the brief into the fields of `get_current_focus`, with the items that its text shows."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field

from forestay.base.limits import RESULT_CHARS
from forestay.base.text import compact_json, iso_time, shorten
from forestay.core.models import CamelResult
from forestay.features.briefing.disk import State
from forestay.features.briefing.layout import Section
from forestay.features.briefing.plan_sections import PlanSections
from forestay.features.context.model import Session
from forestay.features.context.pages import head_within
from forestay.features.plan import focus

Json = dict[str, Any]

# The rest is for the paths and notices that each reply adds.
_ROOM = RESULT_CHARS - 4_000
# Long enough for any id, and short enough to fit even if JSON escapes every character.
_LEAST_TEXT = 60


class CurrentFocus(CamelResult):
    """The reply of `get_current_focus`. Records are held as JSON, which is cheap to send again."""

    alerts: list[str]
    vision: str | None
    success_criteria: list[str]
    constraints: list[Json]
    rules: list[Json]
    current_phase: Json | None
    active_milestones: list[Json]
    priority_tasks: list[str]
    blockers: list[str]
    next_steps: list[str]
    overall_progress: int
    context: Json | None
    decisions: list[Json]
    handoff: Json | None
    later_automatic_handoff: Json | None
    notes: list[Json]
    omitted: dict[str, int]
    stale: bool = False
    context_file: Annotated[str | None, Field(alias="context_file")] = None
    context_file_state: Annotated[State, Field(alias="context_file_state")] = "none"
    context_file_notice: Annotated[str | None, Field(alias="context_file_notice")] = None


def current_focus(
    recorded: PlanSections,
    session: Session | None,
    context: str,
    alerts: list[str],
    omitted: dict[str, int],
) -> CurrentFocus:
    plan, handoffs = recorded.plan, [*map(_json, recorded.all_handoffs), None, None]
    fields = _json(recorded.focus) | {
        "alerts": alerts,
        "vision": plan and plan.vision,
        "successCriteria": plan.success_criteria if plan else [],
        "constraints": _shown(recorded.all_constraints, recorded.constraints),
        "rules": _shown(recorded.all_rules, recorded.rules),
        "overallProgress": focus.progress(plan).progress_percentage,
        "decisions": _shown(recorded.all_decisions, recorded.decisions),
        "handoff": handoffs[0],
        "laterAutomaticHandoff": handoffs[1],
        "notes": _shown(recorded.all_notes, recorded.notes),
    }
    working = session and {
        "sessionId": session.public_id,
        "client": session.client or None,
        "lastActive": iso_time(session.active_at),
        "text": context,
    }
    return _within(_ROOM, fields, working, omitted)


def for_smaller_result(whole: CurrentFocus, result_chars: int) -> CurrentFocus:
    """Shorten the reply for an editor that shows less of a tool's result than most."""
    if result_chars >= RESULT_CHARS:
        return whole
    fields = _json(whole)
    working, omitted = fields.pop("context"), fields.pop("omitted")
    return _within(_ROOM - RESULT_CHARS + result_chars, fields, working, omitted)


def _within(room: int, fields: Json, working: Json | None, omitted: dict[str, int]) -> CurrentFocus:
    working = working and working | {"text": head_within(working["text"], room // 2)}
    fitted = _fitted(fields, room - len(compact_json(working)))
    counts = {"constraints": 0, "rules": 0, "decisions": 0} | omitted
    for name, whole in fields.items():
        if isinstance(whole, list) and len(fitted[name]) < len(whole):
            counts[name] = counts.get(name, 0) + len(whole) - len(fitted[name])
    return CurrentFocus(**fitted, context=working, omitted=counts)


def _json(record: BaseModel) -> Json:
    return record.model_dump(mode="json")


def _shown(records: Sequence[BaseModel], section: Section) -> list[Json]:
    return [_json(records[index]) for index in section.kept()]


def _fitted(fields: Json, room: int) -> Json:
    """Shorten long text and long lists by turns until they fit. Constraints and rules go last."""
    fitted, chars, items = fields, 8_000, 400
    while len(compact_json(fitted)) > room and chars:
        fitted = {
            name: _abridged(value, *((8 * chars, 8 * items) if first else (chars, items)))
            for name, value in fields.items()
            for first in [name in ("constraints", "rules")]
        }
        chars, items = chars * 2 // 3, items * 2 // 3
    return fitted


def _abridged(value: Any, chars: int, items: int) -> Any:
    if isinstance(value, str):
        return shorten(value, max(chars, _LEAST_TEXT))
    if isinstance(value, list):
        return [_abridged(item, chars, items) for item in value[: max(items, 1)]]
    if isinstance(value, dict):
        return {key: _abridged(item, chars, items) for key, item in value.items()}
    return value
