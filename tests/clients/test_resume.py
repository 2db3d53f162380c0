"""A session that began in one real client is carried on in another, or in a fork."""

import json

import pytest

from tests.clients.lab import Run, Say, Shell, Tool
from tests.clients.lab.bench import FORESTAY
from tests.clients.lab.clients import CLIENTS
from tests.clients.lab.terminal import Terminal
from tests.features.plan.samples import KNOTS
from tests.harness.waiting import wait_until

ORDER = "Speed up the importer, and never touch the fixtures"
FORKING = [name for name, client in CLIENTS.items() if hasattr(client, "fork")]


@pytest.mark.parametrize("second", CLIENTS)
def test_resume_starts_the_editor_and_its_agent_gets_the_users_order(lab, second):
    first = "codex" if second == "claude" else "claude"
    lab.setup(first, second)
    lab.run(first, ORDER, [Shell("echo parse_batch"), Say("The parser is the slow part.")])

    lab.model.load(CLIENTS[second], [Tool("context_resume"), Say("Shall I go on?")])
    with Terminal(lab, second, FORESTAY, "resume", "--in", second) as terminal:
        terminal.grant_trust()
        terminal.wait_until(lambda: terminal.shows("Shall I go on?"))
    run = Run(lab.model.requests, "")

    assert "This session continues" in run.turns[0].text
    assert ORDER in run.turns[0].text
    assert ORDER in run.result(0)
    assert "parse_batch" in run.result(0)
    latest = json.loads(lab.forestay("brief", "--json"))["text"]
    assert f"that of {second} session" in latest
    assert f"## Request in hand\n- {ORDER}" in latest


@pytest.mark.parametrize("client", FORKING)
def test_a_fork_keeps_the_orders_and_takes_over_the_claims(lab, client):
    lab.setup(client)
    milestone = lab.call("initialize_master_plan", **KNOTS)["milestones"][0]["id"]
    claim = Tool("update_progress", {"milestoneId": milestone, "status": "in_progress"})
    lab.run(client, ORDER, [claim, Shell("echo parse_batch"), Say("The parser is slow.")])

    def is_copied():
        transcripts = lab.home.glob(".claude/projects/*/*.jsonl")
        return sum(b"parse_batch" in each.read_bytes() for each in transcripts) == 2

    # Claude Code writes a fork's transcript just after the prompt. Only a script answers sooner.
    look = Tool("get_current_focus", before=lambda: client != "claude" or wait_until(is_copied))
    run = lab.run(client, "Try a second way", [look, Say("Tried.")], fork=True)

    focus = run.reply(0)
    fork, _original = json.loads(lab.forestay("sessions", "--json"))["sessions"]
    assert focus["context"]["sessionId"] == fork["session_id"]
    assert ORDER in focus["context"]["text"]
    assert focus["activeMilestones"][0]["claim"]["session"] == fork["session_id"]


def test_a_fork_from_before_the_install_is_linked_by_import(lab):
    lab.run("opencode", ORDER, [Shell("echo parse_batch"), Say("The parser is slow.")])
    lab.run("opencode", "Try a second way", [Say("Tried.")], fork=True)
    lab.setup("opencode")

    assert json.loads(lab.forestay("import", "--json"))["messages"] == 6

    handover = lab.forestay("resume").partition("## The conversation")[2]
    assert handover.index(ORDER) < handover.index("Try a second way")
