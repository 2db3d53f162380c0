"""The MCP server and its routes, answered from the catalog. No state lives in a connection."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, cast

import pydantic_core
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from forestay import __version__
from forestay.base.errors import ForestayError
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Caller
from forestay.server import catalog
from forestay.server.invoke import failures_explained, find_operation, invoke, no_project
from forestay.server.mcp import client_metadata, schemas
from forestay.server.mcp.guidance import INSTRUCTIONS, PROMPTS
from forestay.server.requests import client_name, named_project

Context = ServerRequestContext[Any, Any]
ListParams = types.PaginatedRequestParams | None

# The code for an unknown resource, until this revision made it "invalid params".
_RESOURCE_NOT_FOUND, _RESOURCE_NOT_FOUND_UNTIL = -32002, "2026-07-28"
_OUR_FAULTS = ("internal", "storage", "damaged")


def create_server(runtime: Runtime, opening: Request | None = None) -> Server[Any]:
    """Build the SDK's server. `opening` began an SSE stream, whose later requests have no query."""

    def project_of(context: Context, params: types.InputResponseRequestParams) -> str | None:
        return named_project(opening or _request(context)) or client_metadata.project(
            context, params
        )

    async def list_tools(context: Context, params: ListParams) -> types.ListToolsResult:
        _refuse_cursor(params)
        core_only = (opening or _request(context)).query_params.get("tools") == "core"
        return types.ListToolsResult(tools=schemas.tool_list(core_only))

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            project, caller = project_of(context, params), _caller(context)
            # Unlike `/api/`, MCP reaches only the operations that agents are offered.
            name = find_operation(params.name, catalog.tools()).name
            arguments = params.arguments or {}
            result = await invoke(runtime, name, arguments, project=project, caller=caller)
        except ForestayError as error:
            if error.code == "unknown_tool":
                raise _protocol_error(error) from None
            if error.code == "no_project" and (
                question := client_metadata.ask_roots(context, params)
            ):
                return question
            return types.CallToolResult(content=[_text(error.as_json())], is_error=True)
        return types.CallToolResult(content=[_text(result)])

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        project = project_of(context, params)
        if params.uri not in catalog.resources():
            is_older = context.protocol_version < _RESOURCE_NOT_FOUND_UNTIL
            code = _RESOURCE_NOT_FOUND if is_older else types.INVALID_PARAMS
            raise MCPError(code, "Resource not found", {"uri": params.uri})
        if not project and (question := client_metadata.ask_roots(context, params)):
            return question
        try:
            with failures_explained(params.uri):
                if not project:
                    raise await no_project(runtime)
                call = Call(runtime, params.uri, project)
                text = _text(await call.read(catalog.resources()[params.uri].read)).text
        except ForestayError as error:
            raise _protocol_error(error) from None
        contents = types.TextResourceContents(
            uri=params.uri, mime_type="application/json", text=text
        )
        return types.ReadResourceResult(contents=[contents])

    # No `subscriptions/listen`: Claude Code drops the tools when that stream breaks for 16 s.
    server: Server[Any] = Server(
        "forestay",
        version=__version__,
        instructions=INSTRUCTIONS,
        # None of our arguments travels in a header, and this spares a tool listing per call.
        get_tool_input_schema=lambda _: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )
    # The SDK's only default is OpenTelemetry tracing, which we would pay for and never export.
    server.middleware.clear()
    return server


def _protocol_error(error: ForestayError) -> MCPError:
    code = types.INTERNAL_ERROR if error.code in _OUR_FAULTS else types.INVALID_PARAMS
    return MCPError(code, error.message, {"code": error.code})


def _refuse_cursor(params: ListParams) -> None:
    if params and params.cursor:
        raise MCPError(types.INVALID_PARAMS, "Invalid cursor: this list has only one page.")


def _request(context: Context) -> Request:
    return cast(Request, context.request)


def _text(value: object) -> types.TextContent:
    return types.TextContent(text=pydantic_core.to_json(value).decode())


def _caller(context: Context) -> Caller:
    greeting = context.session.client_params
    client = client_name(_request(context), greeting.client_info.name if greeting else None)
    return Caller(client, tool_use_id=client_metadata.tool_use_id(context.meta or {}))


async def _list_resources(_: Context, params: ListParams) -> types.ListResourcesResult:
    _refuse_cursor(params)
    return types.ListResourcesResult(
        resources=[
            types.Resource(
                uri=uri,
                name=uri.partition("://")[2],
                description=resource.description,
                mime_type="application/json",
            )
            for uri, resource in catalog.resources().items()
        ]
    )


async def _list_resource_templates(
    _: Context, params: ListParams
) -> types.ListResourceTemplatesResult:
    _refuse_cursor(params)
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _list_prompts(_: Context, params: ListParams) -> types.ListPromptsResult:
    _refuse_cursor(params)
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(
                name=name,
                description=prompt.description,
                arguments=[
                    types.PromptArgument(
                        name=prompt.argument, description=prompt.argument_description
                    )
                ],
            )
            for name, prompt in PROMPTS.items()
        ]
    )


async def _get_prompt(_: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if not (prompt := PROMPTS.get(params.name)):
        raise MCPError(types.INVALID_PARAMS, f"No such prompt. Use one of: {', '.join(PROMPTS)}.")
    text = prompt.text
    if given := (params.arguments or {}).get(prompt.argument):
        text += f"\n\n{prompt.argument.capitalize()}: {given}"
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=prompt.description, messages=[message])


@dataclass
class _Endpoint:
    """Wraps an ASGI function in an object, so that Starlette does not take it for a handler."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)


@asynccontextmanager
async def open_routes(runtime: Runtime) -> AsyncIterator[list[BaseRoute]]:
    """Provide `/mcp`, and `/sse` for older clients, until the block ends."""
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
