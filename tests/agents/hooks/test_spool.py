import json
from dataclasses import replace

import pytest
from hypothesis import given, settings

from forestay.agents.events import storable
from forestay.agents.hooks import payloads
from forestay.agents.hooks import spool as spooling
from forestay.agents.hooks.spool import Spool
from tests.agents.hooks.strategies import any_payload
from tests.harness.editors import Editor, Payloads
from tests.harness.waiting import eventually


@pytest.fixture
def spool(home):
    home.create()
    return Spool(home)


def hook_of(payload, delivery="1-1"):
    return payloads.parse("claude", payloads.decode(json.dumps(payload).encode()), delivery)


def texts(spool):
    return [spool.read(path)[0].events[-1].text for path in spool.waiting()]


@settings(max_examples=60)
@given(payload=any_payload)
def test_what_is_read_back_is_what_may_be_stored(spool, payload):
    if hook := hook_of(payload):
        spool.add(hook, 5.0)
        read, at = spool.read(spool.waiting()[-1])
        expected = [replace(event, time=5.0) for event in filter(None, map(storable, hook.events))]
        assert (read.session, list(read.events), at) == (hook.session, expected, 5.0)


def test_the_order_survives_a_clock_that_is_set_back(spool):
    claude = Payloads("claude", "/shop")
    spool.add(hook_of(claude.prompt("first"), "900-1"), 900)
    spool.add(hook_of(claude.prompt("second"), "100-1"), 100)
    assert texts(spool) == ["first", "second"]


@pytest.mark.parametrize(("bound", "value"), [("MAX_FILES", 3), ("MAX_BYTES", 35_000)])
def test_a_full_spool_gives_up_old_tool_calls_before_prompts(spool, monkeypatch, bound, value):
    monkeypatch.setattr(spooling, bound, value)
    claude, bulk = Payloads("claude", "/shop"), "." * 10_000
    spool.add(hook_of(claude.prompt(f"p{bulk}")), 1)
    for number in range(5):
        spool.add(hook_of(claude.ran("ls", f"{number}{bulk}")), 1)
    assert [text[0] for text in texts(spool)] == ["p", "3", "4"]


def test_its_files_are_private(spool):
    spool.add(hook_of(Payloads("claude", "/shop").prompt("Hello")), 1)
    (path,) = spool.waiting()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


async def test_a_damaged_file_does_not_hold_up_the_rest(app, spool, repo):
    await app.stop()
    claude = Payloads("claude", repo)
    for number, text in enumerate(["lost", "kept"]):
        spool.add(hook_of(claude.prompt(text), f"{number}-1"), app.clock.now())
    spool.waiting()[0].write_text('{"at": 1, "hook"')

    await app.start()
    await eventually(lambda: not spool.waiting())

    assert await Editor(app, "claude", repo, claude.session).messages() == [("user", "kept")]


def test_a_forks_copied_prompt_keeps_its_time_and_loses_its_secret(spool):
    copied = {"text": "Log in with password=hunter2-Tide-77", "time": 1_700_000_000_250}
    spool.add(hook_of(Payloads("opencode", "/shop").start(copied_prompt=copied)), 1_800_000_000)
    (event,) = spool.read(spool.waiting()[0])[0].events
    assert (event.copied, event.time, "hunter2" in event.text) == (True, 1_700_000_000.25, False)
