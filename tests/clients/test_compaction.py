"""With no help from the model, the rule and the request outlast each real client's compaction."""

import json

import pytest

from tests.clients.lab import Delegate, Own, Say, Shell, Tool, Write
from tests.clients.lab.clients import CLIENTS
from tests.harness.waiting import wait_until

RULE = "Keep every amount in whole cents, never in a float"
REQUEST = "Make the refund of a gift card round down"
DROPPED = "summary dropped these"

# Whether the client itself carries the request past a summary that says nothing.
KEEPS_THE_REQUEST = ("codex", "copilot")


def add_rule(lab):
    lab.call("add_rule", description=RULE, rationale="Rounding errors", severity="warn")


def compact(lab, client):
    """The run, and its first request that a hook can have reached since the compaction."""
    if client in ("copilot", "qwen"):
        # Copilot's summary is known a step later, and Qwen holds the brief back for one request.
        add_rule(lab)
        steps = [Shell("seq 2000"), Shell("seq 2001"), Shell("echo three", fill_window=True)]
        run = lab.run(
            client, REQUEST, [*steps, Shell("sleep 1"), Shell("sleep 1"), Say("Finished.")]
        )
        return run, run.turns[-1].text
    if client != "gemini":
        add_rule(lab)
        steps = [Shell("echo one"), Shell("echo two"), Shell("echo three", fill_window=True)]
        run = lab.run(client, REQUEST, [*steps, Say("Finished.")])
        return run, run.after_compaction.text
    # Gemini compresses only up to a later prompt, and keeps that one with the brief of its resume.
    # So the rule comes after that brief, and only what the next event adds is searched.
    lab.run(client, REQUEST, [Say(" ".join(map(str, range(15_000))))])
    steps = [Shell("echo one", fill_window=True, before=lambda: add_rule(lab)), Shell("echo two")]
    run = lab.run(client, "Go on", [*steps, Say("Finished.")], resume=True)
    assert run.after_compaction is run.turns[1]
    return run, run.turns[2].text


def stored(lab, query):
    return json.loads(lab.forestay("search", "--json", query))["hits"]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_rule_and_the_request_come_back(lab, client):
    lab.setup(client)

    run, told = compact(lab, client)

    lead = told[told.index(DROPPED) :]
    assert RULE in lead
    assert REQUEST in lead
    assert told.count(DROPPED) == 1
    (receipt,) = json.loads(lab.forestay("status", "--json"))["receipts"]
    first, *between, last = (item["text"].strip('"') for item in receipt["dropped"])
    assert (first, last) == (REQUEST, RULE)
    # Gemini's run also has "Go on", with the agent's message that it answers.
    assert between[1:] == ["Go on"] if client == "gemini" else between == []
    assert client == "gemini" or RULE in run.after_compaction.text
    if client in ("claude", "opencode", "qwen"):
        summarising = next(each for each in run.requests if each.purpose == "compaction")
        assert "Keep each of these in the summary" in summarising.text


@pytest.mark.parametrize("client", CLIENTS)
def test_without_the_hooks_the_rule_is_lost(lab, client):
    lab.start_daemon()

    _, told = compact(lab, client)

    assert RULE not in told
    assert (REQUEST in told) == (client in KEEPS_THE_REQUEST)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_turn_is_captured_once_and_handed_off(lab, client):
    lab.setup(client)
    add_rule(lab)
    (lab.subfolder / "check.sh").write_text("echo b42d; exit 3")
    steps = [Write(lab.subfolder / "refund.py", "CENTS = 100\n"), Shell("sh check.sh")]

    run = lab.run(client, REQUEST, [*steps, Say("The refund check still fails.")])

    assert RULE in run.turns[0].text
    wait_until(lambda: stored(lab, "check still fails"))
    if client == "qwen":  # A headless run sends no SessionEnd.
        lab.run(client, "Hello")
    focus = lab.call("get_current_focus")
    assert focus["handoff"]["kind"] == "automatic"
    for part in ("without a handoff", REQUEST, "src/refund.py", "sh check.sh"):
        assert part in focus["handoff"]["summary"]
    messages = lab.call("context_get", session_id=focus["handoff"]["session"])["messages"]
    for part, times in {REQUEST: 1, "b42d": 1, "check still fails": 1, RULE: 0}.items():
        assert sum(part in message["content"] for message in messages) == times, part


def test_a_tool_that_throws_in_opencode_is_captured(lab):
    lab.setup("opencode")

    run = lab.run("opencode", REQUEST, [Write(lab.subfolder, "Not a file"), Say("It failed.")])

    handoff = lab.call("get_current_focus")["handoff"]
    messages = lab.call("context_get", session_id=handoff["session"])["messages"]
    assert [each["content"] for each in messages if each["role"] == "tool"] == [run.result(0)]
    assert "Files changed" not in handoff["summary"]


@pytest.mark.parametrize("client", ["claude", "opencode", "copilot", "qwen"])
def test_a_subagent_gets_the_brief_and_a_session_of_its_own(lab, client):
    lab.setup(client)
    add_rule(lab)
    steps = [Delegate("List the files"), Shell("expr 4200 + 42"), Say("Listed."), Say("Done.")]

    run = lab.run(client, REQUEST, steps)

    assert RULE in run.turns[2 if client == "qwen" else 1].text
    assert "4242" not in str(
        lab.call("context_get", session_id=stored(lab, "gift card")[0]["session_id"])
    )
    assert len(stored(lab, "4242")) == 1


@pytest.mark.parametrize("client", CLIENTS)
def test_an_import_finds_the_clients_own_sessions(lab, client):
    lab.run(client, REQUEST, [Shell("expr 4200 + 42"), Say("Summed.")])
    lab.start_daemon()

    report = json.loads(lab.forestay("import", "--json"))

    assert (report["projects"], len(report["sessions"])) == ([str(lab.project)], 1)
    assert [len(stored(lab, words)) for words in ("gift card", "4242", "Summed")] == [1, 1, 1]


@pytest.mark.parametrize("client", CLIENTS)
def test_an_import_repeats_nothing_that_the_hooks_stored(lab, client):
    lab.setup(client)
    add_rule(lab)
    steps = [Write(lab.subfolder / "a.py", "CENTS = 100\n"), Shell("expr 4200 + 42")]
    lab.run(client, REQUEST, [*steps, Say("Summed.")])
    wait_until(lambda: stored(lab, "Summed"))

    assert json.loads(lab.forestay("import", "--json"))["messages"] == 0


def test_copilots_todo_table_reaches_the_handoff(lab):
    lab.setup("copilot")
    query = "INSERT INTO todos (id, title) VALUES ('round', 'Round the refund down')"
    listed = Own("sql", {"description": "Plan", "query": query})

    lab.run("copilot", REQUEST, [listed, Shell("sleep 1"), Say("Planned.")])

    assert lab.call("get_current_focus")["handoff"]["nextSteps"] == ["Round the refund down"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_resumed_session_gets_the_brief(lab, client):
    lab.setup(client)
    lab.run(client, REQUEST, [Say("Started.")])
    add_rule(lab)

    run = lab.run(client, "Go on", [Say("Finished.")], resume=True)

    assert RULE in run.turns[0].text
    assert len(stored(lab, "Started")) == 1


@pytest.mark.parametrize("client", CLIENTS)
def test_a_tool_call_is_joined_to_its_session(lab, client):
    lab.setup(client)
    handoff = {"summary": "Refunds are half done", "brokenFeatures": [], "nextSteps": []}

    lab.run(client, REQUEST, [Tool("create_handoff", handoff), Say("Noted.")])

    written = lab.call("get_current_focus")["handoff"]
    assert (written["kind"], written["client"]) == ("written", client)
    messages = lab.call("context_get", session_id=written["session"])["messages"]
    assert REQUEST in messages[0]["content"]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_editor_works_on_without_forestays_python(lab, client):
    lab.setup(client)
    launcher = lab.state.state / "forestay-hook"
    launcher.write_text(launcher.read_text().replace(" -I -S ", "-deleted -I -S "))

    run = lab.run(
        client, REQUEST, [Shell("expr 4200 + 42"), Shell("expr 4200 + 43", before=launcher.unlink)]
    )

    assert "4242" in run.result(0)
    assert "4243" in run.result(1)


@pytest.mark.parametrize("client", CLIENTS)
def test_forestay_off_reaches_the_hooks(lab, client):
    lab.setup(client)
    add_rule(lab)
    lab.environment["FORESTAY_OFF"] = "1"

    run = lab.run(client, REQUEST, [Say("Done.")])

    assert RULE not in run.turns[0].text
    assert stored(lab, "gift card") == []
