import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from forestay import __version__
from forestay.base.limits import REQUEST_BYTES
from forestay.install.commands import bridge_command
from tests.harness.daemons import result_of
from tests.harness.editor_side import BridgeProcess, as_lines, rpc, rule, tool_call, tool_result

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def initialize(revision, name="test"):
    client = {"name": name, "version": "1"}
    return rpc("initialize", 0, protocolVersion=revision, capabilities={}, clientInfo=client)


def add_rule(text, id=1):
    return tool_call("add_rule", id, **rule(text))


async def through_bridge(home, cwd, *messages, options=()):
    with BridgeProcess(home, cwd, *options) as bridge:
        return await asyncio.to_thread(bridge.finish, *messages)


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28", "auto"])
async def test_the_sdk_client_works_on_the_project_of_its_working_folder(app, make_repo, mode):
    root = make_repo("café 店 a&b#1")
    (root / "src").mkdir()
    python, *arguments = bridge_command(app.home)
    server = StdioServerParameters(command=python, args=arguments, cwd=root / "src")
    async with Client(server, mode=mode) as editor:
        await editor.call_tool("add_rule", rule("Größe 店"))
        listed = result_of(await editor.call_tool("read_rules"))
        resource = (await editor.list_resources()).resources[0]
        assert (await editor.read_resource(resource.uri)).contents
    assert listed["project"] == str(root)
    assert "Größe 店" in json.dumps(listed, ensure_ascii=False)


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
async def test_piped_requests_are_answered_in_order_before_the_exit(app, repo, revision):
    responses = await through_bridge(
        app.home,
        repo,
        initialize(revision),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        add_rule("Use tabs"),
        tool_call("read_rules", "two"),
    )
    assert [response["id"] for response in responses] == [0, 1, "two"]
    assert responses[0]["result"]["protocolVersion"] == revision
    assert "Use tabs" in json.dumps(tool_result(responses[2]))


async def test_a_name_that_no_header_can_hold_reaches_the_daemon_intact(app, repo):
    names = ["店\r\nx-forestay-project: /tmp", " padded ", "=?base64?AA==?="]
    calls = [rpc("tools/call", n, name=name, _meta=MODERN) for n, name in enumerate(names)]
    responses = await through_bridge(app.home, repo, *calls)
    assert len(responses) == 3
    assert not [each for each in responses if "header" in json.dumps(each)]


async def test_a_batch_gets_one_array_of_responses(app, repo):
    batch = [add_rule("Use tabs"), {"jsonrpc": "2.0", "method": "notifications/x"}, rpc("ping", 2)]
    _, responses = await through_bridge(app.home, repo, initialize("2025-03-26"), batch)
    assert [response["id"] for response in responses] == [1, 2]
    assert tool_result(responses[0])["project"] == str(repo)


async def test_bad_lines_are_refused_one_by_one(app, repo):
    huge = "x" * REQUEST_BYTES
    responses = await through_bridge(
        app.home,
        repo,
        b"not json",
        b"",
        b'{"jsonrpc":"2.0","id":"latin","method":"ping","params":{"a":"\xe9"}}',
        b"[" * 100_000,
        b"7",
        {"jsonrpc": "2.0", "id": 3},
        add_rule(huge, id=4),
        {"method": "tools/call", "params": {"id": 0, "text": huge}, "jsonrpc": "2.0", "id": 5},
        rpc("ping", 6, deep=json.loads("[" * 70 + "]" * 70)),
        b"\xef\xbb\xbf" + as_lines(rpc("ping", 7)).strip() + b"\r",
    )
    assert [(each["id"], each.get("error", {}).get("code")) for each in responses] == [
        (None, -32700),
        ("latin", -32700),
        (None, -32700),
        (None, -32600),
        (3, -32600),
        (4, -32600),
        (5, -32600),
        (6, -32603),
        (7, None),
    ]
    assert "4 MiB" in responses[5]["error"]["message"]


async def test_the_project_option_beats_the_working_folder_unless_it_is_unexpanded(app, make_repo):
    here, there = make_repo("here"), make_repo("there")
    for named, expected in ((str(there), there), ("${workspaceFolder}", here), ("", here)):
        options = ("--project", named)
        (response,) = await through_bridge(app.home, here, add_rule("Use tabs"), options=options)
        assert tool_result(response)["project"] == str(expected)


async def test_from_the_home_folder_each_call_must_name_its_project(app, repo):
    unnamed, named = await through_bridge(
        app.home,
        Path.home(),
        tool_call("read_rules"),
        tool_call("read_rules", 2, project=str(repo)),
    )
    assert tool_result(unnamed)["code"] == "no_project"
    assert tool_result(named)["project"] == str(repo)


async def test_the_core_tools_can_be_chosen(app, repo):
    options = ("--tools", "core")
    (response,) = await through_bridge(app.home, repo, rpc("tools/list"), options=options)
    names = {tool["name"] for tool in response["result"]["tools"]}
    assert "add_rule" in names
    assert "reset_session" not in names


async def test_proxy_variables_are_ignored(app, repo, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        (response,) = await through_bridge(app.home, repo, add_rule("Use tabs"))
    assert tool_result(response)["project"] == str(repo)


async def test_writes_ride_out_restarts_and_each_is_stored_once(app, repo):
    def write(bridge, numbers):
        return [bridge.call("add_rule", **rule(f"Rule {n}")) for n in numbers]

    with BridgeProcess(app.home, repo) as bridge:
        results = await asyncio.to_thread(write, bridge, [0])
        for first in (1, 11, 21):
            writing = asyncio.create_task(
                asyncio.to_thread(write, bridge, range(first, first + 10))
            )
            await app.restart()
            results += await writing
    assert not [result for result in results if "error" in result]
    stored = (await app.call("read_rules", repo))["rules"]
    assert sorted(each["description"] for each in stored) == sorted(f"Rule {n}" for n in range(31))


@pytest.mark.parametrize("module", ["bridge", "headers"])
def test_only_the_standard_library_is_needed(module):
    source = Path(sys.modules["forestay"].__file__).parents[1]
    command = [sys.executable, "-S", "-E", "-m", f"forestay.edge.{module}", "--help"]
    assert subprocess.run(command, cwd=source, capture_output=True).returncode == 0


@contextmanager
def failing_daemon(home, fail):
    """Answers health and tools/list, and gives each tool call to `fail(connection)` unread."""
    home.create()
    calls = []

    def serve(connection):
        with connection:
            seen = connection.recv(65536, socket.MSG_PEEK)
            if b"tools/call" in seen:
                calls.append(seen)
                return fail(connection)
            connection.recv(65536)
            tools = [{"name": "read_rules", "annotations": {"readOnlyHint": True}}]
            body = {"version": __version__, "jsonrpc": "2.0", "result": {"tools": tools}}
            return connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(body).encode())

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]]).start()

    with socket.create_server(str(home.socket), family=socket.AF_UNIX) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield calls


def test_a_write_of_unknown_outcome_is_never_repeated_but_a_read_is(home, repo):
    with (
        failing_daemon(home, lambda c: c.recv(65536)) as calls,
        BridgeProcess(home, repo) as bridge,
    ):
        bridge.send(rpc("tools/list"))
        bridge.receive()
        result = bridge.call("add_rule", **rule("Use tabs"))
        assert len(calls) == 1
        assert "may or may not have been carried out" in result["error"]
        bridge.call("read_rules")
        assert len(calls) == 1 + 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a request went unread")
def test_a_write_that_the_daemon_never_read_is_sent_again(home, repo):
    with failing_daemon(home, lambda _: None) as calls, BridgeProcess(home, repo) as bridge:
        bridge.call("add_rule", **rule("Use tabs"))
    assert len(calls) == 3


def test_a_slow_call_holds_up_no_other_and_gets_no_response_once_cancelled(home, repo):
    released = threading.Event()

    def stall(connection):
        connection.recv(65536)
        released.wait()

    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    with failing_daemon(home, stall), BridgeProcess(home, repo) as bridge:
        try:
            bridge.send(add_rule("Cancelled", id=1), cancel, add_rule("Open", id=2), rpc("ping", 3))
            assert bridge.receive()["id"] == 3
        finally:
            released.set()
        assert [response["id"] for response in bridge.finish()] == [2]


def test_outside_a_project_the_editor_is_asked_for_its_folder(daemon, home, make_repo):
    shop, blog = make_repo("café shop"), make_repo("blog")
    greeting = {"protocolVersion": "2025-11-25", "clientInfo": {"name": "any", "version": "1"}}
    with BridgeProcess(home, "/") as bridge:

        def opened(occasion, *folders):
            bridge.send({"jsonrpc": "2.0", "method": f"notifications/{occasion}"})
            question, roots = bridge.receive(), [{"uri": each.as_uri()} for each in folders]
            assert question["method"] == "roots/list"
            bridge.send({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": roots}})
            return bridge.call("read_rules").get("project")

        bridge.send(rpc("initialize", **greeting, capabilities={"roots": {"listChanged": True}}))
        bridge.receive()
        assert opened("initialized", shop) == str(shop)
        assert opened("roots/list_changed", shop, blog) is None
        assert opened("roots/list_changed") is None
