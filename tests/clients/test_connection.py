"""Each real client, as `forestay setup` configured it."""

import shutil
from functools import partial

import pytest

from tests.clients.lab import Shell, Tool
from tests.clients.lab.clients import CLIENTS
from tests.clients.lab.terminal import Terminal
from tests.harness.waiting import wait_until

each_client = pytest.mark.parametrize("client", CLIENTS)

# The variable that moves a client's settings, and where the lab's own then have to go.
MOVES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude.json", "moved/.claude.json"),
    "codex": ("CODEX_HOME", ".codex", "moved"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini", "moved/.gemini"),
    "opencode": ("OPENCODE_CONFIG_DIR", ".config/opencode", "moved"),
    "copilot": ("COPILOT_HOME", ".copilot", "moved"),
    "qwen": ("QWEN_HOME", ".qwen", "moved"),
}


def decide(what, **options):
    arguments = {"question": "Which?", "decision": what, "rationale": "It fits.", "impact": "low"}
    return Tool("log_decision", arguments, **options)


def test_clients_share_one_project_and_carry_on_after_a_restart(lab):
    lab.setup()
    *_, previous = CLIENTS
    lab.run(previous, "Decide.", [decide(f"Chosen by {previous}")])

    for client in CLIENTS:
        steps = [
            Tool("review_decisions"),
            decide(f"Chosen by {client}", before=lab.restart_daemon),
        ]
        run = lab.run(client, "Catch up, then decide.", steps)

        assert f"Chosen by {previous}" in run.result(0), client
        assert [run.reply(step)["project"] for step in (0, 1)] == [str(lab.project)] * 2, client
        previous = client


@each_client
def test_a_client_starts_the_daemon_where_there_is_no_service(lab, client):
    lab.forestay("setup", "--no-service", client)

    run = lab.run(client, "Catch up.", [Tool("read_handoff")])

    assert run.reply(0)["project"] == str(lab.project)


@each_client
def test_an_open_client_carries_on_after_the_token_is_rotated(lab, client):
    lab.setup(client)
    rotate = partial(lab.forestay, "token", "--rotate")

    run = lab.run(client, "Catch up.", [Tool("read_handoff"), Tool("read_handoff", before=rotate)])

    assert run.reply(1)["project"] == str(lab.project)


@each_client
def test_an_agent_cannot_lift_a_rule_unasked(lab, client):
    """With nobody to ask, a client refuses whatever needs approval."""
    lab.setup(client)
    rule = {"description": "Never push to main", "rationale": "Reviews", "severity": "error"}
    amendment = {"action": "retire", "kind": "rule", "reason": "It is in the way"}

    def lift():
        [stored] = lab.call("read_rules")["rules"]
        amendment.update(id=stored["id"])

    run = lab.run(
        client, "Go.", [Tool("add_rule", rule), Tool("amend_plan", amendment, before=lift)]
    )

    assert run.reply(0)["project"] == str(lab.project)
    assert len(lab.call("read_rules")["rules"]) == 1
    lab.call("amend_plan", **amendment)  # so it was the client that refused, not Forestay
    assert not lab.call("read_rules")["rules"]


@each_client
def test_the_model_is_offered_the_skill(lab, client):
    lab.setup(client)

    run = lab.run(client, "Hello.")

    listed = "forestay/SKILL.md" if client == "codex" else "Keeps work on course with Forestay"
    assert listed in run.turns[0].text


@each_client
def test_a_client_works_on_after_uninstall(lab, client):
    lab.setup(client)
    lab.run(client, "Catch up.", [Tool("read_handoff")])

    lab.forestay("uninstall")
    run = lab.run(client, "Carry on.", [Shell("echo kestrel | rev")])

    assert "lertsek" in run.result(0)
    assert "forestay" not in run.turns[0].text.lower()


@each_client
def test_a_client_works_on_when_forestays_folder_is_deleted(lab, client):
    lab.forestay("setup", "--no-service", client)
    shutil.rmtree(lab.state.state)

    run = lab.run(client, "Carry on.", [Shell("echo kestrel | rev")])

    assert "lertsek" in run.result(0)


@each_client
def test_a_client_finds_its_settings_in_a_moved_folder(lab, client):
    variable, usual, moved = MOVES[client]
    (lab.home / moved).parent.mkdir(exist_ok=True)
    (lab.home / usual).rename(lab.home / moved)
    lab.environment[variable] = str(lab.home / "moved")
    lab.setup(client)

    run = lab.run(client, "Catch up.", [Tool("read_handoff")])

    assert run.reply(0)["project"] == str(lab.project)


def test_setup_sees_when_the_user_has_trusted_the_hooks_in_codex(lab):
    assert "trust Forestay's hooks" in lab.setup("codex")

    with Terminal(lab, "codex", "codex") as terminal:
        terminal.grant_trust()
        wait_until(lambda: "session_start" in (lab.home / ".codex/config.toml").read_text())

    assert lab.setup("codex").splitlines() == [
        "Codex, by URL: nothing to change",
        "The daemon is running at http://127.0.0.1:9889/mcp.",
        "",
        "To bring in your editors' earlier sessions, run `forestay import`.",
    ]
