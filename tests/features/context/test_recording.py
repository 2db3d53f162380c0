import json
import re

import pytest

from forestay.base.errors import ForestayError
from forestay.base.limits import MESSAGE_BYTES, RESULT_CHARS
from forestay.core.scope import Caller
from forestay.features.context import recording, sessions
from forestay.features.context.model import NewMessage
from forestay.features.context.store import cuts, messages
from forestay.features.context.store import sessions as session_store


async def test_the_days_session_id_follows_checkout_day_and_label(agent, agent_in, make_repo):
    async def session_id(who=agent, **label):
        return (await who.call("context_session_id", **label))["session_id"]

    first = await session_id()
    assert re.fullmatch(r"shop-\d{4}-\d\d-\d\d-[0-9a-f]{8}", first)
    assert (await agent.call("context_get", session_id=first))["messages"] == []
    assert (await agent.call("context_add", content="a"))["session_id"] == first
    assert await session_id() == first
    others = {await session_id(label="x"), await session_id(agent_in(make_repo("other/shop")))}
    agent.app.clock.advance(24 * 3600)
    assert len({first, await session_id(), *others}) == 4


async def test_a_known_caller_uses_its_own_session(agent):
    own = await agent.write(lambda scope: sessions.open_captured(scope, "claude", "abc"))
    await agent.call("context_add", content="mine", caller=Caller("claude", own.public_id))
    assert await agent.texts() == []
    assert len(await agent.get(session_id=own.public_id)) == 1
    assert len(await agent.get(session_id="abc")) == 1


async def test_a_subagent_is_a_session_of_its_own(agent):
    def open_both(scope):
        parent = sessions.open_captured(scope, "claude", "abc")
        return parent.id, sessions.open_captured(scope, "claude", "abc", parent=parent).id

    ids = await agent.write(open_both)
    assert ids[0] != ids[1]
    assert await agent.write(open_both) == ids


async def test_add_reports_the_score(calm):
    added = await calm.call("context_add", content="[?] é maybe")
    assert (added["status"], added["tokens"], added["pruned"]) == ("live", 3, 0)
    assert (await calm.get())[added["message_id"]]["unverified"] is True


async def test_a_source_key_is_stored_once_in_a_project(agent):
    def in_a_fork(scope):
        fork = sessions.open_captured(scope, "claude", "fork")
        return recording.record(scope, fork, [NewMessage("prompt", "hi", "k1")]).added

    assert len(await agent.record(*[NewMessage("prompt", "hi", "k1")] * 2)) == 1
    assert await agent.write(in_a_fork) == []


async def test_a_late_arrival_takes_its_place_by_event_time(agent):
    prompt, call = NewMessage("prompt", "1", "p", 100.0), NewMessage("call", "4", "c", 103.0)
    await agent.record(prompt, call)
    await agent.record(prompt, NewMessage("answer", "2", "a", 101.0))
    await agent.record(NewMessage("answer", "3", "b", 101.0), call)
    await agent.record(NewMessage("answer", "5", "d", 104.0), NewMessage("answer", "6", "e", 90.0))
    assert await agent.texts() == list("123456")


async def test_order_survives_a_clock_that_jumps_back(agent):
    await agent.add("first")
    agent.app.clock.advance(-60)
    await agent.add("second")
    assert await agent.texts() == ["first", "second"]


async def test_a_session_from_the_future_does_not_stay_the_latest(agent):
    agent.app.clock.advance(3600)
    await agent.call("context_add", content="a", session_id="ahead")
    agent.app.clock.advance(-3600)
    await agent.call("context_add", content="b", session_id="now")
    (latest,) = await agent.write(lambda s: session_store.latest(s.tx, s.checkout.id, 1))
    assert latest.public_id == "now"


async def test_a_secret_is_redacted_before_it_is_stored(agent, home):
    secret = "ghp" + "_" + "a1B2" * 9
    await agent.add(f"The token is {secret}, keep it safe")
    await agent.tool("shell", f"curl -u {secret}", "ok")
    assert (await agent.texts())[0].endswith(", keep it safe")
    for file in home.database.parent.glob(f"{home.database.name}*"):
        assert secret.encode() not in file.read_bytes()


async def test_a_message_over_the_limit_keeps_its_head_and_tail(agent):
    await agent.add("head " + "語 " * 400_000 + "tail")
    (text,) = await agent.texts()
    assert text.startswith("head ")
    assert text.endswith("tail")
    assert "bytes omitted" in text
    assert MESSAGE_BYTES - 500 < len(text.encode()) <= MESSAGE_BYTES


async def test_pages_fit_the_limit_and_join_up_exactly(agent):
    texts = ['"\x01\x00' * 15_000, *(f"note {n}" for n in range(400)), "a line\n" * 9000]
    ids = await agent.record(*(NewMessage("answer", text) for text in texts))
    assert await agent.texts() == texts
    assert (await agent.get(message_id=ids[-1]))[ids[-1]]["content"] == texts[-1]
    cursor = None
    while cursor := (page := await agent.call("context_get", cursor=cursor))["next_cursor"]:
        assert len(json.dumps(page, separators=(",", ":"))) <= RESULT_CHARS


async def test_a_cursor_reads_nothing_from_another_project(agent, agent_in, make_repo):
    page = await agent.call("context_get", message_id=await agent.add("word " * 9000))
    assert (await agent.call("context_get", cursor=page["next_cursor"]))["messages"]
    other = agent_in(make_repo("other"))
    await other.add("hello")
    assert (await other.call("context_get", cursor=page["next_cursor"]))["messages"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("context_add", {"content": ""}, "content"),
        ("context_add", {"content": "a", "role": "boss"}, "role"),
        ("context_mark", {"message_id": "msg-none", "status": "dead"}, "msg-none"),
        ("context_get", {"message_id": "msg-none"}, "msg-none"),
        ("context_get", {"cursor": "17"}, "cursor"),
        ("context_get", {"session_id": "nobody"}, "nobody"),
        ("context_prune", {"session_id": "nobody"}, "nobody"),
        ("context_prune", {"budget_tokens": -5}, "budget_tokens"),
        ("context_restore", {"cut_id": "cut-none"}, "forestay cuts"),
        ("context_checkpoint", {"name": " "}, "name"),
        ("list_cuts", {"rule": "whim"}, "bulky_old_result"),
    ],
)
async def test_bad_input_is_named(agent, tool, arguments, named):
    with pytest.raises(ForestayError, match=named):
        await agent.call(tool, **arguments)
    assert await agent.texts() == []


@pytest.mark.parametrize("count", [30, 500])
async def test_the_token_series_is_bounded_and_ends_at_the_present(agent, count):
    await agent.record(*(NewMessage("answer", f"step {n:03}", ts=1000.0 + n) for n in range(count)))
    await agent.call("context_checkpoint", name="all")
    session = await agent.session()
    series = await agent.write(lambda scope: messages.token_series(scope.tx, session.id, 10))
    assert 3 <= len(series) <= 13
    assert [point.event for point in series].count("checkpoint") == 1
    assert series[0][1:3] == (2, 0)
    assert series[-1][1:3] == (session.live_tokens, 2 * count)


async def sqlite_steps(agent, work):
    """SQLite's own count of the instructions that `work` makes it run."""

    def counted(scope):
        steps = []
        scope.tx.set_progress_handler(lambda: steps.append(1), 1)
        work(scope, sessions.find_or_start(scope, None))
        scope.tx.set_progress_handler(None, 1)
        return len(steps)

    return await agent.write(counted)


async def test_the_work_of_recording_does_not_grow_with_the_session(calm, log):
    def turns(numbers):
        for n in numbers:
            about = [("read", ("a.py",), ""), ("shell", (), "make")][n % 2]
            for kind in ("answer", "call", "result"):
                text, key = log(n % 7, 2), f"{kind}{n}"
                yield NewMessage(kind, text, key, None, "t", str(n), *about, failed=n % 4 == 1)

    async def steps_after(first, last):
        await calm.record(*turns(range(first, last)))
        more = turns(range(last, last + 4))
        return await sqlite_steps(
            calm, lambda scope, session: recording.record(scope, session, more)
        )

    small = await steps_after(0, 20)
    assert await steps_after(24, 700) <= 1.1 * small


async def test_no_bounded_read_grows_with_the_session(calm):
    filters = [
        {},
        {"kind": "prompt"},
        {"action": "todo"},
        {"status": "keep"},
        {"rule": "unverified"},
    ]

    def read(scope, found):
        tx, session = scope.tx, found.id
        for chosen in filters:
            messages.newest(tx, session, 5, clip=100, **chosen)
        messages.first_prompts(tx, session, 1, 100)
        messages.checkpoints(tx, session, 1)
        messages.find_by_call(tx, session, "none", "result")
        for chosen in [{}, {"session_id": session}, {"rule": "budget"}]:
            cuts.newest(tx, scope.project_id, 5, **chosen)

    async def grow(count):
        kinds = [("answer", "[dead]"), ("call", "ls"), ("result", "a.py")] * count
        await calm.record(*(NewMessage(*kind, call_id="c", action="shell") for kind in kinds))
        await calm.call("context_prune")

    await grow(10)
    small = await sqlite_steps(calm, read)
    await grow(300)
    assert await sqlite_steps(calm, read) <= 1.1 * small
