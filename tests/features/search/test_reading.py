"""`forestay sessions` and `forestay show`."""

import json

import pytest

from forestay.features.search.operations import sessions
from tests.harness.editors import Editor


@pytest.fixture
async def session_id(app, repo):
    agent = Editor(app, "claude", repo)
    await agent.prompt("Count the \x1b[31mherons")
    await agent.ran("cat birds.txt", "heron one\nheron two")
    await agent.failed("make count", "No rule to make target")
    for number in range(10):
        await agent.stop(f"Answer {number}.")
    return (await app.call("list_sessions", repo))["sessions"][0]["session_id"]


async def test_sessions_are_listed_and_a_short_list_says_so(app, repo, session_id):
    app.clock.advance(5)
    await Editor(app, "codex", repo).prompt("Feed the walrus")

    lines = (await app.cli("sessions", cwd=repo)).stdout.splitlines()

    assert "codex" in lines[1] and "Feed the walrus" in lines[1]
    assert lines[2].startswith(session_id)
    assert "1 of 2" in (await app.cli("sessions", "--limit", 1, cwd=repo)).stdout
    only = json.loads((await app.cli("sessions", "--json", "--editor", "claude", cwd=repo)).stdout)
    assert [(each["session_id"], each["messages"]) for each in only["sessions"]] == [
        (session_id, 15)
    ]


async def test_a_session_is_printed_from_its_start(app, repo, session_id, monkeypatch):
    monkeypatch.setattr(sessions, "_PAGE_MESSAGES", 4)

    printed = (await app.cli("show", session_id, cwd=repo)).stdout

    steps = ["Bash: cat birds.txt", "Bash (failed)", *(f"Answer {n}." for n in range(10))]
    assert sorted(steps, key=printed.index) == steps
    assert {printed.count(step) for step in steps} == {1}
    assert "heron two" not in printed and "\x1b" not in printed
    assert "heron two" in (await app.cli("show", session_id, "--tools", cwd=repo)).stdout


async def test_a_message_is_printed_whole_among_its_neighbours(app, repo, make_repo, session_id):
    (hit,) = (await app.call("context_search", repo, query="two"))["hits"]

    printed = (await app.cli("show", hit["id"], "--around", 3, cwd=make_repo("other"))).stdout

    assert "> Tool result: Bash" in printed and "heron one\nheron two" in printed
    assert "Answer 0." in printed and "Answer 1." not in printed
    assert "goes on" in printed and "beginning" not in printed


async def test_an_unknown_id_is_refused(app, repo):
    done = await app.cli("show", "msg-nothing", cwd=repo, check=False)
    assert done.returncode == 1
    assert "no session, message or cut 'msg-nothing'" in done.stderr
