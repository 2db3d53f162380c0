"""MCP over stdio, for editors that cannot name their project over HTTP."""

import argparse
import codecs
import json
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.limits import REQUEST_BYTES
from forestay.edge.options import PROJECT_HEADER, add_home_options, chosen_home, project_header
from forestay.edge.relay import (
    INVALID_REQUEST,
    PARSE_ERROR,
    Message,
    Relay,
    error_response,
    failure_response,
    object_at,
)
from forestay.edge.workspace import Workspace

# Requests keep their order, but one that takes longer than this no longer holds up the next.
_HEAD_START_SECONDS = 1
_EDGE_BYTES = 300
_PLAIN_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_MEMBER = rb'\s*"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w .:-]*")\s*'
_LEADING_ID = re.compile(rb"^\s*\{(?:%b,)*%b," % (_PLAIN_MEMBER, _ID_MEMBER))
_TRAILING_ID = re.compile(rb",%b(?:,%b)*\}\s*$" % (_ID_MEMBER, _PLAIN_MEMBER))


class Bridge:
    def __init__(self, relay: Relay, output: int, workspace: Workspace | None = None) -> None:
        self._workspace = workspace
        self._relay = relay
        self._output = output
        self._writing = threading.Lock()
        self._awaited: set[str] = set()
        self._workers: list[threading.Thread] = []

    def run(self, source: BinaryIO) -> None:
        """Serve until the input ends and every open request has its response."""
        for line in self._lines(source):
            try:
                message = json.loads(line.decode())
            except (ValueError, RecursionError):
                refusal = "That line is not JSON. Send one JSON-RPC message a line, in UTF-8."
                self._write(error_response(_id_at_edges(line, line), PARSE_ERROR, refusal))
                continue
            if (
                self._workspace
                and isinstance(message, dict)
                and (ask := self._workspace.follow(message))
            ):
                self._write(ask)
            if isinstance(message, list) and message:
                self._serve_batch(message)
            elif response := self._answer_here(message):
                self._write(response)
            elif _is_request(message):
                self._begin(message, line)
        for worker in self._workers:
            worker.join()

    def _lines(self, source: BinaryIO) -> Iterator[bytes]:
        while line := source.readline(REQUEST_BYTES + 1):
            if len(line) <= REQUEST_BYTES or line.endswith(b"\n"):
                if line := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield line
                continue
            tail = line[-_EDGE_BYTES:]
            while not tail.endswith(b"\n") and (more := source.readline(REQUEST_BYTES)):
                tail = (tail + more)[-_EDGE_BYTES:]
            refusal = f"A request can be {REQUEST_BYTES >> 20} MiB at most. Send less at a time."
            self._write(error_response(_id_at_edges(line, tail), INVALID_REQUEST, refusal))

    def _answer_here(self, message: object) -> Message | None:
        """The response to a message that cannot go on to the daemon, if one is due."""
        if not isinstance(message, dict):
            return error_response(None, INVALID_REQUEST, "A message must be a JSON object.")
        if _is_request(message):
            try:
                self._relay.connect()
            except ForestayError as error:
                return failure_response(message, error)
        elif message.get("method") == "notifications/cancelled":
            self._awaited.discard(repr(object_at(message, "params").get("requestId")))
        # A stateless daemon has no use for other notifications, and asks nothing of the editor.
        elif not isinstance(message.get("method"), str) and not {"result", "error"} & set(message):
            return error_response(message.get("id"), INVALID_REQUEST, "A request needs a method.")
        return None

    def _begin(self, request: Message, line: bytes) -> None:
        key = repr(request["id"])

        def finish() -> None:
            response = self._relay.exchange(request, line)
            if key in self._awaited:
                self._awaited.discard(key)
                self._write(response)

        self._awaited.add(key)
        worker = threading.Thread(target=finish)
        worker.start()
        worker.join(_HEAD_START_SECONDS)
        self._workers = [each for each in (*self._workers, worker) if each.is_alive()]

    def _serve_batch(self, messages: list[Message]) -> None:
        """Revision 2025-03-26 allows batches, which the daemon takes one by one."""
        responses = []
        for message in messages:
            if response := self._answer_here(message):
                responses.append(response)
            elif _is_request(message):
                responses.append(self._relay.exchange(message, _encoded(message)))
        if responses:
            self._write(responses)

    def _write(self, response: Message | list[Message]) -> None:
        pending = memoryview(_encoded(response) + b"\n")
        # An editor that has gone needs no answer, and its input is about to end.
        with self._writing, suppress(BrokenPipeError, ConnectionResetError):
            while pending:
                pending = pending[os.write(self._output, pending) :]


def _is_request(message: Message) -> bool:
    return "id" in message and isinstance(message.get("method"), str)


def _encoded(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def _id_at_edges(head: bytes, tail: bytes) -> object:
    """The id of a request that cannot be parsed. Clients write it before or after `params`."""
    found = _LEADING_ID.search(head[:_EDGE_BYTES]) or _TRAILING_ID.search(tail[-_EDGE_BYTES:])
    return json.loads(found[1]) if found else None


def serve(home: Home, project: str | None, tools: str | None, client: str | None = None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    headers = project_header(project) | ({"x-forestay-client": client} if client else {})
    relay = Relay(home, "/mcp?tools=core" if tools == "core" else "/mcp", headers)
    workspace = None if PROJECT_HEADER in headers else Workspace(relay)
    Bridge(relay, sys.stdout.fileno(), workspace).run(sys.stdin.buffer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_home_options(parser)
    parser.add_argument("--project", nargs="?", help="by default, the working folder")
    parser.add_argument("--tools", choices=("all", "core"))
    parser.add_argument("--client", help="the editor's name, recorded with each write")
    options = parser.parse_args()
    serve(chosen_home(options), options.project, options.tools, options.client)


if __name__ == "__main__":
    main()
