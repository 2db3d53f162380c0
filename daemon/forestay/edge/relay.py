"""Carry one MCP request to the daemon, and bring back exactly one response."""

import base64
import json
import re
import sys
import threading
from collections.abc import Mapping
from typing import Any

from forestay.base import client
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.edge.launch import ensure_daemon
from forestay.edge.options import PROJECT_HEADER

Message = dict[str, Any]

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603

_REVISION_KEY = "io.modelcontextprotocol/protocolVersion"
_NAMING_PARAMETER = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_ATTEMPTS = 3
_REPLY_SECONDS = 180
# A daemon that was there a moment ago is probably being restarted: leave that to whoever does it.
_RESTART_SECONDS = 3


def error_response(request_id: object, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def object_at(value: Mapping[str, Any], key: str) -> Message:
    found = value.get(key)
    return found if isinstance(found, dict) else {}


class Relay:
    """The daemon keeps nothing between requests, so what a handshake settles is kept here."""

    def __init__(self, home: Home, target: str, headers: Mapping[str, str]) -> None:
        self._home = home
        self._target = target
        self._headers = {"accept": "application/json, text/event-stream", **headers}
        self._read_only_tools: set[str] = set()
        self._grace = 0
        self._connecting = threading.Lock()

    def connect(self) -> None:
        """Checked before each request, so that no write goes to a daemon that has hung."""
        with self._connecting:
            grace, self._grace = self._grace, 0
            ensure_daemon(self._home, grace=grace)
            self._grace = _RESTART_SECONDS

    def name_project(self, header: Mapping[str, str]) -> None:
        """Send this header with every later request, in place of any that named a project."""
        others = {key: value for key, value in self._headers.items() if key != PROJECT_HEADER}
        self._headers = others | dict(header)

    def exchange(self, request: Message, body: bytes) -> Message:
        try:
            response = _response(request, self._send(request, body))
        except ForestayError as error:
            return failure_response(request, error)
        self._learn(request, object_at(response, "result"))
        return response

    def _send(self, request: Message, body: bytes) -> client.Reply:
        headers = self._headers | _revision_headers(request)
        attempts_left = _ATTEMPTS
        while True:
            try:
                return client.request(
                    self._home, "POST", self._target, body, headers, _REPLY_SECONDS
                )
            except ForestayError as error:
                attempts_left -= 1
                if not attempts_left or not (_never_arrived(error) or self._only_reads(request)):
                    raise
            self.connect()

    def _only_reads(self, request: Message) -> bool:
        tool = str(object_at(request, "params").get("name"))
        return request["method"] != "tools/call" or tool in self._read_only_tools

    def _learn(self, request: Message, result: Message) -> None:
        if request["method"] == "initialize" and "protocolVersion" in result:
            learnt = {"mcp-protocol-version": result["protocolVersion"]}
            name = object_at(object_at(request, "params"), "clientInfo").get("name")
            if isinstance(name, str):
                learnt["user-agent"] = re.sub(r"[^ -~]", "", name[:100]).strip()
            self._headers = self._headers | learnt
        elif request["method"] == "tools/list":
            self._read_only_tools |= {
                tool["name"]
                for tool in result.get("tools", ())
                if object_at(tool, "annotations").get("readOnlyHint")
            }


def failure_response(request: Message, error: ForestayError) -> Message:
    """A failed tool call is a result, because editors show only those to the model."""
    if request["method"] != "tools/call":
        return error_response(request["id"], INTERNAL_ERROR, error.message)
    text = json.dumps(error.as_json(), separators=(",", ":"))
    result: Message = {"content": [{"type": "text", "text": text}], "isError": True}
    if _revision(request):
        result["resultType"] = "complete"
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def _never_arrived(error: ForestayError) -> bool:
    """Whether the daemon provably did not read the whole request, and so did not act on it."""
    # Linux resets a Unix socket only when its peer closes with bytes still unread.
    unread = sys.platform == "linux" and isinstance(error.__cause__, ConnectionResetError)
    unsent = isinstance(error, client.NotRunning) or isinstance(error.__cause__, BrokenPipeError)
    return unread or unsent


def _response(request: Message, reply: client.Reply) -> Message:
    try:
        answer = json.loads(reply.body)
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        raise ForestayError(
            "no_reply", f"The daemon answered {reply.status} with no result. Run `forestay doctor`."
        )
    if "jsonrpc" not in answer:
        raise ForestayError(str(answer.get("code")), str(answer.get("error")))
    # Over HTTP a refusal needs no id. Here the editor would wait for ever without one.
    return answer | {"id": request["id"]}


def _revision(request: Message) -> object:
    return object_at(object_at(request, "params"), "_meta").get(_REVISION_KEY)


def _revision_headers(request: Message) -> dict[str, str]:
    """From 2026-07-28 there is no handshake, and HTTP headers mirror parts of each request."""
    if not (revision := _revision(request)):
        return {}
    mirrored = {"mcp-protocol-version": str(revision), "mcp-method": request["method"]}
    name = object_at(request, "params").get(_NAMING_PARAMETER.get(request["method"], ""))
    if isinstance(name, str):
        mirrored["mcp-name"] = name
    return {header: _header_value(value) for header, value in mirrored.items()}


def _header_value(text: str) -> str:
    """MCP's escape for text that would not survive as an HTTP header."""
    if re.fullmatch(r"[ -~]*", text) and text == text.strip() and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
