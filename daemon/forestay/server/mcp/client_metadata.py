"""Reads the project and the tool call's id from what an MCP client sends about itself."""

from collections.abc import Mapping
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext

from forestay.agents.known import EDITORS

_ROOTS = "roots"
_FIRST_REVISION_WITH_QUESTIONS = "2026-07-28"


def project(
    context: ServerRequestContext[Any, Any], params: types.InputResponseRequestParams
) -> str | None:
    """Return the client's first root, or the folder that it names with each call."""
    answer = (params.input_responses or {}).get(_ROOTS)
    if isinstance(answer, types.ListRootsResult) and answer.roots:
        return str(answer.roots[0].uri)
    named = (editor.mcp_project(context.meta or {}) for editor in EDITORS.values())
    return next(filter(None, named), None)


def ask_roots(
    context: ServerRequestContext[Any, Any], params: types.InputResponseRequestParams
) -> types.InputRequiredResult | None:
    """Build a request for the client's roots, if it can answer one and has not been asked yet."""
    capabilities = context.session.client_capabilities
    can_answer = capabilities is not None and capabilities.roots is not None
    if not can_answer or context.protocol_version < _FIRST_REVISION_WITH_QUESTIONS:
        return None
    if params.input_responses:
        return None
    return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()})


def tool_use_id(meta: Mapping[str, Any]) -> str | None:
    """Return the id under which the client's hooks announce this same call."""
    ids = (meta.get(editor.mcp_call_id) for editor in EDITORS.values() if editor.mcp_call_id)
    return next((each for each in ids if each and isinstance(each, str)), None)
