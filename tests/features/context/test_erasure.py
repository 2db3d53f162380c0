import json

import pytest

from forestay.base.errors import ForestayError
from forestay.features.context.model import NewMessage
from forestay.features.context.store import archive, erasure


async def stored(agent):
    """Everything that the project's rows hold, as text."""
    chunks = await agent.write(lambda scope: list(archive.dump(scope.tx, scope.project_id)))
    return json.dumps(chunks)


async def purge(agent, before):
    return await agent.write(lambda scope: erasure.purge_cuts(scope.tx, scope.project_id, before))


async def forget(agent, public_id):
    return await agent.write(lambda scope: erasure.forget(scope.tx, scope.project_id, public_id))


async def test_a_purge_erases_only_what_old_cuts_still_cover(calm, log):
    gone, back = await calm.add("[dead] walrus"), await calm.add("[dead] otter")
    read = await calm.tool("read", "a.sql", log("heron") + "DROP TABLE a;\n")
    await calm.tool("edit", "a.sql", "ok")
    cuts, then = await calm.pruned(), calm.app.clock.now()
    await calm.call("context_restore", cut_id=cuts[back]["cut_id"])
    calm.app.clock.advance(60)
    recent = await calm.add("[dead] badger")
    await calm.pruned()

    erased = await purge(calm, then + 1)
    assert (erased.cut_count, len(erased.deleted), len(erased.rewritten)) == (3, 1, 1)
    assert not await purge(calm, then + 1)
    left = await stored(calm)
    assert [w for w in ("walrus", "heron", "otter", "badger") if w in left] == ["otter", "badger"]
    assert (await calm.get())[read]["content"] == "[… purged]\nDROP TABLE a;\n"
    assert set(await calm.cuts(all=True)) == {recent}
    for message_id in (gone, read):
        with pytest.raises(ForestayError, match="its text was purged"):
            await calm.call("context_restore", cut_id=cuts[message_id]["cut_id"])
    await calm.assert_counters_are_true()


async def test_a_purge_reaches_extracted_summaries_but_not_written_ones(calm):
    await calm.add("The walrus is fed.")
    await calm.call("context_checkpoint", name="one")
    await calm.add("The otter is fed.")
    await calm.call("context_checkpoint", name="two", summary="Fed the otter.")
    await purge(calm, calm.app.clock.now() + 1)
    assert await calm.texts() == [
        "Checkpoint: one\nFolded 1 message.",
        "Checkpoint: two\nFed the otter.",
    ]


async def test_a_forgotten_message_leaves_no_quote_and_is_not_captured_again(calm):
    call = NewMessage(
        "call", "feed walrus", "k1", None, "Bash", "c", "shell", command="feed walrus"
    )
    marker = NewMessage("answer", "[checkpoint] heron", "k3")
    ids = await calm.record(
        call, NewMessage("result", "no", "k2", call_id="c", failed=True), marker
    )
    assert "Failed: feed walrus" in await stored(calm)
    assert await forget(calm, ids[0])
    assert await forget(calm, ids[2])
    assert not await forget(calm, ids[2])
    assert await calm.record(call, marker) == []
    left = await stored(calm)
    assert "walrus" not in left
    assert "heron" not in left
    await calm.assert_counters_are_true()


async def test_a_forgotten_call_leaves_its_results_reason(calm):
    await calm.tool("shell", "feed walrus", "no", failed=True)
    await calm.tool("shell", "feed  walrus", "yes")
    assert "feed walrus" in json.dumps(await calm.pruned())
    await forget(calm, next(iter(await calm.get())))
    assert "feed walrus" not in await stored(calm)


@pytest.mark.parametrize("odd", ["\0", "\\u0000", '"]', "\x1b\x7f", "\uffff語😀"], ids=ascii)
async def test_a_forgotten_checkpoints_name_leaves_the_reasons_whatever_it_holds(calm, odd):
    await calm.add("The first step is done.")
    made = await calm.call("context_checkpoint", name=f"walrus{odd}heron")
    (cut,) = (await calm.cuts()).values()
    await forget(calm, made["checkpoint_id"])
    assert "walrus" not in await stored(calm)
    assert cut["reason"].endswith("heron).")


@pytest.mark.parametrize(("by", "kept"), [("age", "said long ago"), ("size", "said today...")])
async def test_age_goes_by_when_it_was_stored_and_size_by_when_it_was_said(calm, by, kept):
    await calm.add("added by hand")
    await calm.record(NewMessage("answer", "[keep] a", "k1"))
    await calm.record(NewMessage("answer", "said today...", "k2"))
    calm.app.clock.advance(60)
    await calm.record(NewMessage("answer", "said long ago", "k3", ts=1000.0))

    def expire(scope):
        if by == "age":
            return erasure.expire_by_age(scope.tx, scope.now - 30)
        return erasure.expire_by_size(scope.tx, 16)

    assert len((await calm.write(expire)).deleted) == 1
    assert not await calm.write(expire)
    assert set(await calm.texts()) == {"added by hand", "[keep] a", kept}


async def test_an_archive_moves_a_session_whole_and_only_once(calm, agent_in, make_repo, log):
    await calm.record(*(NewMessage("answer", f"step {n}", f"k{n}") for n in range(250)))
    await calm.call("context_checkpoint", name="steps")
    await calm.add(log("a"), "tool")
    await calm.call("context_prune", budget_tokens=300)
    chunks, other = json.loads(await stored(calm)), agent_in(make_repo("other"))

    def load(scope):
        place = (scope.tx, scope.project_id, scope.checkout.id)
        return sum(archive.load(*place, chunk, scope.now)[1] for chunk in chunks)

    assert await other.write(load) == 252
    assert await other.write(load) == 0
    assert await stored(other) == await stored(calm)
    session_id = (await calm.session()).public_id
    assert await other.get(session_id=session_id) == await calm.get()

    chunks[0]["messages"][3]["kind"] = "song"
    with pytest.raises(ForestayError, match=r"damaged at messages\.messages\.3\.kind"):
        await other.write(load)
