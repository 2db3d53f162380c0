"""Reports the daemon's own health and checks its database."""

import os
import sys
from contextlib import suppress
from typing import Any

from forestay import __version__
from forestay.base.errors import ForestayError
from forestay.base.text import iso_time
from forestay.core import job_runs
from forestay.core.backups import automatic_backups, check_integrity
from forestay.core.faults import recovery
from forestay.core.models import Arguments, Result
from forestay.core.operation import Effect, operation
from forestay.core.runtime import Call, Runtime
from forestay.features.erasure.operations import scheduled_purge


class DaemonStatus(Result):
    pid: int
    port: int
    version: str
    executable: str
    state: str
    database_bytes: int
    next_purge: str | None
    health: dict[str, Any]
    storage_fault: str | None


class DatabaseCheck(Result):
    problems: list[str]
    latest_backup: str | None


async def check_health(runtime: Runtime) -> dict[str, Any]:
    """Report the health of each part. It is served without a token, so it names no path."""
    if runtime.database.fault:
        # Only a commit shows that the storage works again.
        with suppress(ForestayError):
            now = runtime.clock.now()
            await runtime.database.write(lambda tx: job_runs.record_run(tx, "probe", now))
    parts = {"database": "failing" if _storage_fault(runtime) else "ok", **runtime.health}
    return {
        "status": "ok" if set(parts.values()) == {"ok"} else "degraded",
        "version": __version__,
        "uptime_seconds": round(runtime.uptime, 1),
        **parts,
    }


def _storage_fault(runtime: Runtime) -> str | None:
    """Say what is wrong with the storage, even where the open files still take writes."""
    home = runtime.home
    if not os.path.exists(home.database):
        return f"{home.database} is gone, and writes end with this daemon. {recovery(home)}"
    if not os.access(home.state, os.W_OK):
        return f"{home.state} is read-only. Make it writable again."
    return runtime.database.fault


@operation(Effect.READ, tool=False, needs_project=False)
async def daemon_status(call: Call, _: Arguments) -> DaemonStatus:
    """The daemon's process, health and next purge."""
    runtime = call.runtime
    last_purge = None
    with suppress(ForestayError):  # The status matters most when the database is failing.
        last_purge = (await runtime.database.read(job_runs.last_runs)).get(scheduled_purge.name)
    files = runtime.home.state.glob(f"{runtime.home.database.name}*")
    return DaemonStatus(
        pid=os.getpid(),
        port=runtime.port,
        version=__version__,
        executable=sys.executable,
        state=str(runtime.home.state),
        database_bytes=sum(file.stat().st_size for file in files),
        next_purge=iso_time(last_purge + runtime.settings.purge_every) if last_purge else None,
        health=await check_health(runtime),
        storage_fault=_storage_fault(runtime),
    )


@operation(Effect.READ, tool=False, needs_project=False)
async def check_database(call: Call, _: Arguments) -> DatabaseCheck:
    """Read the whole database, and report any damage."""
    problems = []
    try:
        await call.runtime.database.read(check_integrity)
    except ForestayError as error:
        problems.append(error.message)
    backups = automatic_backups(call.runtime.home)
    return DatabaseCheck(problems=problems, latest_backup=str(backups[-1]) if backups else None)
