"""What the daemon tells a plugin about its window. tests/clients runs the plugin itself."""

import re

import pytest


@pytest.fixture
async def window(app, editor, repo):
    opencode = editor("opencode", repo)
    for n in range(16):
        await opencode.ran(f"make part{n}", f"built_{n} " + "line " * 800, call_id=f"c{n}")

    async def ask(count=16, **more):
        results = [[f"c{n}", 1000] for n in range(count)]
        name = {"client": "opencode", "session_id": opencode.session}
        return await app.call("live_window", **name, results=results, tokens=1000 * count, **more)

    ask.session = opencode.session
    return ask


async def test_results_leave_in_a_batch_and_their_notes_stay_the_same(app, window):
    assert (await window(13))["notes"] == {}
    notes = (await window(15))["notes"]
    assert list(notes) == ["c0", "c1", "c2", "c3", "c4"]
    assert "make part0" in notes["c0"] and "built_0" in notes["c0"]
    await app.restart()
    assert (await window(16))["notes"] == notes


async def test_a_restored_or_pinned_result_is_back_for_good(app, repo, window):
    notes = (await window())["notes"]
    await app.call("context_restore", repo, cut_id=re.search(r"cut_id=(\S+)", notes["c0"])[1])
    cuts = (await app.call("list_cuts", repo, rule="live_window"))["cuts"]
    await app.call("context_mark", repo, message_id=cuts[0]["message_id"], status="keep")
    assert list((await window(asked=True))["notes"]) == ["c1", "c2", "c3", "c4"]


async def test_a_fork_keeps_the_notes_on_the_results_that_it_copied(app, editor, repo, clock):
    original, earlier_fork, fork = (editor("opencode", repo) for _ in range(3))
    copied = {"text": "Build part 1", "time": clock.now() * 1000}
    for n in range(16):
        await original.prompt(f"Build part {n}")
        await original.ran(f"make part{n}", f"built_{n} " + "line " * 800, call_id=f"c{n}")

    async def notes(session, count):
        size = {"results": [[f"c{n}", 1000] for n in range(count)], "tokens": 1000 * count}
        reply = await app.call("live_window", client="opencode", session_id=session, **size)
        return reply["notes"]

    await earlier_fork.start(copied_prompt=copied)
    clock.advance(1)
    cut = await notes(original.session, 16)
    await fork.start(copied_prompt=copied)
    assert len(cut) > 2
    assert await notes(fork.session, 2) == {"c0": cut["c0"], "c1": cut["c1"]}
    # A later batch of the original would take a fork's latest results, and spoil its cache.
    assert await notes(earlier_fork.session, 2) == {}


async def test_a_repeated_report_of_savings_counts_once(app, repo, window):
    for run, saved in (("a", 100), ("a", 300), ("a", 300), ("b", 50)):
        await window(run=run, saved=saved)
    assert "350 tokens" in (await app.cli("status", cwd=repo)).stdout


async def test_forget_reaches_the_notes_and_the_added_texts(app, repo, window):
    await window(texts={"": "a brief"})
    assert (await window(recall=True))["texts"] == {"": "a brief"}
    call = (await app.call("context_get", repo, session_id=window.session))["messages"][0]
    await app.call("forget", repo, id=call["message_id"])
    assert "part0" not in str(await window(recall=True))
    assert (await window(recall=True))["texts"] == {}


async def test_the_setting_turns_it_off(app, window):
    app.configure(live_prune=False)
    assert (await window())["notes"] == {}
