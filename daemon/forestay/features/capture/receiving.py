"""The way of one hook through the daemon, live or from the spool."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import structlog

from forestay.agents.hooks.exclusion import seal_transcript
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.hooks.spool import Spool
from forestay.base.errors import ForestayError
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Checkout, Scope
from forestay.features.briefing import context_file
from forestay.features.capture import closing, guarding, health
from forestay.features.capture.announcements import Announcements
from forestay.features.capture.background import Background, Work
from forestay.features.capture.brief_copies import BriefCopies
from forestay.features.capture.following import follow, needs_transcript
from forestay.features.capture.placing import Exclusions, checkout_for
from forestay.features.capture.responding import Arrival, respond
from forestay.guards.model import Hit

log = structlog.get_logger()

# The hook gives up after 0.6 s. This long after it arrived, its reply stops waiting for the spool
# and the transcript, and then for files. All of those go on in the background.
_READING_SECONDS = 0.2
_WRITING_SECONDS = 0.25

_PASSING_FAULTS = ("storage", "damaged")


class _Place(NamedTuple):
    checkout: Checkout
    hits: list[Hit]


async def receive(runtime: Runtime, arrival: Arrival) -> Reply | None:
    """None asks the hook to spool the event, behind its session's older ones that wait there."""
    hook = arrival.hook
    if hook.moment != "before_tool":
        is_empty = await empty_spool(runtime, wait=arrival.left(_READING_SECONDS))
        if not is_empty and Spool(runtime.home).waiting_for(hook.session):
            return None
    return await _handle(runtime, arrival)


async def empty_spool(runtime: Runtime, *, wait: float | None = None) -> bool:
    """Whether that was done within `wait` seconds."""
    spool = Spool(runtime.home)
    if not spool.waiting():
        return True
    await runtime.shared(Background).run(Spool, partial(_replay, runtime, spool), wait=wait)
    return not spool.waiting()


async def note_failure(runtime: Runtime, client: str, cause: str, at: float | None = None) -> None:
    await Call(runtime, "hook").write(lambda s: health.note_failure(s, client, cause, at or s.now))


async def _replay(runtime: Runtime, spool: Spool) -> None:
    """A file goes only after its commit. One that can never be recorded must not block the rest."""
    for path in spool.waiting():
        try:
            hook, at = spool.read(path)
            await _handle(runtime, Arrival(hook, spooled_at=at))
        except ForestayError as error:
            if error.code in _PASSING_FAULTS:
                return
            log.warning("spooled event dropped", code=error.code)
        except Exception:
            log.exception("spooled event dropped")
        path.unlink(missing_ok=True)


async def _handle(runtime: Runtime, arrival: Arrival) -> Reply:
    hook = arrival.hook
    place = await _place(runtime, hook)
    if place is None:
        return Reply()
    is_own_tool = bool(hook.call and hook.call.forestay_tool)
    if hook.moment == "before_tool" and not (place.hits or is_own_tool):
        return Reply()
    call = Call(runtime, "hook", place.checkout if place.checkout.id else hook.folder)
    if hook.moment == "start" and not (hook.session.agent or hook.follows_compaction):
        wait = arrival.left(_READING_SECONDS)
        await closing.close_finished(runtime, place.checkout.id, wait=wait)
    if needs_transcript(hook):
        await _follow_transcript(replace(call), arrival)
    if denial := guarding.denial(place.hits):
        await _log_denial(call, replace(arrival, hits=place.hits))
        return denial
    reply = await _respond(call, replace(arrival, hits=place.hits))
    if is_own_tool and hook.moment == "before_tool":
        runtime.shared(Announcements).add(hook, call.caller, call.checkout)
    elif is_own_tool or hook.moment in ("stop", "end"):
        runtime.shared(Announcements).withdraw(hook)
    await _update_files(runtime, call.checkout, arrival)
    return reply


async def _place(runtime: Runtime, hook: Hook) -> _Place | None:
    def read(scope: Scope) -> _Place | None:
        if (checkout := checkout_for(scope, hook)) is None:
            return None
        scope.checkout = checkout
        hits = guarding.find_hits(scope, hook) if hook.moment == "before_tool" else []
        return _Place(checkout, hits)

    exclusions = runtime.shared(Exclusions)
    if not exclusions.cover(hook.folder):
        place = await Call(runtime, "hook").read(read)
        if place is None or not exclusions.cover(place.checkout.root):
            return place
    seal_transcript(runtime.home, hook.session)
    return None


async def _follow_transcript(call: Call, arrival: Arrival) -> None:
    """A spooled event is older than the transcript's end, which must not overtake the spool."""
    hook = arrival.hook
    if arrival.spooled_at and len(Spool(call.runtime.home).waiting_for(hook.session)) > 1:
        return
    is_history = hook.moment == "start" and not hook.follows_compaction
    wait = arrival.left(_READING_SECONDS)
    await follow(call, hook.session, hook.transcript, wait=wait, is_history=is_history)


async def _respond(call: Call, arrival: Arrival) -> Reply:
    def write(scope: Scope) -> Reply:
        reply = respond(scope, arrival)
        call.caller = scope.caller
        return reply

    return await call.write(write, quiet=True)


async def _log_denial(call: Call, arrival: Arrival) -> None:
    """The call is denied even if the disk is full or the writer is busy."""

    async def write() -> None:
        await _respond(call, arrival)

    wait = arrival.left(_WRITING_SECONDS)
    await call.runtime.shared(Background).run(arrival.hook.delivery, write, wait=wait)


async def _update_files(runtime: Runtime, checkout: Checkout, arrival: Arrival) -> None:
    """CONTEXT.md and the saved briefs follow whole turns, and not each step within one."""
    hook, copies = arrival.hook, runtime.shared(BriefCopies)
    if hook.session.agent or hook.moment in ("before_tool", "after_tool", "answer", "helper_stop"):
        return

    async def run(key: Hashable, work: Work) -> None:
        wait = 0 if arrival.spooled_at else arrival.left(_WRITING_SECONDS)
        await runtime.shared(Background).run(key, work, wait=wait)

    if hook.follows_compaction or hook.moment not in ("start", "prompt"):
        await run(checkout.root, partial(context_file.refresh, runtime, checkout))
    if hook.moment == "end":
        await run(hook.session, partial(copies.save_project, checkout.project_id))
    else:
        await run(hook.session, partial(copies.save_session, checkout, hook.session))
