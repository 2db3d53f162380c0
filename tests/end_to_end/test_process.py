"""`forestay serve` as a real process."""

import asyncio
import json
import signal
import socket
import sqlite3
import stat
from contextlib import closing

import pytest
from mcp.shared.exceptions import MCPError

from tests.harness.daemons import result_of, run_cli


async def test_health_needs_no_token_and_names_no_project(daemon, repo):
    daemon.call("append_scratchpad", repo, tag="t", content="x")
    async with daemon.http(signed=False) as http:
        reply = await http.get("/health")

    health = reply.json()
    assert [health[part] for part in ("status", "database", "watcher", "scheduler")] == ["ok"] * 4
    assert health["version"] and health["uptime_seconds"] >= 0
    assert "/" not in reply.text


def test_it_listens_on_one_loopback_address_only(daemon):
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.2", daemon.port)) != 0


def test_its_files_are_private(daemon, repo):
    daemon.call("append_scratchpad", repo, tag="t", content="x")
    state = daemon.home.state
    assert [path for path in (state, *state.rglob("*")) if path.stat().st_mode & 0o077] == []
    assert stat.S_IMODE(daemon.home.database.stat().st_mode) == 0o600


def test_a_second_daemon_for_the_same_home_is_refused(daemon):
    second = run_cli("serve", "--port", 0, check=False)
    assert second.returncode == 1
    assert (
        f"already running for {daemon.home.state} (process {daemon.process.pid})" in second.stderr
    )
    assert daemon.call("daemon_status")["pid"] == daemon.process.pid


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = run_cli("serve", "--port", port := other.getsockname()[1], check=False)
    assert (done.returncode, f"Port {port} is in use" in done.stderr) == (1, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
async def test_a_signal_ends_it_cleanly_with_streams_open(daemon, number):
    async with daemon.http() as http, http.stream("GET", "/events"), http.stream("GET", "/sse"):
        assert await asyncio.to_thread(daemon.stop, number) == 0
    # The forced exit, just short of two seconds, would have left these behind.
    assert not daemon.home.socket.exists()
    assert not list(daemon.home.state.glob("*-wal"))


async def test_events_tell_each_change(daemon, repo):
    async with daemon.http() as http, http.stream("GET", "/events") as stream:
        lines = (line async for line in stream.aiter_lines() if line)
        await anext(lines)
        for revision in (1, 2):
            daemon.call("append_scratchpad", repo, tag="t", content="x")
            event = json.loads((await anext(lines)).removeprefix("data:"))
            assert event == {"project": str(repo), "revision": revision}
        await asyncio.to_thread(daemon.stop)
        assert [line async for line in lines] == []


async def test_its_own_folder_never_stands_in_for_a_project(stopped_daemon, repo, make_repo):
    daemon = stopped_daemon.start(cwd=repo)
    daemon.call("append_scratchpad", known := make_repo("known"), tag="t", content="x")

    async with daemon.mcp() as client:
        reply = await client.call_tool("append_scratchpad", {"tag": "t", "content": "y"})

    assert reply.is_error
    assert "?project=" in result_of(reply)["error"]
    assert str(known) in result_of(reply)["error"]
    assert daemon.call("read_scratchpad", repo)["entries"] == []


async def test_eight_clients_write_a_hundred_notes_each(daemon, repo):
    async def write(writer):
        async with daemon.mcp(repo) as client:
            for number in range(100):
                note = {"tag": f"w{writer}", "content": str(number)}
                assert not (await client.call_tool("append_scratchpad", note)).is_error

    await asyncio.gather(*map(write, range(8)))

    for writer in range(8):
        entries = daemon.call("read_scratchpad", repo, tag=f"w{writer}")["entries"]
        assert sorted(int(entry["content"]) for entry in entries) == list(range(100))


async def test_the_log_holds_no_token_and_no_user_text(daemon, repo):
    async with daemon.mcp(repo) as client:
        await client.call_tool("context_add", {"content": "walrus"})
        await client.call_tool("context_mark", {"message_id": "walrus", "status": "walrus"})
        with pytest.raises(MCPError):
            await client.call_tool("walrus", {})
    async with daemon.http({"accept": "application/json, text/event-stream"}) as http:
        await http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "walrus"})
        await http.post("/mcp", json={"walrus": 1})
        await http.post("/api/walrus?project=walrus", content="walrus")
    daemon.stop()

    log = daemon.log.read_text()
    assert "refused" in [json.loads(line)["event"] for line in log.splitlines()]
    assert "walrus" not in log
    assert daemon.token not in log


def test_a_database_from_a_newer_version_is_refused_and_unchanged(daemon):
    daemon.stop()
    with closing(sqlite3.connect(daemon.home.database)) as database:
        database.execute("PRAGMA user_version = 9999")
    before = daemon.home.database.read_bytes()

    done = run_cli("serve", check=False)

    assert (done.returncode, "from a newer Forestay" in done.stderr) == (1, True)
    assert daemon.home.database.read_bytes() == before


def test_a_broken_config_stops_the_start_with_its_line(home):
    home.create()
    home.config_file.write_text("noise_percent = 40\nretention = \n")
    done = run_cli("serve", check=False)
    assert (done.returncode, "line 2" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    )


def test_a_home_too_deep_for_a_socket_name_works(stopped_daemon, monkeypatch, tmp_path):
    monkeypatch.setenv("FORESTAY_HOME", str(tmp_path / ("deep" * 40)))
    stopped_daemon.home = type(stopped_daemon.home).find()
    assert stopped_daemon.start().call("daemon_status")["pid"] == stopped_daemon.process.pid
