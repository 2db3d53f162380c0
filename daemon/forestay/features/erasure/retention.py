"""Expires old cuts and messages, and keeps the database under its size cap."""

import asyncio
from collections.abc import Callable
from functools import partial
from sqlite3 import Connection

from forestay.agents.hooks.losses import Loss
from forestay.base.settings import DAY
from forestay.core import journal
from forestay.core.job_runs import forget_run, last_runs, record_run
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Scope
from forestay.core.vacuum import file_bytes, rebuild_file, used_bytes
from forestay.features.capture.store import losses
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.context.store import erasure as messages
from forestay.features.erasure import store
from forestay.features.erasure.items import purge_some_cuts
from forestay.features.projects.store import main_checkouts
from forestay.features.search import index

# Shares of `message_cap`. The gaps leave room for a burst, and make trimming rare.
_TRIM_ABOVE, _TRIM_TO = 0.8, 0.6
_OVER_THE_CAP = "the database reached `message_cap`. Raise it, and import them again"
_NEAR_THE_CAP = 0.3
_NEWEST_ALWAYS_KEPT = 0.1
# A trim rewrites the index, and perhaps the file. That must not follow every write.
_SMALLEST_TRIM = 0.02
# Longer than a holiday with the laptop shut.
_LONGEST_BELIEVED_GAP = 60 * DAY
_DOUBTED_FOR = 7 * DAY
_BELIEVED, _LEAPT = "clock_believed", "clock_leapt"


def expiry_paused_until(tx: Connection, now: float, asked_every: float) -> float | None:
    """Tell until when nothing may expire by age, or None if expiry may go ahead.

    A clock that leaps months ahead may be wrong, and what it would expire cannot come back.
    """
    runs = last_runs(tx)
    if now - runs.get(_BELIEVED, now) > asked_every + _LONGEST_BELIEVED_GAP:
        leapt = min(runs.get(_LEAPT, now), now)
        if now < leapt + _DOUBTED_FOR:
            record_run(tx, _LEAPT, leapt)
            return leapt + _DOUBTED_FOR
    forget_run(tx, _LEAPT)
    record_run(tx, _BELIEVED, now)
    return None


async def purge_all_projects(runtime: Runtime, before: float) -> int:
    due = await runtime.database.read(partial(messages.projects_with_cuts, before=before))
    purged = 0
    for checkout in await runtime.database.read(main_checkouts):
        if checkout.project_id in due:
            purged += await purge_project(Call(runtime, "purge", checkout), before)
    return purged


async def purge_project(call: Call, before: float) -> int:
    def purge_some(scope: Scope) -> int:
        if count := purge_some_cuts(scope, before):
            store.queue_scrub(scope.tx, scope.project_id)
        return count

    purged = 0
    while count := await call.write(purge_some):
        purged += count
    return purged


async def expire_old_messages(runtime: Runtime, before: float) -> None:
    await _expire(runtime, partial(messages.expire_by_age, before=before))
    await runtime.database.write(partial(journal.trim, before=before))


class _Trimming(asyncio.Lock):
    def __init__(self, _: Runtime) -> None:
        super().__init__()


async def keep_under_cap(runtime: Runtime) -> None:
    """Erase the oldest captured messages. Their indexes shrink in step with their text."""
    async with runtime.shared(_Trimming):
        await _trim(runtime)


async def settle_under_cap(runtime: Runtime) -> None:
    """Trim as far as the cap will ask for once new text is indexed, if it is near."""
    database, before = runtime.database, -1
    while await database.read(used_bytes) > runtime.settings.message_cap * _NEAR_THE_CAP:
        if before == (before := await database.read(evicted)):
            return
        await index.catch_up(database)
        await keep_under_cap(runtime)


async def _trim(runtime: Runtime) -> None:
    database, cap = runtime.database, runtime.settings.message_cap
    used = await database.read(used_bytes)
    if used <= cap * _TRIM_ABOVE:
        return
    text = await database.read(messages.expiring_bytes)
    allowed = int(max(text * cap * _TRIM_TO / used, cap * _NEWEST_ALWAYS_KEPT))
    if text - allowed < cap * _SMALLEST_TRIM:
        return
    await _expire(runtime, partial(_evict, allowed, runtime.clock.now()))
    await index.drop_erased_words(database)
    if await database.read(file_bytes) > cap:
        await database.between_transactions(rebuild_file)


def evicted(tx: Connection) -> int:
    """Count the messages that the cap has taken lately."""
    return sum(each.number for each in losses.listed(tx) if each.cause == _OVER_THE_CAP)


def _evict(allowed: int, now: float, tx: Connection) -> messages.Erased:
    running = [state.session_id for state in hooked_sessions.running(tx)]
    if erased := messages.expire_by_size(tx, allowed, running):
        losses.add(tx, Loss("message", _OVER_THE_CAP, now, len(erased.deleted)))
    return erased


async def _expire(runtime: Runtime, some: Callable[[Connection], messages.Erased]) -> None:
    changed: set[int] = set()
    while erased := await runtime.database.write(some):
        changed |= erased.project_ids
    for checkout in await runtime.database.read(main_checkouts):
        if checkout.project_id in changed:
            await Call(runtime, "expire", checkout).write(Scope.mark_changed, quiet=True)
