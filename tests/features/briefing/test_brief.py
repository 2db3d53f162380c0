import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestay.base.text import compact_json
from forestay.features.briefing import cache, store
from forestay.features.briefing.compose import compose
from forestay.features.briefing.layout import Entry, Page, Section
from forestay.features.context.model import NewMessage
from forestay.features.notes import handoffs
from tests.features.plan.samples import (
    TIDES,
    add_rule,
    constraint,
    decide,
    make_plan,
    phase,
    read,
    refusal,
    write,
)
from tests.harness.git import git

BUDGET = 8_000


async def text_of(app, folder, **arguments):
    return (await app.call("get_brief", folder, **arguments))["text"]


async def test_the_focus_gives_everything_in_one_reply(app, repo):
    first, second, *_ = await make_plan(app, repo)
    await add_rule(app, repo, "Heights are in metres")
    await decide(app, repo, "Which units?", "Metres")
    await app.call(
        "update_progress", repo, milestoneId=first, status="in_progress", blockers=["No data"]
    )
    await app.call(
        "create_handoff", repo, summary="Half way", brokenFeatures=["BOM"], nextSteps=["Go"]
    )
    await app.call("context_add", repo, content="Parse the Dover file", role="user")
    await app.call("context_add", repo, content="[!] The file is in Latin-1")

    focus = await app.call("get_current_focus", repo)
    assert (focus["vision"], focus["successCriteria"]) == (
        TIDES["vision"],
        TIDES["successCriteria"],
    )
    assert focus["currentPhase"]["name"] == "Engine"
    assert [milestone["id"] for milestone in focus["activeMilestones"]] == [first, second]
    assert (focus["priorityTasks"][0], focus["blockers"]) == (
        "Parse harmonic constants",
        ["No data"],
    )
    assert [each["description"] for each in focus["constraints"] + focus["rules"]] == [
        "No web UI in v1",
        "Never call a weather service",
        "Heights are in metres",
    ]
    assert (focus["decisions"][0]["decision"], focus["handoff"]["summary"]) == (
        "Metres",
        "Half way",
    )
    assert "Parse the Dover file" in focus["context"]["text"]
    assert "Latin-1" in focus["context"]["text"]
    assert not any(focus["omitted"].values())

    text = await text_of(app, repo)
    assert focus["context"]["text"] in text
    for words in (TIDES["vision"], first, "No data", "Heights are in metres", "Metres", "BOM"):
        assert words in text


async def test_with_no_plan_it_gives_the_rest_and_says_how_to_make_one(app, repo):
    assert (await read(app, repo, lambda scope: compose(scope, None))).empty
    await add_rule(app, repo, "Use tabs")
    focus = await app.call("get_current_focus", repo)
    assert (focus["currentPhase"], focus["rules"][0]["description"]) == (None, "Use tabs")
    assert "initialize_master_plan" in focus["nextSteps"][0]


async def test_the_command_prints_the_same_text(app, repo, agent, start):
    await agent.asked("Draw the chart \x1b[2J")
    await (await start("codex")).asked("Count the buoys")
    printed = await app.cli("brief", "--project", repo, "--session", agent.session.client_id)
    assert printed.stdout == await agent.brief() + "\n"
    assert "- Draw the chart \n" in printed.stdout
    latest = json.loads((await app.cli("brief", "--json", cwd=repo)).stdout)
    assert latest["text"] == await text_of(app, repo)
    assert (await refusal(text_of(app, repo, session_id="nobody"))).code == "not_found"


async def test_five_hundred_decisions_fit_after_the_rules_and_are_counted(app, repo):
    await make_plan(app, repo)
    await add_rule(app, repo, "Heights are in metres")
    for number in range(500):
        await decide(app, repo, f"Question {number}?", f"Answer {number}")
    text, focus = await text_of(app, repo), await app.call("get_current_focus", repo)
    assert len(text.encode()) < BUDGET
    assert text.index("No web UI") < text.index("in metres") < text.index("Answer 499")
    left_out = 500 - text.count("→")
    assert f"decisions {left_out} (review_decisions)" in text
    assert (focus["omitted"]["decisions"], len(focus["decisions"])) == (left_out, 500 - left_out)


async def test_a_superseded_decision_is_not_shown(app, repo):
    old = await decide(app, repo, "Which port?", "Port 22")
    await decide(app, repo, "Which port?", "Port 2222 now", supersedes=old["decisionId"])
    assert (await text_of(app, repo)).count("Which port?") == 1


async def test_too_many_rules_leave_a_foothold_for_the_request(app, repo, agent):
    rules = [f"Rule {number}: {'keep it plain ' * 8}".strip() for number in range(120)]
    for rule in rules:
        await add_rule(app, repo, rule)
    await decide(app, repo, "Which units?", "Metres")
    await agent.asked("Draw the chart")
    text = await agent.brief()
    shown = sum(f"- {rule}" in text for rule in rules)
    assert len(text.encode()) < BUDGET
    assert shown >= 50
    assert f"rules {120 - shown} (read_rules)" in text
    assert "Draw the chart" in text


async def test_long_rules_are_whole_before_anything_else_gets_room(app, repo, agent):
    rules = [f"Rule {number}: {'keep it plain, ' * 50}always" for number in range(8)]
    for rule in rules:
        await add_rule(app, repo, rule)
    await agent.record(*(NewMessage("prompt", f"{n} " + "ask " * 80, f"k{n}") for n in range(30)))
    text = await agent.brief()
    assert all(rule in text for rule in rules)


async def test_no_one_item_crowds_out_the_rest(app, repo, agent):
    huge = "🌊 swell " * 5_000
    plan = TIDES | {"vision": huge, "constraints": [constraint(huge), constraint("No video")]}
    await make_plan(app, repo, plan | {"phases": [phase(huge, huge, "Print a table")]})
    await add_rule(app, repo, huge, rationale=huge)
    await add_rule(app, repo, "Use tabs")
    await decide(app, repo, huge, huge)
    await app.call("create_handoff", repo, summary=huge, brokenFeatures=[huge], nextSteps=["Sail"])
    await agent.asked("Count the buoys")
    await agent.asked(f"Read this log:\n{huge}\nWhy does it flood?")
    text, focus = await agent.brief(), compact_json(await app.call("get_current_focus", repo))
    assert len(text.encode()) < BUDGET
    assert len(focus) <= 30_000
    for words in ("No video", "Use tabs", "Print a table", "Sail", "Why does it flood?", "buoys"):
        assert words in text
        assert words in focus


async def test_text_that_json_makes_six_times_as_long_fits_a_tool_result(app, repo, agent):
    raw = "a" + "\x1b" * 9_000
    await make_plan(app, repo, TIDES | {"successCriteria": ["Fast"] * 5_000})
    await agent.asked(raw)
    await agent.said(raw)
    await app.call("create_handoff", repo, summary=raw, brokenFeatures=[raw], nextSteps=[raw])
    focus = await app.call("get_current_focus", repo)
    assert len(compact_json(focus)) <= 30_000
    assert len(focus["successCriteria"]) + focus["omitted"]["successCriteria"] == 5_000


async def test_a_plan_of_thousands_of_milestones_fits_a_tool_result(app, repo):
    await make_plan(app, repo, TIDES | {"phases": [phase("All", *map(str, range(2_000)))]})
    focus = await app.call("get_current_focus", repo)
    assert len(compact_json(focus)) <= 30_000
    assert len(focus["activeMilestones"]) + focus["omitted"]["activeMilestones"] == 2_000


@pytest.mark.parametrize("tokens", [100, 500, 50_000])
async def test_the_size_follows_the_setting_and_an_injection_has_its_own_cap(
    app, repo, agent, tokens
):
    await make_plan(app, repo)
    await agent.record(
        *(NewMessage("prompt", f"Task {n}: " + "é" * 400, f"k{n}") for n in range(40))
    )
    app.configure(brief_tokens=tokens)
    text = await text_of(app, repo)
    assert "No web UI in v1" in text
    assert min(2 * tokens, 20_000) < len(text.encode()) < 4 * tokens
    assert len(await agent.brief()) <= 9_400


@given(st.lists(st.lists(st.text(), max_size=5), max_size=5), st.integers(399, 900), st.booleans())
def test_a_page_never_passes_its_budget(texts, budget, verbatim):
    sections = [
        Section(
            f"s{n}", "Héading", [Entry(t * 9, "a:", t, verbatim, rest="x") for t in some], "tool"
        )
        for n, some in enumerate(texts)
    ]
    page = Page("# Title", sections, budget)
    for each in (90, 2_000):
        for section in sections:
            page.fit(section, each, detail=True)
    assert len(page.render().encode()) <= budget


async def test_a_rule_keeps_its_lines_and_cannot_forge_a_section(app, repo):
    rule = "Before a commit:\n  1. run `make test`\n```\n## Decisions\n[!] STALE"
    await add_rule(app, repo, rule)
    assert f"````\n{rule}\n````".replace("[!]", "[!\\]") in await text_of(app, repo)


async def test_lead_lines_come_first_and_are_not_repeated(app, repo, agent):
    await add_rule(app, repo, "Heights are in metres")
    await add_rule(app, repo, "Heights are")
    text = await agent.brief(lead=["The summary dropped:\n- Rule: Heights are in metres"])
    assert text.index("The summary dropped") < text.index("## Rules\n- Heights are")
    assert text.count("Heights are in metres") == 1


async def test_an_alert_shows_in_every_rendering_until_it_is_cleared(app, repo):
    await text_of(app, repo)
    await app.runtime.database.write(lambda tx: store.set_alert(tx, "capture", "Capture is down."))
    assert "Capture is down." in await text_of(app, repo)
    assert (await app.call("get_current_focus", repo))["alerts"] == ["Capture is down."]
    await app.runtime.database.write(lambda tx: store.set_alert(tx, "capture", None))
    assert "Capture" not in await text_of(app, repo)


async def test_a_claim_shows_as_taken_until_it_expires(app, repo, agent, start):
    first, *_ = await make_plan(app, repo)
    other = await start("codex")
    await app.call(
        "update_progress", repo, caller=other.caller, milestoneId=first, status="in_progress"
    )
    assert f"In progress, yours ({first})" in await other.brief()
    mine = {"session_id": agent.session.public_id}
    assert f"Taken by codex (session {other.session.public_id})" in await text_of(app, repo, **mine)
    app.clock.advance(app.runtime.settings.claim_timeout + 1)
    assert "Taken by" not in await text_of(app, repo, **mine)


async def test_an_old_handoff_shows_its_date_and_the_commits_since(app, repo):
    await app.call("create_handoff", repo, summary="Half way", brokenFeatures=[], nextSteps=[])
    written = (await app.call("get_current_focus", repo))["handoff"]["timestamp"]
    for _ in range(30):
        git(repo, "commit", "-q", "--allow-empty", "-m", "More")
    heading = (await text_of(app, repo)).partition("## Handoff")[2].split("\n")[0]
    assert written[:10] in heading
    assert "30 commits since" in heading


async def test_an_automatic_handoff_is_labelled_and_hides_no_written_one(app, repo):
    await app.call("create_handoff", repo, summary="Half way", brokenFeatures=[], nextSteps=[])
    app.clock.advance(60)
    await write(app, repo, lambda scope: handoffs.leave(scope, "automatic", "Last request: sail"))
    text, focus = await text_of(app, repo), await app.call("get_current_focus", repo)
    assert text.index("Half way") < text.index("## Automatic handoff") < text.index("sail")
    assert (focus["handoff"]["kind"], focus["laterAutomaticHandoff"]["kind"]) == (
        "written",
        "automatic",
    )


async def test_the_same_state_gives_the_same_bytes_in_another_process(
    app, repo, agent, stopped_daemon
):
    await make_plan(app, repo)
    await agent.asked("Speed up the tide model")
    for n in range(30):
        code = "".join(f"height_{n}_{m} = swell_{m % 7}(depth_{n % 5})\n" for m in range(20))
        await agent.used("write", code, path=f"model/part{n}.py")
    before = await text_of(app, repo)
    assert "## Exact names" in before
    await app.stop()
    assert stopped_daemon.start().call("get_brief", repo)["text"] == before


async def test_a_brief_is_made_again_only_after_a_change(app, repo, monkeypatch):
    made = []
    monkeypatch.setattr(cache, "compose", lambda *a, **k: made.append(1) or compose(*a, **k))
    await add_rule(app, repo, "Use tabs")
    for _ in range(3):
        await app.call("get_current_focus", repo)
        app.clock.advance(600)
    assert len(made) == 1
    await add_rule(app, repo, "Use metres")
    assert len((await app.call("get_current_focus", repo))["rules"]) == 2


async def test_a_fresh_brief_reads_no_more_of_a_session_ten_times_as_long(app, repo, agent):
    def steps_taken(scope):
        steps = []
        scope.tx.set_progress_handler(lambda: steps.append(1), 100)
        compose(scope, None)
        scope.tx.set_progress_handler(None, 0)
        return len(steps)

    async def grow(numbers):
        kinds = ("prompt", "answer", "call", "result")
        await agent.record(*(NewMessage(kinds[n % 4], f"Step {n}", f"k{n}") for n in numbers))
        return await read(app, repo, steps_taken)

    assert await grow(range(1_600)) * 1.1 >= await grow(range(1_600, 16_000))


async def test_projects_are_listed_with_progress_and_activity(app, repo, make_repo):
    first, *_ = await make_plan(app, repo)
    await app.call("update_progress", repo, milestoneId=first, status="completed")
    await add_rule(app, bare := make_repo("bare"), "Use tabs")
    planned, unplanned = (await app.call("list_projects"))["projects"]
    assert (planned["root"], planned["name"], planned["progress"]) == (str(repo), "Tides", 25)
    assert (planned["current_milestone"], planned["stale"]) == ("Predict water heights", False)
    assert planned["last_activity"].endswith("Z")
    assert (await app.call("project_summary", repo))["summary"] == planned
    assert (await app.call("project_summary", make_repo("new")))["summary"] is None
    assert (unplanned["root"], unplanned["progress"]) == (str(bare), None)


async def test_a_long_list_of_projects_is_paged(app, tmp_path):
    folders = [tmp_path.resolve() / f"{'p' * 200}{number}" for number in range(80)]
    for folder in folders:
        folder.mkdir()
        await app.call("register_project", folder=str(folder))
    first = await app.call("list_projects")
    rest = await app.call("list_projects", cursor=first["next_cursor"])
    assert len(compact_json(first)) <= 30_000
    assert [each["root"] for each in first["projects"] + rest["projects"]] == list(
        map(str, folders)
    )
    assert rest["next_cursor"] is None


async def test_a_handoff_from_another_branch_names_both(app, repo):
    git(repo, "switch", "-q", "-c", "tides")
    git(repo, "commit", "-q", "--allow-empty", "-m", "More")
    await app.call("create_handoff", repo, summary="Half way", brokenFeatures=[], nextSteps=[])
    git(repo, "switch", "-q", "main")
    heading = (await text_of(app, repo)).partition("## Handoff")[2].split("\n")[0]
    assert "on tides" in heading
    assert "this checkout is on main" in heading
    assert "since" not in heading
