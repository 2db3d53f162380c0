"""Where hooks reach the daemon."""

import asyncio
import os
import re
from collections.abc import Mapping
from typing import Any

import structlog
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from forestay.agents.hooks import payloads, replies
from forestay.agents.hooks.installation import launcher_path
from forestay.agents.hooks.model import Hook
from forestay.agents.known import HOOKED
from forestay.base.errors import ForestayError
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import NOWHERE
from forestay.features.alignment import prompt_check
from forestay.features.capture import health, hooks, processes, worker
from forestay.features.capture.expected_calls import ExpectedCalls
from forestay.features.capture.hooks import IncomingHook
from forestay.server.requests import error_response

log = structlog.get_logger()

_DELIVERY = re.compile(r"[0-9]{1,20}-(?P<pid>[0-9]{1,10})")


def routes(runtime: Runtime) -> list[BaseRoute]:
    async def endpoint(request: Request) -> Response:
        client = request.path_params["client"]
        try:
            return await _answer(runtime, client, request)
        except ForestayError as error:
            return error_response(error)
        except Exception:
            log.exception("hook failed")
            await hooks.note_failure(runtime, client, health.FAULTY)
            return error_response(ForestayError("internal", "The hook failed. See the log."))

    return [Route("/hook/{client}", endpoint, methods=["POST"])]


async def run(runtime: Runtime) -> None:
    """The `capture` worker."""
    await worker.run(runtime)


async def identify(call: Call, arguments: Mapping[str, Any]) -> None:
    """Join a tool call to its agent session, by setting `call.caller` and `call.where`."""
    expected, found = call.runtime.shared(ExpectedCalls), None
    if expected.expects(call.operation):
        named = None if call.where is NOWHERE else await call.read(lambda scope: scope.project_id)
        found = expected.take(call.operation, arguments, call.caller, named)
    if found:
        call.caller = found.caller
        call.where = found.checkout if call.where is NOWHERE else call.where
    elif call.caller.client in HOOKED and launcher_path(call.runtime.home).exists():
        await _check_for_silence(call.runtime, call.caller.client)


async def _answer(runtime: Runtime, client: str, request: Request) -> Response:
    delivery = _DELIVERY.fullmatch(request.headers.get("x-forestay-delivery", ""))
    hook = await _parse(runtime, client, request, delivery[0] if delivery else os.urandom(8).hex())
    if hook is None or (hook.moment == "before_tool" and await _has_given_up(request)):
        return Response()
    editor = ""
    if delivery and hook.moment in ("start", "prompt"):
        editor = processes.editor_of(int(delivery["pid"]), client)
    reply = await hooks.receive(runtime, IncomingHook(hook, editor_process=editor))
    if reply is None:
        raise ForestayError("storage", "Older events are still being recorded. Send this later.")
    # A prompt follows a start, and its check should not have to load the vocabulary first.
    afterwards = BackgroundTask(prompt_check.warm_up) if hook.moment == "start" else None
    return Response(replies.render(hook, reply), background=afterwards)


async def _has_given_up(request: Request) -> bool:
    """Tell whether the hook has stopped waiting, so that no denial is logged that it never read."""
    await asyncio.sleep(0)  # Lets the server notice a connection that is already closed.
    return await request.is_disconnected()


async def _parse(runtime: Runtime, client: str, request: Request, delivery: str) -> Hook | None:
    try:
        return payloads.parse(client, payloads.decode(await request.body()), delivery)
    except ForestayError:
        if client in HOOKED:
            await hooks.note_failure(runtime, client, health.UNREADABLE)
        raise


async def _check_for_silence(runtime: Runtime, client: str) -> None:
    call = Call(runtime, "hook")
    if await call.read(lambda scope: health.has_gone_silent(scope, client)):
        await hooks.note_failure(runtime, client, health.SILENT)
        await call.write(health.report)
