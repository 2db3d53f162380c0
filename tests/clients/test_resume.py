"""A session that began in one real client is carried on in another."""

import json

import pytest

from tests.clients.lab import Say, Shell, Tool

ORDER = "Speed up the importer, and never touch the fixtures"


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_the_next_agent_gets_the_users_order(lab, first, second):
    lab.setup(first, second)
    lab.run(first, ORDER, [Shell("echo parse_batch"), Say("The parser is the slow part.")])

    # The editor gets the prompt that `resume --in` would start it with, but runs headless.
    recorder = lab.home / "bin" / second
    recorder.parent.mkdir()
    recorder.write_text(f'#!/bin/sh\nprintf %s "$1" > "{lab.home}/prompt"\n')
    recorder.chmod(0o755)
    path = lab.environment["PATH"]
    lab.environment["PATH"] = f"{recorder.parent}:{path}"
    lab.forestay("resume", "--in", second)
    lab.environment["PATH"] = path
    prompt = (lab.home / "prompt").read_text()
    run = lab.run(second, prompt, [Tool("context_resume"), Say("Shall I go on?")])

    assert "fixtures" not in prompt
    assert "This session continues" in run.turns[0].text
    assert ORDER in run.turns[0].text
    assert ORDER in run.result(0)
    assert "parse_batch" in run.result(0)
    latest = json.loads(lab.forestay("brief", "--json"))["text"]
    assert f"that of {second} session" in latest
    assert f"## Request in hand\n- {ORDER}" in latest
