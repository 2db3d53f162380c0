"""Background work: timed jobs, upkeep after writes, and the supervisor that restarts both."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from forestay.core import job_runs
from forestay.core.operation import Job
from forestay.core.runtime import Runtime
from forestay.features.erasure.retention import keep_under_cap
from forestay.features.search import index
from forestay.server import catalog

log = structlog.get_logger()

Worker = Callable[[Runtime], Awaitable[None]]

_LONGEST_NAP = 5
_RESTART_SECONDS = 2
_GATHER_SECONDS = 0.5
# Under a smaller cap, a burst could fill the room that a trim leaves within that time.
_SMALL_CAP, _SMALL_CAP_SECONDS = 128 * 2**20, 0.05


async def run_jobs(runtime: Runtime) -> None:
    """Run each job when it is due by the wall clock, so that sleep and restarts skip none."""
    jobs = catalog.jobs().values()
    last_runs = await runtime.database.read(job_runs.last_runs)
    for job in jobs:
        if job.at_start:
            last_runs.pop(job.name, None)
    while True:
        failed = False
        for job in jobs:
            now = runtime.clock.now()
            if _seconds_until_due(runtime, job, last_runs, now) <= 0:
                if await _succeeds(runtime, job, now):
                    last_runs[job.name] = now
                else:
                    failed = True
        runtime.health["scheduler"] = "failing" if failed else "ok"
        now = runtime.clock.now()
        waits = [_seconds_until_due(runtime, job, last_runs, now) for job in jobs]
        await runtime.clock.sleep(_LONGEST_NAP if failed else min([_LONGEST_NAP, *waits]))


def _seconds_until_due(
    runtime: Runtime, job: Job, last_runs: dict[str, float], now: float
) -> float:
    last = last_runs.get(job.name)
    # A last run in the future means that the clock was set back. Waiting for it could take years.
    if last is None or last > now:
        return 0
    return max(0, last + job.every(runtime.settings) - now)


async def _succeeds(runtime: Runtime, job: Job, now: float) -> bool:
    try:
        await job.run(runtime)
        await runtime.database.write(partial(job_runs.record_run, name=job.name, at=now))
    except Exception:
        log.exception("job failed", job=job.name)
        return False
    return True


async def run_upkeep(runtime: Runtime) -> None:
    """Index new text and enforce the size cap after writes, without delaying their replies."""
    with runtime.changes.listen() as listener:
        while True:
            is_small = runtime.settings.message_cap < _SMALL_CAP
            seconds = _SMALL_CAP_SECONDS if is_small else _GATHER_SECONDS
            # During a long import it never catches up, and the cap must still hold.
            indexed = await index.catch_up(runtime.database, seconds=seconds)
            await keep_under_cap(runtime)
            if indexed:
                await listener.wait()
                await asyncio.sleep(seconds)


async def supervise(runtime: Runtime, name: str, worker: Worker) -> None:
    """Restart a worker whenever it fails, and report its state in `/health`."""
    while True:
        runtime.health[name] = "ok"
        try:
            return await worker(runtime)
        except Exception:
            log.exception("worker failed", worker=name)
            runtime.health[name] = "restarting"
        await asyncio.sleep(_RESTART_SECONDS)
