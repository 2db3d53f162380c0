"""Handle one hook, live or from the spool: find its checkout, record it and decide the reply."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import structlog

from forestay.agents.events import Event, storable
from forestay.agents.hooks.exclusion import exclude_transcript
from forestay.agents.hooks.guarding import stop_reply
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.hooks.replies import reaches_model
from forestay.agents.hooks.spool import Spool
from forestay.agents.known import editor_of
from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.redaction import redact
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import NOWHERE, Checkout, Scope
from forestay.features.briefing import context_file
from forestay.features.capture import (
    compactions,
    health,
    injections,
    resuming,
    session_end,
    tool_checks,
)
from forestay.features.capture.background import Background, Work
from forestay.features.capture.brief_copies import BriefCopies
from forestay.features.capture.echoes import Echoes
from forestay.features.capture.expected_calls import ExpectedCalls
from forestay.features.capture.ingest import ingest
from forestay.features.capture.sessions import (
    Exclusions,
    HookSession,
    checkout_for,
    checkout_for_good,
    hook_session,
)
from forestay.features.capture.store import deliveries
from forestay.features.capture.transcripts import (
    follow,
    follow_late_answer,
    needs_transcript,
    transcript_of,
)
from forestay.features.context.store import messages, sessions
from forestay.features.notes.store import drop_automatic_handoff
from forestay.features.plan.store import plans
from forestay.features.projects.git_head import read_head
from forestay.guards.messages import describe_hits
from forestay.guards.model import Hit, Outcome

log = structlog.get_logger()

# The hook gives up after 0.6 s. This long after it arrived, its reply stops waiting for the spool
# and the transcript, and then for files. All of those go on in the background.
_READING_SECONDS = 0.2
_WRITING_SECONDS = 0.25

# Redacting more characters than this would hold up other projects' writes.
_REDACTED_BY_THE_WRITER = 20_000
_TEMPORARY_FAULTS = ("storage", "damaged")


@dataclass(frozen=True, slots=True)
class IncomingHook:
    """A hook, with what the daemon has learnt about it on its way to the handler."""

    hook: Hook
    spooled_at: float | None = None
    """Set if it comes from the spool, when nobody is waiting for a reply any more."""
    editor_process: str = ""
    hits: list[Hit] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    def left(self, seconds: float) -> float:
        """Return what is left of this many seconds, counted from the hook's arrival."""
        return max(0, self.began + seconds - time.monotonic())


class _Place(NamedTuple):
    checkout: Checkout | None
    """None for a session outside any project, whose calls can still reach into one."""
    hits: list[Hit]
    unchecked: list[str]
    transcript: str


async def receive(runtime: Runtime, incoming: IncomingHook) -> Reply | None:
    """Handle a live hook. None asks it to spool the event, behind its session's older ones."""
    hook = incoming.hook
    if hook.moment != "before_tool":
        is_empty = await empty_spool(runtime, wait=incoming.left(_READING_SECONDS))
        if not is_empty and Spool(runtime.home).waiting_for(hook.session):
            return None
    return await _handle(runtime, incoming)


async def empty_spool(runtime: Runtime, *, wait: float | None = None) -> bool:
    """Record the spooled events, and tell whether that was done within `wait` seconds."""
    spool = Spool(runtime.home)
    if not spool.waiting():
        return True
    await runtime.shared(Background).run(Spool, partial(_replay, runtime, spool), wait=wait)
    return not spool.waiting()


async def note_failure(runtime: Runtime, client: str, cause: str, at: float | None = None) -> None:
    await Call(runtime, "hook").write(lambda s: health.note_failure(s, client, cause, at or s.now))


async def _replay(runtime: Runtime, spool: Spool) -> None:
    """Record and delete each spooled event. One that cannot ever be recorded is dropped."""
    for path in spool.waiting():
        try:
            hook, at = spool.read(path)
            await _handle(runtime, IncomingHook(hook, spooled_at=at))
        except ForestayError as error:
            if error.code in _TEMPORARY_FAULTS:
                return
            log.warning("spooled event dropped", code=error.code)
            await health.note_loss(runtime, "event", "its file in the spool was damaged")
        except Exception:
            log.exception("spooled event dropped")
            await health.note_loss(runtime, "event", "the daemon failed to record it; see its log")
        path.unlink(missing_ok=True)


async def _handle(runtime: Runtime, incoming: IncomingHook) -> Reply:
    hook = runtime.shared(Echoes).marked(incoming.hook)
    if sum(len(event.text) for event in hook.events) > _REDACTED_BY_THE_WRITER:
        hook = await asyncio.to_thread(_redacted, hook)
    place = await _place(runtime, hook)
    if place is None:
        return Reply()
    hook = replace(hook, transcript=place.transcript)
    incoming = replace(incoming, hook=hook)
    if hook.is_echo:
        return stop_reply(hook, place.hits) or Reply()
    if any(hit.unsure for hit in place.hits) and place.checkout and hook.transcript:
        # The transcript has the exit codes that some editors' hooks lack.
        await _follow_transcript(Call(runtime, "hook", place.checkout), incoming)
        place = await _place(runtime, hook) or place
    if place.unchecked:
        log.warning("call not fully checked", cause=place.unchecked[0])
        count = partial(health.note_loss, runtime, "unchecked", place.unchecked[0])
        await runtime.shared(Background).run((hook.delivery, "unchecked"), count, wait=0)
    if place.checkout is None:
        return await _guard_only(runtime, replace(incoming, hits=place.hits))
    is_own_tool = bool(hook.call and hook.call.forestay_tool)
    if hook.moment == "before_tool" and not (place.hits or is_own_tool):
        return Reply()
    call = Call(runtime, "hook", place.checkout if place.checkout.id else hook.folder)
    if not (place.checkout.id or os.path.isdir(hook.folder)):
        call.where = await Call(runtime, "hook").write(partial(checkout_for_good, hook), quiet=True)
    if hook.moment == "start" and not (hook.session.agent or hook.follows_compaction):
        wait = incoming.left(_READING_SECONDS)
        await session_end.close_finished(runtime, place.checkout.id, wait=wait)
    if needs_transcript(hook):
        await _follow_transcript(replace(call), incoming)
    if stop := stop_reply(hook, place.hits):
        await _log_stop(
            runtime, incoming, partial(_commit, call, replace(incoming, hits=place.hits))
        )
        return stop
    reply = await _commit(call, replace(incoming, hits=place.hits))
    if is_own_tool and hook.moment == "before_tool":
        runtime.shared(ExpectedCalls).add(hook, call.caller, call.checkout)
    elif is_own_tool or hook.moment in ("stop", "end"):
        runtime.shared(ExpectedCalls).withdraw(hook)
    if hook.moment == "stop" and hook.transcript and not incoming.spooled_at:
        await follow_late_answer(replace(call), hook)
    await _update_files(runtime, call.checkout, incoming)
    return reply


def _redacted(hook: Hook) -> Hook:
    return replace(hook, events=tuple(filter(None, map(storable, hook.events))))


async def _place(runtime: Runtime, hook: Hook) -> _Place | None:
    """Find the hook's checkout, and check its call. None if the folder is excluded."""

    def read(scope: Scope) -> _Place:
        checkout = checkout_for(scope, hook)
        scope.checkout = checkout or replace(NOWHERE, root=Path(hook.folder or "/"))
        outcome = Outcome(list(hook.hits), [])
        if hook.moment == "before_tool" and not hook.hits:
            outcome = tool_checks.find_hits(scope, hook, exclusions.cover)
        return _Place(checkout, *outcome, transcript_of(scope, hook))

    exclusions = runtime.shared(Exclusions)
    if not any(map(exclusions.cover, hook.folders)):
        place = await Call(runtime, "hook").read(read)
        if place.checkout is None or not exclusions.cover(place.checkout.root):
            return place
    exclude_transcript(runtime.home, hook.session)
    return None


async def _guard_only(runtime: Runtime, incoming: IncomingHook) -> Reply:
    """Answer a session that is in no project, such as one that began in the home folder."""
    hook, hits = incoming.hook, incoming.hits
    if not hits:
        return Reply()
    inside = [hit for hit in hits if roots.holds_repository(hit.root)]
    write = partial(tool_checks.log_hits, hook=hook, hits=inside, own=None)
    await _log_stop(runtime, incoming, partial(Call(runtime, "hook").write, write))
    return stop_reply(hook, hits) or Reply(describe_hits(hits) if reaches_model(hook) else "")


async def _follow_transcript(call: Call, incoming: IncomingHook) -> None:
    """Read the transcript, unless its end would overtake events that are still spooled."""
    hook = incoming.hook
    if incoming.spooled_at and len(Spool(call.runtime.home).waiting_for(hook.session)) > 1:
        return
    is_history = hook.moment == "start" and not hook.follows_compaction
    wait = incoming.left(_READING_SECONDS)
    await follow(call, hook.session, hook.transcript, wait=wait, is_history=is_history)


async def _commit(call: Call, incoming: IncomingHook) -> Reply:
    def write(scope: Scope) -> Reply:
        reply = _record(scope, incoming)
        call.caller = scope.caller
        return reply

    return await call.write(write, quiet=True)


async def _log_stop(
    runtime: Runtime, incoming: IncomingHook, write: Callable[[], Awaitable[object]]
) -> None:
    """Log hits in the background, so that a rule holds if the disk is full or the writer busy."""
    wait = None if incoming.spooled_at else incoming.left(_WRITING_SECONDS)
    await runtime.shared(Background).run(incoming.hook.delivery, write, wait=wait)


async def _update_files(runtime: Runtime, checkout: Checkout, incoming: IncomingHook) -> None:
    """Rewrite CONTEXT.md and the saved briefs between turns, and not at each step within one."""
    hook, copies = incoming.hook, runtime.shared(BriefCopies)
    if hook.session.agent or hook.moment in ("before_tool", "after_tool", "answer", "helper_stop"):
        return

    async def run(key: Hashable, work: Work) -> None:
        wait = 0 if incoming.spooled_at else incoming.left(_WRITING_SECONDS)
        await runtime.shared(Background).run(key, work, wait=wait)

    if hook.follows_compaction or hook.moment not in ("start", "prompt"):
        await run(checkout.root, partial(context_file.refresh, runtime, checkout))
    if hook.moment == "end":
        await run(hook.session, partial(copies.save_project, checkout.project_id))
    else:
        await run(hook.session, partial(copies.save_session, checkout, hook.session))


def _record(scope: Scope, incoming: IncomingHook) -> Reply:
    """Record a hook once and decide its reply, in one transaction."""
    hook, is_late = incoming.hook, incoming.spooled_at is not None
    at = min(incoming.spooled_at or scope.now, scope.now)
    answered = deliveries.was_answered(scope.tx, hook.delivery)
    with hook_session(scope, hook.session, hook.agent_type) as current:
        if answered is not None:
            if answered and is_late and hook.moment != "before_compaction":
                # The hook had given up, so that reply was never read.
                injections.owe_brief(current, hook)
            return Reply()
        health.note_success(scope, hook.session.client, at)
        claimed = _mark_alive(current, incoming, at)
        reply = _answer(current, incoming, claimed, at)
    deliveries.add(scope.tx, hook.delivery, scope.now, answered=bool(reply.text))
    return reply


def _answer(current: HookSession, incoming: IncomingHook, claimed: list[str], at: float) -> Reply:
    hook, is_live = incoming.hook, incoming.spooled_at is None
    if hook.moment in ("prompt", "before_tool", "after_tool", "stop"):
        compactions.note_work(current)
    if hook.moment == "prompt":
        resuming.follow_opening_prompt(current, hook)
    if hook.moment in ("start", "prompt", "stop", "end") and is_live:
        sessions.set_head(
            current.scope.tx, current.state.session_id, *read_head(current.scope.checkout.root)
        )
    # Before recording, so that a first prompt is not told about itself.
    added = injections.add_typed_rule(current, hook) if hook.moment == "prompt" else ""
    if added and not is_live:  # The daemon was down, so the session hears of it later.
        current.state.held_warning = f"{current.state.held_warning}\n\n{added}".strip()
    told = injections.at_prompt(current, hook, added) if hook.moment == "prompt" and is_live else ""
    ingest(current.scope, _unrecorded(current, hook))
    match hook.moment:
        case "start":
            if hook.follows_compaction:
                compactions.note_restart(current)
            injections.owe_brief(current, hook)
            told = injections.brief(current) if is_live and reaches_model(hook) else ""
        case "prompt":  # A handoff from an earlier pause would now mislead others.
            drop_automatic_handoff(current.scope, current.session.public_id)
        case "before_tool":
            return tool_checks.log_and_warn(current, hook, incoming.hits)
        case "after_tool" if is_live and reaches_model(hook):
            told = injections.after_tool(current, hook, claimed)
        case "before_compaction":
            request = compactions.begin(current)
            told = request if reaches_model(hook) else ""
            compactions.note_unreported(current, hook)
        case "helper_stop":
            compactions.note_helper_stop(current, hook.summary)
        case "after_compaction":
            compactions.note_summary(current, hook.summary)
        case "stop" if hook.session.agent:
            session_end.close(current, at)
        case "end":
            session_end.close(current, at)
    return Reply(told)


def _mark_alive(current: HookSession, incoming: IncomingHook, at: float) -> list[str]:
    """Mark the session, and a subagent's parent, as alive. Return the milestones that it holds."""
    scope, state, agent = current.scope, current.state, incoming.hook.session
    if agent.agent:
        with hook_session(replace(scope), replace(agent, agent="")) as parent:
            parent.state.seen_at = at
            plans.renew_claims(scope, parent.session.public_id)
    if current.session.ended_at is not None:
        sessions.set_ended(scope.tx, state.session_id, None)
    if incoming.hook.moment in ("start", "prompt") or not state.running:
        state.process = incoming.editor_process
    state.running, state.seen_at = True, at
    state.transcript = incoming.hook.transcript or state.transcript
    return plans.renew_claims(scope, current.session.public_id)


def _unrecorded(current: HookSession, hook: Hook) -> tuple[Event, ...]:
    """Leave out an answer that joins a turn's texts, if the transcript gave them one by one."""
    if not editor_of(hook.session.client).joins_answers or hook.moment != "stop" or not hook.events:
        return hook.events
    for last in messages.newest(current.scope.tx, current.state.session_id, 1):
        whole = "".join(redact(hook.events[0].text).split())
        if last.kind == "answer" and whole.endswith("".join(last.content.split())):
            return ()
    return hook.events
