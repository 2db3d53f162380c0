"""A fork continues its original from the place where it left it."""

import json

import pytest

from tests.features.briefing.test_conversation import ClaudeLog

ORDER = "Deploy with password=hunter2-Tide-77, and never touch the fixtures"


async def own_brief(app, repo, session):
    brief = (await app.call("get_brief", repo, session_id=session))["text"]
    return brief.partition("## Other sessions")[0]


async def test_a_transcript_that_copies_records_is_a_fork(app, repo, tmp_path):
    log = ClaudeLog(tmp_path / "s1.jsonl")
    log.add("user", "Never touch the fixtures")
    log.add("assistant", "Noted.")
    shared = [each | {"sessionId": "s2"} for each in log.records]
    log.add("user", "Only the original uses Fortran")
    own = shared[0] | {"uuid": "f1", "parentUuid": "u1", "message": {"content": "Now the fork"}}
    # A fork that is started with a prompt queues it before it copies the history.
    queue = {"type": "queue-operation", "sessionId": "s2", "timestamp": "2026-03-01T11:00:00Z"}
    queued = queue | {"operation": "enqueue", "content": "Now the fork"}
    records = [queued, queue | {"operation": "dequeue"}, *shared, own]
    (fork := tmp_path / "s2.jsonl").write_text("\n".join(map(json.dumps, records)) + "\n")
    for path in (log.path, fork):
        await app.call("import_files", paths=[str(path)], folder=str(repo))

    own_part = await own_brief(app, repo, "s2")
    assert "Never touch the fixtures" in own_part
    assert "Fortran" not in own_part
    assert own_part.count("Now the fork") == 1


@pytest.fixture
async def copied(editor, repo, clock):
    """What OpenCode's plugin says of the first of two turns, once a fork has copied it."""
    original, typed_at = editor("opencode", repo), clock.now() * 1000
    clock.advance(0.2)
    await original.prompt(ORDER)
    await original.stop("The fixtures stay.")
    clock.advance(5)
    await original.prompt("Only the original uses Fortran")
    clock.advance(600)
    return {"text": ORDER, "time": typed_at}


async def test_opencodes_fork_is_known_by_the_last_prompt_that_it_copied(app, editor, repo, copied):
    fork = editor("opencode", repo)
    first_brief = await fork.start(copied_prompt=copied)
    await fork.prompt("Now the fork")

    for brief in (first_brief, await own_brief(app, repo, fork.session)):
        own_part = brief.partition("## Other sessions")[0]
        assert "never touch the fixtures" in own_part
        assert "The fixtures stay." in own_part
        assert "Fortran" not in own_part
    assert len(await fork.messages()) == 1


@pytest.mark.parametrize("other", [{"text": "Deploy"}, {"time": 1_700_000_000_000}, {"time": "?"}])
async def test_other_words_or_another_time_link_nothing(app, editor, repo, copied, other):
    fork = editor("opencode", repo)
    await fork.start(copied_prompt=copied | other)
    await fork.prompt("Now the fork")
    assert "fixtures" not in await own_brief(app, repo, fork.session)


@pytest.mark.parametrize("ran_with_hooks", [True, False])
async def test_a_forks_export_adds_nothing_that_its_originals_hooks_stored(
    app, editor, repo, clock, tmp_path, ran_with_hooks
):
    original, fork = editor("opencode", repo, "ses_1"), editor("opencode", repo, "ses_2")
    exported = []

    async def turn(agent, prompt, call_id, *, hooks=True):
        run = {"status": "completed", "input": {"command": "make"}, "output": "Built"}
        call = {"type": "tool", "tool": "bash", "callID": call_id, "state": run}
        said = [{"type": "text", "text": text} for text in (prompt, "Done.")]
        time = {"created": clock.now() * 1000}
        clock.advance(0.2)
        if hooks:
            await agent.prompt(prompt)
            await agent.ran("make", "Built", call_id=call_id)
            await agent.stop("Done.")
        clock.advance(5)
        # A fork's copies have ids of their own.
        asked = {"id": agent.turn if agent is fork and hooks else f"copy-{call_id}", "role": "user"}
        later = {"role": "assistant", "time": {"created": time["created"] + 1}}
        exported.append({"info": asked | {"time": time}, "parts": said[:1]})
        exported.append({"info": later, "parts": [call, said[1]]})
        return {"text": prompt, "time": time["created"]}

    await turn(original, ORDER, "c1")
    copied = await turn(original, "Go on", "c2")
    await original.prompt("Only the original uses Fortran")
    clock.advance(600)
    about = {"id": "ses_2", "directory": str(repo), "time": {"created": clock.now() * 1000}}
    if ran_with_hooks:
        await fork.start(copied_prompt=copied)
    await turn(fork, "Go on", "c3", hooks=ran_with_hooks)
    (path := tmp_path / "fork.json").write_text(json.dumps({"info": about, "messages": exported}))

    for added in (0 if ran_with_hooks else 4, 0):
        report = await app.call("import_files", paths=[str(path)], folder=str(repo))
        assert report["messages"] == added
    assert len(await fork.messages()) == 4
    brief = await own_brief(app, repo, "ses_2")
    assert ("never touch the fixtures" in brief, "Fortran" in brief) == (True, False)
