"""Runs `llm_command` while a model is needed."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog

from forestay.core.runtime import Runtime

_RETRY_SECONDS = 30
_NAP_SECONDS = 5
_GRACE_SECONDS = 2

# Our end of the pipe closes even if the daemon is killed, and the server then goes with it.
_TETHERED = 'exec 3<&0 </dev/null; (read _ <&3; kill -TERM 0) & exec 3<&- /bin/sh -c "$1"'

log = structlog.get_logger()


class Launcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._process: subprocess.Popen[bytes] | None = None
        self._supervisor: asyncio.Task[None] | None = None
        self._users = 0
        self._last_used = 0.0
        self._failure: tuple[float, int] | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            self._last_used = self._runtime.clock.now()

    async def ensure_started(self, command: str) -> int | None:
        """Start the command, or return its exit status if it has just failed.

        An exit with 0 is no failure, since some commands start a server in the background.
        """
        now = self._runtime.clock.now()
        if self._process and (status := self._process.poll()):
            self._failure = (now, status)
            await self.aclose()
        if self._failure and now - self._failure[0] < _RETRY_SECONDS:
            return self._failure[1]
        if not self._process:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHERED, "forestay-llm", command],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,  # A model server may print the prompts.
                stderr=subprocess.DEVNULL,
                cwd=os.path.expanduser("~"),
                env={**os.environ, "FORESTAY_OFF": "1"},
                start_new_session=True,
            )
            self._supervisor = asyncio.create_task(self._stop_when_idle())
            log.info("llm_started", pid=self._process.pid)
        return None

    async def aclose(self) -> None:
        if self._supervisor:
            self._supervisor.cancel()
        await self._stop()

    async def _stop_when_idle(self) -> None:
        runtime = self._runtime
        while self._users or runtime.clock.now() - self._last_used < runtime.settings.llm_idle:
            await runtime.clock.sleep(min(_NAP_SECONDS, runtime.settings.llm_idle))
        await self._stop()

    async def _stop(self) -> None:
        process, self._process, self._supervisor = self._process, None, None
        if process:
            await asyncio.to_thread(_end, process)
            log.info("llm_stopped", status=process.returncode)


def _end(process: subprocess.Popen[bytes]) -> None:
    for farewell in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, farewell)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
    if process.stdin:
        process.stdin.close()
