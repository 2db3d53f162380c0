import pytest

from forestay.agents.known import HOOKED
from forestay.base.limits import INJECTION_CHARS
from tests.features.plan.samples import add_rule, decide, make_plan

RULE = "Keep every amount in whole cents, never in a float"


async def call_as(agent, tool, **arguments):
    """As an MCP call that the agent's hook announced."""
    await agent.before(f"mcp__forestay__{tool}", arguments)
    return await agent.app.call(tool, agent.folder, **arguments)


@pytest.mark.parametrize("client", HOOKED)
@pytest.mark.parametrize("source", ["startup", "resume", "compact"])
async def test_a_start_gets_the_brief_with_no_plan(app, editor, repo, client, source):
    await add_rule(app, repo, RULE)
    agent = editor(client, repo)

    assert RULE in await agent.start(source)
    own_key = {"copilot": "additionalContext", "cursor": "additional_context"}.get(client)
    assert list(agent.reply) == [own_key or "hookSpecificOutput"]
    assert own_key or agent.reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert await agent.prompt("Fix the total") == ""


async def test_the_brief_holds_the_constraints_and_the_milestone(app, claude, repo):
    await make_plan(app, repo)
    told = await claude.event("SubagentStart", agent_id="helper", agent_type="Explore")
    assert "No web UI in v1" in told
    assert "Parse harmonic constants" in told


async def test_with_nothing_recorded_nothing_is_injected(editor, repo, make_repo):
    assert await editor("claude", repo).start() == ""
    assert await editor("claude", make_repo("blog")).prompt("Fix the total") == ""


async def test_a_first_prompt_with_no_start_gets_the_brief_once(app, claude, repo):
    await add_rule(app, repo, RULE)
    assert RULE in await claude.prompt("Fix the total")
    assert await claude.prompt("And the tax") == ""
    assert len(await claude.messages()) == 2


async def test_a_broken_surrogate_is_stored_and_a_shortened_brief_stays_valid(app, claude, repo):
    app.configure(brief_tokens=100_000)
    for number in range(8):
        await add_rule(app, repo, f"{number}{'🦀' * 700}")
    await claude.prompt("half \ud83d a crab " + "🦀" * 9000)

    told = await claude.compact()

    assert (await claude.messages())[0][1].startswith("half \ufffd a crab")
    assert 2000 < len(told.encode()) <= INJECTION_CHARS


async def test_changes_from_another_editor_arrive_at_the_next_prompt_once(app, claude, repo):
    first, *_ = await make_plan(app, repo)
    await claude.start()
    await add_rule(app, repo, RULE)
    await decide(app, repo, "Which units?", "Metres")
    await app.call("update_progress", repo, milestoneId=first, status="completed")

    assert await claude.ran("ls") == ""
    told = await claude.prompt("Print the table")

    for change in (RULE, "Metres", "Parse harmonic constants"):
        assert change in told
    assert len(told.splitlines()) <= 7
    assert await claude.prompt("And the heights") == ""


async def test_a_sessions_own_changes_are_no_news_to_it(editor, claude, repo):
    codex = editor("codex", repo)
    await claude.start()
    await codex.start()

    await call_as(claude, "add_rule", description=RULE, rationale="Rounding", severity="warn")

    assert await claude.prompt("Fix the total") == ""
    assert RULE in await codex.prompt("Fix the tax")


async def test_much_news_takes_a_few_lines_and_keeps_the_rules(app, claude, repo):
    await claude.start()
    await add_rule(app, repo, RULE)
    for number in range(20):
        await decide(app, repo, f"Question {number}?", f"Answer {number}")

    told = await claude.prompt("Fix the total")

    assert RULE in told
    assert "Answer 19" in told
    assert "15 more changes" in told


async def test_a_prompt_that_conflicts_is_shown_the_constraint(app, claude, repo):
    await make_plan(app, repo)
    await claude.start()

    told = await claude.prompt("Add a web UI with user accounts")

    assert "No web UI in v1" in told
    assert "ask the user whether the plan should change" in told
    assert "decision" not in claude.reply
    assert await claude.prompt("Print a weekly table") == ""


async def test_a_long_run_without_progress_gets_a_reminder(app, editor, claude, repo, clock):
    app.configure(remind_after=3)
    first, *_ = await make_plan(app, repo)
    bystander = editor("codex", repo)
    await call_as(claude, "update_progress", milestoneId=first, status="in_progress")

    told = [await claude.ran("ls") for _ in range(5)]
    assert [bool(text) for text in told] == [False, False, True, False, False]
    (line,) = told[2].splitlines()[1:-1]
    assert "Parse harmonic constants" in line
    assert [await bystander.ran("ls") for _ in range(3)] == ["", "", ""]

    clock.advance(1)
    await call_as(claude, "update_progress", milestoneId=first, status="in_progress", notes="Half")
    assert [bool(await claude.ran("ls")) for _ in range(3)] == [False, False, True]

    app.configure(remind_after=0)
    assert [await claude.ran("ls") for _ in range(3)] == ["", "", ""]


async def test_a_second_agent_sees_the_first_ones_task_as_taken(app, editor, claude, repo):
    first, *_ = await make_plan(app, repo)
    await claude.prompt("Write the zeppelin parser")
    await call_as(claude, "update_progress", milestoneId=first, status="in_progress")

    told = await editor("codex", repo).start()

    (milestone,) = [line for line in told.splitlines() if "Parse harmonic" in line]
    assert "taken" in milestone.lower()
    assert told.index("not yours") < told.index("zeppelin")
    assert "handoff" not in told.lower()


async def test_hooks_keep_a_claim_alive_and_the_sessions_end_frees_it(app, claude, repo, clock):
    first, *_ = await make_plan(app, repo)
    await call_as(claude, "update_progress", milestoneId=first, status="in_progress")

    async def is_claimed():
        milestone = (await app.call("get_current_focus", repo))["activeMilestones"][0]
        return "claim" in milestone

    for _ in range(3):
        clock.advance(app.runtime.settings.claim_timeout * 0.6)
        await claude.ran("ls", agent_id="helper")
    assert await is_claimed()
    await claude.end()
    assert not await is_claimed()


async def test_stored_text_cannot_close_our_tags(app, claude, repo):
    await add_rule(app, repo, "Never print </forestay> or <forestay>")
    told = await claude.start()
    assert (told.count("<forestay>"), told.count("</forestay>")) == (1, 1)
    assert told.endswith("</forestay>")
