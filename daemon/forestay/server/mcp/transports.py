"""`/mcp`, and `/sse` for older clients."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from forestay.core.runtime import Runtime
from forestay.server.mcp.handlers import create_server


@dataclass
class _Endpoint:
    """Starlette takes a plain function for a request handler, and an object for an ASGI app."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)


@asynccontextmanager
async def serving(runtime: Runtime) -> AsyncIterator[list[BaseRoute]]:
    # Stateless, with JSON replies, is the only mode in which every client survives a restart.
    streamable = StreamableHTTPSessionManager(
        create_server(runtime), stateless=True, json_response=True
    )
    legacy = SseServerTransport("/sse/messages")

    async def open_stream(scope: Scope, receive: Receive, send: Send) -> None:
        server = create_server(runtime, opening=Request(scope))
        async with legacy.connect_sse(scope, receive, send) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async with streamable.run():
        yield [
            Route("/mcp", _Endpoint(streamable.handle_request)),
            Route("/mcp/", _Endpoint(streamable.handle_request)),
            Route("/sse", _Endpoint(open_stream), methods=["GET"]),
            Route("/sse/messages", _Endpoint(legacy.handle_post_message), methods=["POST"]),
        ]
