"""Record one hook and decide its reply, in one transaction."""

import time
from dataclasses import dataclass, field, replace

from forestay.agents.events import Event
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.hooks.replies import reaches_model
from forestay.agents.known import editor_of
from forestay.base.redaction import redact
from forestay.core.scope import Scope
from forestay.features.capture import anchoring, compactions, endings, guarding, health
from forestay.features.capture.ingest import ingest
from forestay.features.capture.store import deliveries
from forestay.features.capture.visit import Visit, visiting
from forestay.features.context.store import messages, sessions
from forestay.features.notes.store import drop_automatic_handoff
from forestay.features.plan.store import plans
from forestay.guards.model import Hit


@dataclass(frozen=True, slots=True)
class Arrival:
    hook: Hook
    spooled_at: float | None = None
    """Set if it comes from the spool, when nobody is waiting for a reply any more."""
    editor_process: str = ""
    hits: list[Hit] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    def left(self, seconds: float) -> float:
        """How much is left of this many seconds, counted from the arrival."""
        return max(0, self.began + seconds - time.monotonic())


def respond(scope: Scope, arrival: Arrival) -> Reply:
    hook, is_late = arrival.hook, arrival.spooled_at is not None
    at = min(arrival.spooled_at or scope.now, scope.now)
    answered = deliveries.was_answered(scope.tx, hook.delivery)
    with visiting(scope, hook.session, hook.agent_type) as visit:
        if answered is not None:
            if answered and is_late and hook.moment != "before_compaction":
                _owe_brief(visit, hook)  # The hook had given up, so that reply was never read.
            return Reply()
        health.note_success(scope, hook.session.client, at)
        claimed = _note_life(visit, arrival, at)
        reply = _answer(visit, arrival, claimed, at)
    deliveries.add(scope.tx, hook.delivery, scope.now, answered=bool(reply.text))
    return reply


def _answer(visit: Visit, arrival: Arrival, claimed: list[str], at: float) -> Reply:
    hook, is_heard = arrival.hook, arrival.spooled_at is None
    if hook.moment in ("prompt", "before_tool", "after_tool", "stop"):
        compactions.note_work(visit)
    # Before recording, so that a first prompt is not told about itself.
    told = _at_prompt(visit, hook) if hook.moment == "prompt" and is_heard else ""
    ingest(visit.scope, _unrecorded(visit, hook))
    match hook.moment:
        case "start":
            if hook.follows_compaction:
                compactions.note_restart(visit)
            _owe_brief(visit, hook)
            told = anchoring.brief(visit) if is_heard else ""
        case "prompt":  # A handoff from an earlier pause would now mislead others.
            drop_automatic_handoff(visit.scope, visit.session.public_id)
        case "before_tool":
            return guarding.log_and_warn(visit, hook, arrival.hits)
        case "after_tool" if is_heard:
            told = _after_tool(visit, claimed)
        case "before_compaction":
            request = compactions.begin(visit)
            told = request if reaches_model(hook) else ""
            if not editor_of(hook.session.client).reports_compactions:
                compactions.note_summary(visit, "")
        case "helper_stop":
            compactions.note_helper_stop(visit, hook.summary)
        case "after_compaction":
            compactions.note_summary(visit, hook.summary)
        case "stop" if hook.session.agent:
            endings.close(visit, at)
        case "end":
            endings.close(visit, at)
    return Reply(told)


def _note_life(visit: Visit, arrival: Arrival, at: float) -> list[str]:
    """Returns the milestones that the session holds. A subagent's work is its parent's too."""
    scope, state, agent = visit.scope, visit.state, arrival.hook.session
    if agent.agent:
        with visiting(replace(scope), replace(agent, agent="")) as parent:
            parent.state.seen_at = at
            plans.renew_claims(scope, parent.session.public_id)
    if visit.session.ended_at is not None:
        sessions.set_ended(scope.tx, state.session_id, None)
    if arrival.hook.moment in ("start", "prompt") or not state.running:
        state.process = arrival.editor_process
    state.running, state.seen_at = True, at
    state.transcript = arrival.hook.transcript or state.transcript
    return plans.renew_claims(scope, visit.session.public_id)


def _owe_brief(visit: Visit, hook: Hook) -> None:
    is_urgent = hook.follows_compaction or hook.moment == "after_tool"
    visit.state.brief_due = "now" if is_urgent else visit.state.brief_due or "at_prompt"


def _at_prompt(visit: Visit, hook: Hook) -> str:
    prompts = [event.text for event in hook.events if event.kind == "prompt"]
    notes = [_take_warning(visit), *(anchoring.conflict_notice(visit, each) for each in prompts)]
    if visit.state.brief_due:
        return anchoring.brief(visit, list(filter(None, notes)))
    return "\n\n".join(filter(None, [*notes, anchoring.news(visit)]))


def _after_tool(visit: Visit, claimed: list[str]) -> str:
    notes = list(filter(None, [_take_warning(visit), anchoring.reminder(visit, claimed)]))
    return anchoring.brief(visit, notes) if visit.state.brief_due == "now" else "\n\n".join(notes)


def _take_warning(visit: Visit) -> str:
    warning, visit.state.held_warning = visit.state.held_warning, ""
    return warning


def _unrecorded(visit: Visit, hook: Hook) -> tuple[Event, ...]:
    """Leave out an answer that joins a turn's texts, if the transcript gave them one by one."""
    if not editor_of(hook.session.client).joins_answers or hook.moment != "stop" or not hook.events:
        return hook.events
    for last in messages.newest(visit.scope.tx, visit.state.session_id, 1):
        whole = "".join(redact(hook.events[0].text).split())
        if last.kind == "answer" and whole.endswith("".join(last.content.split())):
            return ()
    return hook.events
