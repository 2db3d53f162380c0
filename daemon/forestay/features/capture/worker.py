"""The worker that, between hooks, empties the spool, closes sessions and saves briefs."""

import asyncio
from contextlib import suppress

import structlog

from forestay.agents.hooks import installation
from forestay.agents.hooks.saved_briefs import SavedBriefs
from forestay.agents.known import HOOKED
from forestay.base.errors import ForestayError
from forestay.core.runtime import Call, Runtime
from forestay.features.alignment import prompt_check
from forestay.features.capture import health, hooks, session_end
from forestay.features.capture.brief_copies import BriefCopies
from forestay.features.capture.rule_copies import RuleCopies
from forestay.features.capture.sessions import Exclusions
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.projects import store as projects

log = structlog.get_logger()

_ROUND_SECONDS = 2


async def run(runtime: Runtime) -> None:
    runtime.shared(Exclusions)  # Starts watching config.toml.
    with runtime.changes.listen() as listener:
        await _prepare_files(runtime)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(runtime.shared(BriefCopies).follow(listener))
            if await runtime.database.read(hooked_sessions.running):  # They send no new start.
                tasks.create_task(asyncio.to_thread(prompt_check.warm_up))
            while True:
                with suppress(ForestayError):  # The storage's fault, which /health reports.
                    await make_round(runtime)
                await runtime.clock.sleep(_ROUND_SECONDS)


async def make_round(runtime: Runtime) -> None:
    call = Call(runtime, "hook")
    for client in HOOKED:
        marker = installation.failure_marker(runtime.home, client)
        with suppress(OSError):
            await hooks.note_failure(runtime, client, health.CANNOT_START, marker.stat().st_mtime)
            marker.unlink()
            cause = f"a hook of {client} could not start, so this is the least that went unchecked"
            await health.note_loss(runtime, "unchecked", cause)
    await runtime.shared(RuleCopies).follow_files()
    await health.count_noted_losses(runtime)
    if await hooks.empty_spool(runtime):
        await session_end.close_finished(runtime)
    if await call.read(health.unreported):
        await call.write(health.report)
    await runtime.shared(BriefCopies).save_stale()


async def _prepare_files(runtime: Runtime) -> None:
    """Update the launcher and the saved briefs, which an upgrade or a restore can outdate."""
    known = {project.id for project in await runtime.database.read(projects.all_projects)}
    try:
        SavedBriefs(runtime.home).keep_only(known)
        if installation.launcher_path(runtime.home).exists():
            installation.write_launcher(runtime.home)
    except OSError as error:
        log.warning("hook launcher not updated", cause=error.strerror)
