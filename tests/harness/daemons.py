"""A real daemon for a test: in this process with a fake clock, or as a process of its own."""

import asyncio
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from urllib.parse import urlencode

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from forestay.base import client
from forestay.base.errors import ForestayError
from forestay.base.settings import load_settings
from forestay.base.token import ensure_token
from forestay.core.job_runs import last_runs
from forestay.core.schema import prepare_database
from forestay.core.scope import Caller
from forestay.server import catalog
from forestay.server.daemon import running
from forestay.server.invoke import invoke
from forestay.server.listeners import open_listeners
from tests.harness.waiting import DEADLINE, eventually, wait_until

FORESTAY = [sys.executable, "-m", "forestay"]


def _own_ports():
    """Below those that the kernel hands out, and apart from other workers', so they stay free."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    ports = range(20_000 + worker, 32_000, workers)
    return itertools.cycle(random.sample(ports, len(ports)))


_PORTS = _own_ports()


def free_port():
    for port in itertools.islice(_PORTS, 100):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


def run_cli(*words, cwd=None, input=None, env=None, check=True):
    done = subprocess.run(
        [*FORESTAY, *map(str, words)],
        cwd=cwd,
        input=input or "",
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def result_of(reply):
    """The JSON in an MCP tool result."""
    (block,) = reply.content
    return json.loads(block.text)


class _Reachable:
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def token(self):
        return ensure_token(self.home)

    def http(self, headers=None, *, signed=True):
        credentials = {"authorization": f"Bearer {self.token}"} if signed else {}
        return httpx2.AsyncClient(
            base_url=self.url,
            headers=credentials | (headers or {}),
            timeout=DEADLINE,
            trust_env=False,
            verify=False,  # Plain HTTP: loading certificates would only cost time.
        )

    @asynccontextmanager
    async def mcp(self, project=None, *, headers=None, query=None, **options):
        """The SDK's own client."""
        query = urlencode(({"project": project} if project else {}) | (query or {}))
        async with self.http(headers) as http:
            transport = streamable_http_client(f"{self.url}/mcp?{query}", http_client=http)
            async with Client(transport, **options) as connected:
                yield connected


class App(_Reachable):
    """The daemon inside the test's event loop."""

    def __init__(self, home, clock):
        self.home, self.clock, self.port = home, clock, 0
        self._stop = self._serving = None

    async def start(self, **settings):
        started = asyncio.get_running_loop().create_future()
        self._stop = asyncio.Event()
        # In a task of its own, since the SDK's task group must end where it began.
        self._serving = asyncio.create_task(self._serve(settings, started))
        await asyncio.wait([started, self._serving], return_when=asyncio.FIRST_COMPLETED)
        if self._serving.done():
            serving, self._serving = self._serving, None
            serving.result()

    async def _serve(self, overrides, started):
        settings = load_settings(self.home)._replace(**overrides)
        async with AsyncExitStack() as stack:
            listeners = stack.enter_context(open_listeners(self.home, self.port))
            self.port = listeners.port
            prepare_database(self.home, self.clock.now(), settings.backups_kept)
            daemon = running(self.home, settings, self.clock, listeners)
            self.runtime = await stack.enter_async_context(daemon)
            await eventually(self._ran_first_jobs)
            started.set_result(None)
            await self._stop.wait()

    async def _ran_first_jobs(self):
        return catalog.jobs().keys() <= (await self.runtime.database.read(last_runs)).keys()

    async def stop(self):
        if self._serving:
            self._stop.set()
            serving, self._serving = self._serving, None
            await serving

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    def configure(self, **settings):
        self.runtime.settings = self.runtime.settings._replace(**settings)

    async def call(self, operation, project=None, /, *, caller=None, **arguments):
        """The result, or the `ForestayError`."""
        where = str(project) if project else None
        caller = caller or Caller("test")
        return await invoke(self.runtime, operation, arguments, project=where, caller=caller)

    async def cli(self, *words, **options):
        return await asyncio.to_thread(run_cli, *words, **options)


class Daemon(_Reachable):
    """`forestay serve` as a process."""

    def __init__(self, home, log):
        self.home, self.log, self.process = home, log, None
        self.port = load_settings(home).port

    def start(self, *, cwd=None, **settings):
        """Settings are given as the environment spells them, such as `retention="2s"`."""
        variables = {f"FORESTAY_{key.upper()}": str(value) for key, value in settings.items()}
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen(
                [*FORESTAY, "serve", "--port", str(self.port)],
                cwd=cwd,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return client.request(self.home, "GET", "/health")
        except ForestayError:
            return None

    def stop(self, number=signal.SIGTERM):
        """The exit code."""
        if not self.process:
            return None
        self.process.send_signal(number)
        try:
            return self.process.wait(DEADLINE)
        finally:
            self.process.kill()
            self.process.wait()

    def kill(self):
        self.stop(signal.SIGKILL)

    def call(self, operation, project=None, /, **arguments):
        return client.call(self.home, operation, arguments, project=project)

    cli = staticmethod(run_cli)
