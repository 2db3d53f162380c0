"""The plain HTTP routes: `/api/` runs operations, `/events` streams changes, and `/health`."""

from collections.abc import AsyncIterator
from typing import Any

import pydantic_core
from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from forestay.base.errors import ForestayError
from forestay.base.text import compact_json
from forestay.core.runtime import Runtime
from forestay.core.scope import Caller
from forestay.server.invoke import invoke
from forestay.server.requests import client_name, error_response, named_project
from forestay.server.status import check_health


def routes(runtime: Runtime) -> list[BaseRoute]:
    async def run_operation(request: Request) -> Response:
        try:
            result = await invoke(
                runtime,
                request.path_params["operation"],
                _arguments(await request.body()),
                project=named_project(request),
                caller=Caller(client_name(request)),
            )
        except ForestayError as error:
            return error_response(error)
        return JSONResponse(result)

    async def health(_: Request) -> Response:
        report = await check_health(runtime)
        return JSONResponse(report, 200 if report["status"] == "ok" else 503)

    async def events(_: Request) -> Response:
        return EventSourceResponse(_changes(runtime))

    return [
        Route("/api/{operation}", run_operation, methods=["POST"]),
        Route("/health", health),
        Route("/events", events),
    ]


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        arguments = pydantic_core.from_json(body.strip() or b"{}")
    except ValueError as error:
        raise ForestayError("invalid", f"The body is not JSON: {error}. Mend it.") from None
    if not isinstance(arguments, dict):
        raise ForestayError("invalid", "The body must be a JSON object that holds the arguments.")
    return arguments


async def _changes(runtime: Runtime) -> AsyncIterator[dict[str, str]]:
    with runtime.changes.listen() as listener:
        # Tells the client that from here on it misses nothing.
        yield {"comment": "listening"}
        while True:
            for change in await listener.wait():
                event = {"project": str(change.root), "revision": change.revision}
                yield {"data": compact_json(event)}
