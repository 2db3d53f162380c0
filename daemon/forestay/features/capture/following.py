"""Follow a live session's transcript, for what its hooks do not carry."""

from functools import partial
from pathlib import Path

import structlog

from forestay.agents.events import AgentSession, Event
from forestay.agents.hooks.exclusion import is_sealed
from forestay.agents.hooks.model import Hook
from forestay.agents.known import editor_of
from forestay.base.errors import ForestayError
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.capture import compactions
from forestay.features.capture.background import Background
from forestay.features.capture.catch_up import catch_up
from forestay.features.capture.visit import visiting

log = structlog.get_logger()


def needs_transcript(hook: Hook) -> bool:
    """Tell whether to read the transcript. In mid-turn, only if no hook reports compactions."""
    if not hook.transcript:
        return False
    if hook.moment in ("prompt", "after_tool"):
        return not editor_of(hook.session.client).reports_compactions
    return hook.moment in ("start", "before_compaction", "stop", "end")


async def follow(
    call: Call, agent: AgentSession, path: str, *, wait: float | None, is_history: bool = False
) -> None:
    """`is_history` says that any compaction in it happened before this start."""

    async def read() -> None:
        if is_sealed(call.runtime.home, agent):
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


def _note_summary(agent: AgentSession, summary: Event, scope: Scope) -> None:
    with visiting(scope, agent) as visit:
        compactions.note_transcript_summary(visit, summary.text)
