import asyncio
import json
import shlex
import socket
import sys
import threading

import pytest

from tests.features.alignment import fake_model
from tests.features.plan.samples import TIDES, add_rule, decide, make_plan, plan_in
from tests.harness.daemons import FORESTAY, free_port
from tests.harness.waiting import eventually, wait_until

CONFLICT = '{"reason": "It needs a {browser}.", "broken": [1], "verdict": "conflict"}'
CONTEXT = {
    "projectName": "Tides",
    "projectType": "cli-tool",
    "description": "Tide tables",
    "mainGoal": "Print tides",
    "keyFeatures": ["Weekly table", "Moon phases"],
}


@pytest.fixture
async def model(app, repo):
    await make_plan(app, repo)
    with fake_model.FakeModel() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        app.configure(llm_url=server.url, llm_model="tiny")
        yield server
        server.may_answer.set()
        server.shutdown()


def check(app, repo, task="Draw the curve in a canvas"):
    return app.call("check_alignment", repo, currentTask=task)


def completion(finish_reason, **message):
    return json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}]}).encode()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def server_command(port, starts):
    return shlex.join([sys.executable, fake_model.__file__, str(port), str(starts)])


async def test_the_verdict_is_found_among_reasoning_fences_and_prose(app, repo, model):
    for reply in [
        CONFLICT,
        completion("stop", content="", reasoning_content=CONFLICT),
        completion("stop", content=CONFLICT, reasoning_content='{"verdict": "aligned"}'),
        f"Here you go:\n```json\n{CONFLICT}\n```\nAny {{more}}?",
        f'<think>Perhaps {{"verdict": "aligned"}}.</think>{CONFLICT}',
        f'Perhaps {{"verdict": "aligned"}}.</think>\n{CONFLICT}',
        '{"verdict": "Conflict", "broken": "#1", "reason": "It needs a {browser}."}',
    ]:
        model.replies = [reply]
        result = await check(app, repo)
        assert (result["method"], result["verdict"], result["isAligned"]) == (
            "llm",
            "conflict",
            False,
        )
        assert result["evidence"] == ["It needs a {browser}."]
        assert result["relevantConstraints"][0]["description"] == "No web UI in v1"


async def test_the_model_judges_scope_and_decisions_too(app, repo, model):
    model.replies = [CONFLICT]
    scope = await app.call("validate_scope", repo, featureDescription="A canvas", justification="")
    assert (scope["method"], scope["inScope"]) == ("llm", False)
    assert "No web UI in v1" in json.dumps(
        (await decide(app, repo, "Output?", "Canvas"))["conflicts"]
    )


async def test_the_heuristic_answers_for_a_model_that_fails_and_says_why(app, repo, model):
    for reply, cause in [
        ("It looks fine to me.", "did not answer with the JSON"),
        ('<think>{"verdict": "aligned"}', "did not answer with the JSON"),
        ('{"verdict": "maybe"}', "did not answer with the JSON"),
        ('{"a":' * 5000, "did not answer with the JSON"),
        ('{"verdict": "unsure"}', "could not tell"),
        (b"<html>", "chat completion"),
        (b" " * 2**21, "more than 1 MiB"),
        (500, "HTTP 500"),
        (503, "still loading"),
        ((400, b'{"error": {"type": "exceed_context_size_error"}}'), "raise its context size"),
        (
            completion("length", content="", reasoning='Say {"verdict": "aligned"}?'),
            "out of tokens",
        ),
        (completion("length", content='{"reason": "It'), "out of tokens"),
        (401, "llm_api_key"),
    ]:
        model.replies = [reply]
        result = await check(app, repo, "Build a web UI")
        assert (result["method"], result["verdict"]) == ("heuristic", "conflict")
        assert cause in result["evidence"][-1]
    for url, cause in [
        (f"http://127.0.0.1:{free_port()}/v1", "could not be reached"),
        ("http://127.0.0.1:99999/v1", "check llm_url"),
    ]:
        app.configure(llm_url=url)
        assert cause in (await check(app, repo))["evidence"][-1]


async def test_a_slow_model_holds_up_nobody_else_and_is_given_up_on(app, repo, model):
    model.may_answer.clear()
    waiting = asyncio.create_task(check(app, repo))
    await eventually(lambda: model.requests)
    await app.call("append_scratchpad", repo, tag="note", content="Written meanwhile")
    app.configure(llm_timeout=0.2)
    hurried = await check(app, repo)
    assert hurried["method"] == "heuristic"
    assert "llm_timeout" in hurried["evidence"][-1]
    assert not waiting.done()
    model.may_answer.set()
    assert (await waiting)["method"] == "llm"


async def test_a_request_has_the_key_but_no_secret_and_takes_no_proxy(
    app, repo, model, monkeypatch
):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    app.configure(llm_api_key="letmein")
    secret = "ghp" + "_" + "a1B2" * 9
    assert (await check(app, repo, f"Push with {secret}"))["method"] == "llm"
    (sent,) = model.requests
    assert (sent["path"], sent["key"], sent["model"]) == (
        "/v1/chat/completions",
        "Bearer letmein",
        "tiny",
    )
    assert "1. No web UI in v1" in sent["messages"][1]["content"]
    assert secret not in json.dumps(sent)


async def test_a_server_that_refuses_a_schema_is_asked_without_one(app, repo, model):
    model.replies.insert(0, 400)
    assert (await check(app, repo))["method"] == "llm"
    assert ["response_format" in each for each in model.requests] == [True, False]


async def test_a_model_is_asked_not_to_think_unless_its_server_refuses_that(app, repo, model):
    model.replies.insert(0, (400, b'{"error": "Unsupported parameter: reasoning_effort"}'))
    assert (await check(app, repo))["method"] == "llm"
    sent = [(each.get("reasoning_effort"), "response_format" in each) for each in model.requests]
    assert sent == [("none", True), (None, True)]


async def test_one_late_request_stays_open_so_that_the_model_goes_on_loading(app, repo, model):
    model.may_answer.clear()
    app.configure(llm_timeout=2)
    for _ in range(2):
        assert (await check(app, repo))["method"] == "heuristic"
    await app.call("read_rules", repo)
    model.may_answer.set()
    await eventually(lambda: len(model.hung_up) == 2)
    assert sorted(model.hung_up) == [False, True]


@pytest.mark.parametrize("word", ["lengthy ", "冗長な"])
async def test_the_whole_prompt_fits_a_small_context(app, repo, model, word):
    for number in range(28):
        await add_rule(app, repo, f"Rule {number} {word * 200}", rationale=word * 50)
    await check(app, repo, f"Draw {word * 2000}")
    system, user = (message["content"] for message in model.requests[0]["messages"])
    assert len((system + user).encode()) < 11_000
    assert "30. Rule 27" in user and "Proposed task: Draw" in user


async def test_a_conflict_that_the_model_overlooks_is_still_shown(app, repo, model):
    result = await check(app, repo, "Build a web UI")
    assert result["verdict"] == "aligned"
    assert "The heuristic disagrees" in result["evidence"][1]


async def test_a_draft_keeps_every_feature_and_invents_no_constraint(app, repo, model):
    phase = {"name": "First", "milestones": [{"description": "Print the weekly table \ud83c"}]}
    draft = {"vision": "Tides at a glance", "phases": [phase], "constraints": ["No moon"]}
    model.replies = [json.dumps(draft)]
    await app.call("init_master_plan", repo, context=CONTEXT)
    plan = await plan_in(app, repo)
    assert plan.vision == "Tides at a glance"
    assert [each.description for each in plan.milestones] == [
        "Print the weekly table \ufffd",
        "Moon phases",
    ]
    assert (await app.call("get_current_focus", repo))["constraints"] == []

    model.replies = [json.dumps(draft | {"vision": "..."})]
    result = await app.call("init_master_plan", repo, context=CONTEXT)
    assert result["success"]
    assert "Fell back to the heuristic" in result["message"]


async def test_llm_command_starts_once_on_first_need_and_stops_when_idle(app, repo, tmp_path):
    port, starts = free_port(), tmp_path / "starts"
    app.configure(llm_url=f"http://127.0.0.1:{port}/v1", llm_command=server_command(port, starts))
    await make_plan(app, repo)
    assert not starts.exists()
    results = await asyncio.gather(*(check(app, repo) for _ in range(3)))
    assert {result["method"] for result in results} == {"llm"}
    assert len(starts.read_text().split()) == 1

    app.clock.advance(app.runtime.settings.llm_idle)
    await eventually(lambda: not listens(port))
    assert (await check(app, repo))["method"] == "llm"
    await app.stop()
    await eventually(lambda: not listens(port))
    assert len(starts.read_text().split()) == 2


async def test_a_failing_llm_command_is_not_run_again_at_once(app, repo, tmp_path):
    command = f"echo >> {tmp_path}/starts; exit 3"
    app.configure(llm_url=f"http://127.0.0.1:{free_port()}/v1", llm_command=command)
    await make_plan(app, repo)
    for _ in range(2):
        assert "exited with status 3" in (await check(app, repo))["evidence"][-1]
    assert (tmp_path / "starts").read_text() == "\n"


async def test_hooks_that_llm_command_fires_capture_nothing(app, repo, tmp_path):
    def fire(prompt):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": prompt, "cwd": str(repo)}
        payload = json.dumps(event | {"prompt": prompt})
        return f"echo {shlex.quote(payload)} | {shlex.join([*FORESTAY, 'hook', 'claude'])}"

    port, starts = free_port(), tmp_path / "starts"
    # The second hook undoes our variable, and so shows that a hook here would be heard.
    command = f"{fire('albatross')}; (unset FORESTAY_OFF; {fire('barnacle')}); "
    url = f"http://127.0.0.1:{port}/v1"
    app.configure(llm_url=url, llm_command=command + server_command(port, starts), llm_timeout=60)
    await make_plan(app, repo)
    assert (await check(app, repo))["method"] == "llm"

    async def found(word):
        return (await app.call("context_search", repo, query=word))["hits"]

    await eventually(lambda: found("barnacle"))
    assert await found("albatross") == []
    assert len(starts.read_text().split()) == 1


def test_the_model_server_ends_with_a_daemon_that_is_killed(
    stopped_daemon, repo, tmp_path, monkeypatch
):
    port = free_port()
    monkeypatch.setenv("FORESTAY_LLM_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("FORESTAY_LLM_COMMAND", server_command(port, tmp_path / "starts"))
    daemon = stopped_daemon.start()
    daemon.call("initialize_master_plan", repo, **TIDES)
    assert daemon.call("check_alignment", repo, currentTask="Print")["method"] == "llm"
    daemon.kill()
    wait_until(lambda: not listens(port))
