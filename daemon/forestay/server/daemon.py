"""Wires the database, the workers and the routes into a running daemon."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import uvicorn
from sse_starlette.sse import AppStatus
from starlette.routing import Router
from starlette.types import ASGIApp

from forestay.base.home import Home
from forestay.base.settings import Settings
from forestay.core.clock import Clock
from forestay.core.database import open_database
from forestay.core.runtime import Runtime
from forestay.features.capture.rule_copies import save_rules
from forestay.features.projects.locating import Locator
from forestay.features.search import meaning
from forestay.features.search.index import install_triggers
from forestay.server import api, context_files, dashboard, hooks
from forestay.server.authentication import Authentication
from forestay.server.limits import LimitedHttpProtocol
from forestay.server.listeners import Listeners
from forestay.server.mcp import server as mcp
from forestay.server.workers import Worker, run_jobs, run_upkeep, supervise

_WORKERS: dict[str, Worker] = {
    "watcher": context_files.run,
    "scheduler": run_jobs,
    "capture": hooks.run,
    "upkeep": run_upkeep,
}
_GRACE_SECONDS = 1


@asynccontextmanager
async def running(
    home: Home, settings: Settings, clock: Clock, listeners: Listeners
) -> AsyncIterator[Runtime]:
    """Serve requests from a prepared database until the block ends."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(home))
        runtime = Runtime(home, settings, clock, database, Locator(), listeners.port, save_rules)
        stack.push_async_callback(runtime.aclose)
        await install_triggers(database)
        await stack.enter_async_context(_run_workers(runtime))
        routes = await stack.enter_async_context(mcp.open_routes(runtime))
        routes += [*hooks.routes(runtime), *api.routes(runtime), *dashboard.routes(runtime)]
        app = Authentication(Router(routes), runtime)
        await stack.enter_async_context(_serve_http(app, listeners))
        yield runtime


@asynccontextmanager
async def _run_workers(runtime: Runtime) -> AsyncIterator[None]:
    workers = _WORKERS | ({"embedder": meaning.run} if runtime.settings.semantic_search else {})
    tasks = {asyncio.create_task(supervise(runtime, *worker)) for worker in workers.items()}
    try:
        yield
    finally:
        while tasks:  # A worker that fails just as it is cancelled is restarted.
            for task in tasks:
                task.cancel()
            _, tasks = await asyncio.wait(tasks, timeout=_GRACE_SECONDS)


class _Server(uvicorn.Server):
    """A uvicorn server that installs no signal handlers and does not poll while it is idle."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.stopping.wait()


@asynccontextmanager
async def _serve_http(app: ASGIApp, listeners: Listeners) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=LimitedHttpProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        # Longer than clients keep an idle connection, so that we never close one as it is reused.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    AppStatus.should_exit = False
    serving = asyncio.create_task(server.serve(list(listeners)))
    try:
        yield
    finally:
        AppStatus.should_exit = True  # Ends the event streams.
        server.stopping.set()
        await serving
