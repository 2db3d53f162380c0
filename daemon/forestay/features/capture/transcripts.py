"""Read a live session's transcript in short batches, for what its hooks do not carry."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import structlog

from forestay.agents.events import AgentSession, Event
from forestay.agents.hooks.exclusion import is_transcript_excluded
from forestay.agents.hooks.model import Hook
from forestay.agents.known import editor_of
from forestay.agents.transcripts.transcript import Position, Transcript
from forestay.base.errors import ForestayError
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.capture import compactions
from forestay.features.capture.background import Background
from forestay.features.capture.ingest import Ingested, ingest
from forestay.features.capture.sessions import hook_session
from forestay.features.capture.store import ingestion
from forestay.features.capture.store import sessions as hooked_sessions

log = structlog.get_logger()

_LATE_SECONDS = (0.1, 0.2, 0.4, 1, 3)


def transcript_of(scope: Scope, hook: Hook) -> str:
    """Return the path of the session's transcript, which some editors name only now and then."""
    if hook.transcript or not editor_of(hook.session.client).compacts_in_background:
        return hook.transcript
    state = hooked_sessions.find(scope.tx, hook.session)
    return state.transcript if state else ""


def needs_transcript(hook: Hook) -> bool:
    """Tell whether to read the transcript, which in mid-turn is seldom worth the wait."""
    if not hook.transcript:
        return False
    if hook.moment == "before_tool":
        # Only the transcript shows that this is a fork, whose claims the tool must know of.
        return bool(hook.call and hook.call.forestay_tool)
    if hook.moment in ("prompt", "after_tool"):
        editor = editor_of(hook.session.client)
        return editor.transcribes_compactions and not editor.reports_compactions
    return hook.moment in ("start", "before_compaction", "stop", "end")


async def follow(
    call: Call, agent: AgentSession, path: str, *, wait: float | None, is_history: bool = False
) -> None:
    """Read a transcript in the background. With `is_history`, its compactions are old ones."""

    async def read() -> None:
        if is_transcript_excluded(call.runtime.home, agent):
            return
        try:
            caught = await catch_up(call, Path(path), session=agent)
        except (OSError, ForestayError) as error:
            log.warning("transcript not read", client=agent.client, cause=type(error).__name__)
            return
        summaries = [each for each in caught.summaries if each.session.agent == agent.agent]
        if summaries and not is_history:
            await call.write(partial(_note_summary, agent, summaries[-1]), quiet=True)

    await call.runtime.shared(Background).run(path, read, wait=wait)


async def follow_late_answer(call: Call, hook: Hook) -> None:
    """Read the transcript again over the next seconds, if its editor writes the answer late."""

    async def read() -> None:
        for pause in _LATE_SECONDS:
            await asyncio.sleep(pause)
            await follow(call, hook.session, hook.transcript, wait=None)

    if editor_of(hook.session.client).writes_answers_late:
        await call.runtime.shared(Background).run((follow_late_answer, hook.session), read, wait=0)


def _note_summary(agent: AgentSession, summary: Event, scope: Scope) -> None:
    with hook_session(scope, agent) as current:
        compactions.note_transcript_summary(current, summary.text)


@dataclass(slots=True)
class CaughtUp:
    added: int = 0
    summaries: list[Event] = field(default_factory=list)
    readable: bool = False
    """Whether the file exists and is in a format that we know."""


async def catch_up(call: Call, path: Path, *, session: AgentSession | None = None) -> CaughtUp:
    """Store what a live transcript has gained since it was last read.

    `session` is the one whose hook named the file, and takes all of its events. Raises `OSError`
    if the file cannot be read, and `ForestayError` if it is one document and that is broken.
    """
    caught = CaughtUp()
    if not await asyncio.to_thread(path.is_file):
        return caught
    saved = await call.read(lambda scope: ingestion.position(scope.tx, scope.project_id, str(path)))
    transcript = await asyncio.to_thread(Transcript, path, saved)
    async for events, position in batches(transcript):
        if not events and position == saved:
            continue
        if session:
            events = [replace(e, session=replace(e.session, id=session.id)) for e in events]
        ingested = await call.write(partial(_store, str(path), events, position), quiet=True)
        caught.added += ingested.added
        caught.summaries += ingested.summaries
        saved = position
    caught.readable = bool(transcript.client)
    return caught


async def batches(transcript: Transcript) -> AsyncIterator[tuple[list[Event], Position]]:
    """Yield each batch and the position after it, read and redacted off the event loop."""
    pending = ((events, transcript.position) for events in transcript.batches())
    while batch := await asyncio.to_thread(next, pending, None):
        yield batch


def _store(path: str, events: list[Event], position: Position, scope: Scope) -> Ingested:
    ingestion.save_position(scope.tx, scope.project_id, path, position, scope.now)
    return ingest(scope, events)
