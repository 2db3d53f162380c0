import json

import pytest

from forestay.features.context.model import NewMessage

SCHEMA = "CREATE TABLE orders (\n  id integer,\n  total integer\n);\n"


async def test_a_session_prunes_itself_once_noise_passes_the_share(agent):
    await agent.add("x" * 240)
    at_the_share = await agent.call("context_add", content="[done] ".ljust(160, "y"))
    assert at_the_share["pruned"] == 0
    assert (await agent.session()).noise_percent == 40
    past_it = await agent.call("context_add", content="[dead]")
    assert past_it["pruned"] == 2
    assert await agent.texts() == ["x" * 240]
    assert {cut["rule"] for cut in (await agent.cuts()).values()} == {"resolved", "dead"}
    assert (await agent.call("context_add", content="next"))["pruned"] == 0
    await agent.assert_counters_are_true()


async def test_a_prune_with_nothing_to_cut_reports_zero(agent):
    await agent.add("all is well")
    pruned = await agent.call("context_prune")
    assert (pruned["cut_count"], pruned["tokens_before"], pruned["tokens_after"]) == (0, 3, 3)
    assert (await agent.call("context_add", content="still"))["pruned"] == 0


async def test_a_dry_run_shows_the_cuts_and_changes_nothing(calm, repo):
    await calm.record(*(NewMessage("answer", f"[dead] idea {n}") for n in range(300)))
    shown = await calm.call("context_prune", dry_run=True)
    assert await calm.cuts() == {}
    assert not (repo / "CONTEXT.md").exists()
    made = await calm.call("context_prune")
    for result in (shown, made):
        assert (result["cut_count"], len(result["cuts"]), result["tokens_after"]) == (300, 50, 0)


async def test_restore_puts_a_message_back_in_its_place_for_good(calm):
    texts = ["before", "[dead] naïve\r\n\tidea \x00 ", "after"]
    ids = [await calm.add(text) for text in texts]
    cut = (await calm.pruned())[ids[1]]
    assert (await calm.get(message_id=ids[1]))[ids[1]]["content"] == texts[1]
    for _ in range(2):
        assert (await calm.call("context_restore", cut_id=cut["cut_id"]))["message_id"] == ids[1]
    assert await calm.texts() == texts
    await calm.call("context_prune", budget_tokens=1)
    await calm.call("context_checkpoint", name="later")
    assert texts[1] in await calm.texts()
    assert (await calm.cuts(all=True))[ids[1]]["state"] == "restored"
    await calm.assert_counters_are_true()


async def test_a_mark_overrides_every_rule(calm):
    pin, dead, turn = (
        await calm.add("[keep] a"),
        await calm.add("[dead] b"),
        await calm.add("c", "user"),
    )
    for message_id, status in [(pin, "dead"), (dead, "live"), (turn, "candidate")]:
        await calm.call("context_mark", message_id=message_id, status=status)
    assert set(await calm.pruned()) == {pin, turn}
    await calm.call("context_mark", message_id=pin, status="keep")
    assert await calm.texts() == ["[keep] a", "[dead] b"]
    await calm.assert_counters_are_true()


async def test_repeated_output_keeps_its_last_copy(calm, log):
    first, second = await calm.add(log("a", 3), "tool"), await calm.add(log("a", 3), "tool")
    await calm.add(log("a", 3), "tool")
    for role, text in 2 * [("tool", "ok"), ("user", log("b", 3))]:
        await calm.add(text, role)
    cuts = await calm.pruned()
    assert {m: cut["rule"] for m, cut in cuts.items()} == dict.fromkeys(
        [first, second], "repeated_output"
    )


async def test_a_read_is_superseded_by_a_later_read_or_edit(calm):
    old = await calm.tool("read", "a.py", "one")
    await calm.tool("read", "a.py", "two")
    edited = await calm.tool("read", "b.py", "three")
    await calm.tool("edit", "b.py", "ok")
    cuts = await calm.pruned()
    assert {m: cut["reason"] for m, cut in cuts.items()} == {
        old: "The file was read again later (a.py).",
        edited: "The file was edited after this read (b.py).",
    }


async def test_another_range_or_a_failed_call_supersedes_no_read(calm):
    await calm.tool("read", "a.py", "lines 1 to 9", partial=True)
    await calm.tool("read", "a.py", "lines 10 to 19", partial=True)
    await calm.tool("edit", "a.py", "no match", failed=True)
    await calm.tool("read", "a.py", "denied", failed=True)
    assert await calm.pruned() == {}


async def test_a_failure_is_noise_only_once_the_same_command_passes(calm):
    fixed = await calm.tool("shell", "make  test", "1 failed", failed=True)
    await calm.tool("shell", "make lint", "2 errors", failed=True)
    await calm.tool("shell", "make lint", "who knows", failed=None)
    await calm.tool("shell", "make test", "passed")
    await calm.tool("shell", "make test", "3 failed", failed=True)
    assert {m: cut["rule"] for m, cut in (await calm.pruned()).items()} == {fixed: "fixed_failure"}


async def test_an_outcome_that_arrives_late_counts(calm):
    failure = await calm.tool("shell", "make", "error", failed=None)
    await calm.tool("shell", "make", "built")
    assert await calm.record(NewMessage("result", "error", "call-0>", failed=True)) == []
    assert set(await calm.pruned()) == {failure}


async def test_bulky_old_results_set_off_the_prune_but_no_file(agent, log, repo):
    results = [await agent.tool("shell", f"job {n}", log(n)) for n in range(17)]
    cuts = await agent.cuts()
    assert set(cuts) == set(results[:7])
    assert {cut["rule"] for cut in cuts.values()} == {"bulky_old_result"}
    assert not (repo / "CONTEXT.md").exists()


async def test_a_definition_in_output_protects_only_its_passage(calm, log):
    read = await calm.tool("read", "schema.sql", log("a") + SCHEMA + log("b"))
    await calm.tool("edit", "schema.sql", "ok")
    await calm.pruned()
    left = f"[…]\n{SCHEMA}[trimmed: context_get message_id={read}]"
    shown = (await calm.get())[read]
    assert (shown["content"], shown["about"]) == (left, "schema.sql")
    await calm.assert_counters_are_true()


async def test_a_checkpoint_folds_what_came_since_the_last(calm):
    await calm.add("Add a cart", "user")
    await calm.add("[keep] prices are in cents")
    said = await calm.add("The cart now merges duplicate lines.")
    await calm.tool("edit", str(calm.project / "cart.py"), "ok")
    await calm.tool("shell", "make test", "1 failed", failed=True)
    first = await calm.call("context_checkpoint", name="cart")
    assert first["cut_count"] == 5
    for fact in ("merges duplicate lines", "Changed cart.py", "Failed: make test"):
        assert fact in first["summary"]

    await calm.add("Tax is next.")
    second = await calm.call("context_checkpoint", name="tax", summary="Tax is done.")
    assert (second["cut_count"], second["summary"]) == (1, "Tax is done.")
    await calm.call("context_restore", cut_id=(await calm.cuts())[said]["cut_id"])
    assert await calm.texts() == [
        "Add a cart",
        "[keep] prices are in cents",
        "The cart now merges duplicate lines.",
        f"Checkpoint: cart\n{first['summary']}",
        "Checkpoint: tax\nTax is done.",
    ]
    await calm.assert_counters_are_true()


async def test_a_checkpoint_marker_folds_too(calm):
    await calm.add("Login works.")
    added = await calm.call("context_add", content="[Checkpoint] auth is in")
    assert (added["status"], added["pruned"]) == ("keep", 1)
    assert (await calm.texts())[-1].startswith("Checkpoint: auth is in\n")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("context_prune", {}),
        ("context_checkpoint", {"name": "a"}),
        ("context_add", {"content": "[dead] a long idea"}),
    ],
)
async def test_context_file_is_on_disk_when_a_cut_returns(agent, repo, tool, arguments):
    await agent.add("hi")
    assert not (repo / "CONTEXT.md").exists()
    assert (await agent.call(tool, **arguments))["context_file"] == str(repo / "CONTEXT.md")
    assert (repo / "CONTEXT.md").exists()


async def test_cuts_and_restore_commands(agent, repo):
    await agent.record(*(NewMessage("answer", f"[dead] idea {n}") for n in range(1001)))
    cuts = json.loads((await agent.app.cli("cuts", "--json", cwd=repo)).stdout)["cuts"]
    assert len({cut["cut_id"] for cut in cuts}) == 1001
    assert {"cut_id", "message_id", "rule", "reason", "ts"} <= set(cuts[0])
    restored = await agent.app.cli("restore", cuts[0]["cut_id"], "--project", repo)
    assert cuts[0]["message_id"] in restored.stdout
    assert await agent.texts() == ["[dead] idea 1000"]
    listed = (await agent.app.cli("cuts", "--all", "--limit", 1, cwd=repo)).stdout
    assert "[restored] The message is marked [dead]." in listed
    assert "raise --limit" in listed


async def test_a_restored_message_is_not_cut_again_after_a_pin_and_an_unpin(app, repo):
    added = await app.call("context_add", repo, content="A long aside. " * 200)
    await app.call("context_add", repo, content="Go on", role="user")
    await app.call("context_checkpoint", repo, name="one", summary="An aside")
    (cut,) = (await app.call("list_cuts", repo))["cuts"]

    await app.call("context_restore", repo, cut_id=cut["cut_id"])
    for status in ("keep", "live"):
        await app.call("context_mark", repo, message_id=added["message_id"], status=status)

    assert (await app.call("context_prune", repo, budget_tokens=20))["cut_count"] == 0
