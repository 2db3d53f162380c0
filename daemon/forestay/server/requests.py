"""Reads the project and the client from an HTTP request, and turns an error into a reply."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from starlette.requests import Request
from starlette.responses import JSONResponse

from forestay.agents.known import EDITORS
from forestay.base.errors import ForestayError

_CLIENTS_BY_AGENT = {editor.mcp_name: name for name, editor in EDITORS.items()}
_STATUSES = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "unknown_tool": 404,
    "timeout": 408,
    "conflict": 409,
    "too_large": 413,
    "internal": 500,
    "storage": 503,
    "damaged": 503,
}


def named_project(request: Request) -> str | None:
    if in_url := _project_in_query(request.scope["query_string"]):
        return in_url
    # Starlette decodes headers as Latin-1, and some clients send a path as plain UTF-8.
    header = request.headers.get("x-forestay-project", "").encode("latin-1")
    return unquote(header, errors="surrogateescape") or None


@lru_cache(maxsize=64)
def _project_in_query(query: bytes) -> str | None:
    return dict(parse_qsl(query.decode(errors="replace"))).get("project")


def client_name(request: Request, announced: str | None = None) -> str:
    """Name the calling client, from our own header, its MCP greeting or its User-Agent.

    Older MCP revisions greet only in `initialize`, which a stateless server forgets.
    """
    headers = request.headers
    given = headers.get("x-forestay-client") or announced or headers.get("user-agent", "")
    found = re.match(r"[\w .-]{1,40}", given.lower())
    return _CLIENTS_BY_AGENT.get(found[0], found[0]) if found else "unknown"


def error_response(error: ForestayError) -> JSONResponse:
    challenge = {"www-authenticate": "Bearer"} if error.code == "unauthorized" else None
    return JSONResponse(error.as_json(), _STATUSES.get(error.code, 400), challenge)
