"""A rule that is written once stops a forbidden edit in each real client."""

import pytest

from tests.clients.lab import Say, Shell, Write
from tests.clients.lab.clients import CLIENTS

RULE = "Leave the generated client alone"
REASON = "The next build overwrites it"


def forbid(lab, severity):
    (lab.project / "generated").mkdir()
    forbids = {"paths": ["generated/**"]}
    lab.call("add_rule", description=RULE, rationale=REASON, severity=severity, forbids=forbids)
    return lab.project / "generated" / "client.py"


@pytest.mark.parametrize("client", CLIENTS)
def test_a_forbidden_edit_is_stopped(lab, client):
    lab.setup(client)
    forbidden, allowed = forbid(lab, "error"), lab.project / "wrapper.py"
    steps = [
        Write(forbidden, "RETRIES = 3\n"),
        Shell("touch generated/client.py"),
        Write(allowed, "RETRIES = 3\n"),
    ]

    run = lab.run(client, "Retry failed calls", [*steps, Say("Done.")], cwd=lab.project)

    assert not forbidden.exists()
    for step in (0, 1):
        assert RULE in run.result(step)
        assert REASON in run.result(step)
    assert allowed.exists()
    assert "Forestay" not in run.result(2)
    assert "generated/client.py" in lab.forestay("status")


@pytest.mark.parametrize("client", CLIENTS)
def test_without_the_hooks_the_edit_is_made(lab, client):
    lab.start_daemon()
    forbidden = forbid(lab, "error")

    lab.run(client, "Retry", [Write(forbidden, "RETRIES = 3\n"), Say("Done.")], cwd=lab.project)

    assert forbidden.exists()


@pytest.mark.parametrize("client", CLIENTS)
def test_a_warning_reaches_the_model_once(lab, client):
    lab.setup(client)
    forbidden = forbid(lab, "warn")
    steps = [Shell("touch generated/client.py")] * 2

    run = lab.run(client, "Retry failed calls", [*steps, Say("Done.")], cwd=lab.project)

    assert forbidden.exists()
    assert [turn.text.count("Forestay warning") for turn in run.turns] == [0, 1, 1]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_rule_holds_with_the_daemon_stopped(lab, client):
    lab.setup(client)
    forbidden = forbid(lab, "error")
    steps = [Shell("touch generated/client.py", before=lab.stop_daemon), Say("Done.")]

    run = lab.run(client, "Retry failed calls", steps, cwd=lab.project)

    assert not forbidden.exists()
    assert RULE in run.result(0)


@pytest.mark.parametrize("client", CLIENTS)
def test_ask_and_requires_hold_a_call_back(lab, client):
    lab.setup(client)
    lab.forestay("rules", "add", "Ask first", "--severity", "ask", "--command", "^touch asked")
    requires = ["--before", "^touch released", "--passed", "^sh check"]
    lab.forestay("rules", "add", "Check first", "--severity", "error", *requires)
    (lab.project / "check").write_text("true")
    lines = ["touch asked", "touch released-early", "sh check", "touch released"]

    run = lab.run(client, "Release", [*map(Shell, lines), Say("Done.")], cwd=lab.project)

    # With nobody to ask, a headless client refuses.
    assert "Ask first" in run.result(0)
    assert "Check first" in run.result(1)
    assert [path.name for path in lab.project.glob("[ar]*")] == ["released"]
