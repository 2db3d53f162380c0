"""What leads, what is left out, and what a hit says of itself."""

import pytest

from forestay.base.errors import ForestayError
from forestay.base.settings import DAY
from forestay.core.runtime import Call
from forestay.features.capture.rule_copies import RuleCopies
from forestay.features.context import recording, sessions
from forestay.features.context.model import NewMessage
from forestay.features.search import scoring
from tests.features.plan.samples import add_rule, decide, make_plan
from tests.harness.editors import Editor


async def record(app, repo, *messages):
    def write(scope):
        new = [NewMessage(*each) for each in messages]
        return recording.record(scope, sessions.find_or_start(scope, None), new).added

    return [each.public_id for each in await Call(app.runtime, "test", str(repo)).write(write)]


@pytest.fixture
def search(app, repo):
    async def search(query, **arguments):
        return (await app.call("context_search", repo, query=query, **arguments))["hits"]

    return search


async def test_the_conversation_leads_long_tool_text_and_nothing_comes_twice(app, repo, search):
    page = "Widgets with drag-and-drop, and a drop zone. Runs in Docker too.\n" + "Ad text. " * 300
    await record(app, repo, *[("answer", f"Step {number} is done.") for number in range(30)])
    said = await record(
        app,
        repo,
        ("prompt", "Use podman in place of docker, it needs no root."),
        ("answer", "Agreed. The docker files are gone."),
    )
    await record(app, repo, *[("result", page + f"Fetch {number // 2}") for number in range(8)])

    hits = await search("why did we drop docker")

    assert {hit["id"] for hit in hits[:2]} == set(said)
    assert [hit["speaker"] for hit in hits[2:]] == ["tool"]


@pytest.mark.parametrize("most_scored", [scoring.MOST_SCORED, 50])
async def test_an_old_good_match_beats_hundreds_of_newer_ones(
    app, repo, search, monkeypatch, most_scored
):
    monkeypatch.setattr(scoring, "MOST_SCORED", most_scored)
    (old,) = await record(app, repo, ("answer", "The ledger is append-only: never edit a ledger."))
    passing = "mentions the ledger once, " + "among other things " * 20
    await record(app, repo, *[("answer", f"Step {number} {passing}") for number in range(400)])

    found = await app.call("context_search", repo, query="ledger")

    assert (found["hits"][0]["id"], found["total"]) == (old, 401)


async def test_a_word_in_the_question_counts_for_the_answer_beside_it(app, repo, search):
    filler = [("answer", f"Step {number} is done.") for number in range(10)]
    wanted = await record(
        app, repo, ("prompt", "And invoices?"), ("answer", "A port of 81"), *filler
    )
    await record(app, repo, ("answer", "A port of 82"), *filler)

    assert (await search("port"))[0]["excerpt"] == "A port of 82"
    assert [hit["id"] for hit in await search("invoices port")][:2] == wanted[:2]


async def test_a_finding_leads_the_line_that_announces_a_call(app, repo, search):
    finding = "The backup was an empty file, since the disk had filled up overnight."
    await record(app, repo, ("answer", finding), ("answer", "Now the backup:"))

    assert (await search("backup"))[0]["excerpt"] == finding


async def test_a_word_in_most_messages_does_not_hide_a_rare_one(app, repo, monkeypatch):
    monkeypatch.setattr(scoring, "MOST_SCORED", 8)
    monkeypatch.setattr(scoring, "MOST_COUNTED", 20)
    (rare,) = await record(app, repo, ("result", "A heron"))
    await record(app, repo, *[("prompt", f"walrus {number}") for number in range(30)])

    found = await app.call("context_search", repo, query="walrus heron")

    assert (found["hits"][0]["id"], found["total"], found["more_than_total"]) == (rare, 20, True)
    assert "of over 20" in (await app.cli("search", "walrus", cwd=repo)).stdout


async def test_paging_reaches_every_match_once(app, repo):
    added = await record(app, repo, *[("answer", f"walrus {number}") for number in range(130)])
    seen, cursor = [], 0
    while cursor is not None:
        page = await app.call("context_search", repo, query="walrus", limit=50, cursor=cursor)
        seen += [hit["id"] for hit in page["hits"]]
        cursor = page["next_cursor"]
        assert page["total"] == 130
    assert sorted(seen) == sorted(added)

    printed = (await app.cli("search", "walrus", "--limit", 70, cwd=repo)).stdout
    assert printed.count("msg-") == 70
    assert "the best 70 of 130" in printed


async def test_the_plan_is_found_as_it_stands(app, repo, search):
    milestone = {"description": "Count the herons", "acceptanceCriteria": ["No egret is counted"]}
    phase = {"name": "Survey", "objective": "o", "deliverables": ["An atlas"]}
    plan = {
        "name": "Birds",
        "vision": "Know the marsh",
        "successCriteria": ["Every bittern is mapped"],
        "constraints": [{"type": "scope", "description": "No drones", "rationale": "Nests"}],
        "phases": [phase | {"milestones": [milestone]}],
    }
    (milestone_id,) = await make_plan(app, repo, plan)
    await add_rule(app, repo, "Wear waders")
    await app.call(
        "update_progress", repo, milestoneId=milestone_id, status="in_progress", blockers=["Fog"]
    )

    expected = dict.fromkeys(("marsh", "bittern", "atlas"), "plan")
    expected |= dict.fromkeys(("heron", "egret", "fog"), "milestone")
    expected |= {"nests": "constraint", "waders": "rule"}
    for word, kind in expected.items():
        assert [hit["kind"] for hit in await search(word)] == [kind], word

    await app.call("reset_session", repo, reason="Done", confirm=True)
    assert await search("marsh heron drones") == []


async def test_a_rule_names_its_source_and_is_found_once(app, repo, make_repo, search):
    await add_rule(app, make_repo("other"), "Count nothing")
    await add_rule(app, repo, "Wear waders in the marsh")
    (repo / ".forestay").mkdir()
    (repo / ".forestay/rules.toml").write_text('[[rules]]\ndescription = "Map the marsh"\n')
    app.home.rules_file.write_text('[[rules]]\ndescription = "Never drain a marsh"\n')

    await app.runtime.shared(RuleCopies).follow_files()

    hits = await search("marsh", all_projects=True)
    assert sorted((hit["source"], hit["excerpt"]) for hit in hits) == [
        ("project", "Wear waders in the marsh · Asked for"),
        ("repository", "Map the marsh"),
        ("user", "Never drain a marsh"),
    ]
    assert "repository rule" in (await app.cli("search", "map", cwd=repo)).stdout


async def test_filters_combine_and_a_hit_says_who_and_where(app, repo, search):
    claude, codex = Editor(app, "claude", repo), Editor(app, "codex", repo)
    await claude.prompt("Feed the walrus")
    await decide(app, repo, "Which walrus?", "The old one")
    app.clock.advance(3 * DAY)
    await claude.ran("ls", "walrus.txt", agent_id="helper", agent_type="Explore")
    await codex.prompt("Wash the walrus")
    await codex.stop("The walrus is clean")

    async def found(**filters):
        hits = await search("walrus", **filters)
        return {hit["excerpt"] for hit in hits if hit["kind"] != "handoff"}

    assert await found(**{"from": "user"}) == {"Feed the walrus", "Wash the walrus"}
    assert await found(**{"from": "user"}, since="2d") == {"Wash the walrus"}
    assert await found(**{"from": "tool"}, editor="codex") == set()
    assert await found(editor="Claude Code") == {"Feed the walrus", "walrus.txt"}
    assert await found(session_id=claude.session) == {"Feed the walrus", "walrus.txt"}
    assert (len(await found(since="1w")), len(await found(since="1d"))) == (5, 3)
    (hit,) = await search("clean")
    assert (hit["speaker"], hit["editor"]) == ("agent", "codex")
    assert hit["session_title"] == "Wash the walrus"
    printed = (await app.cli("search", "walrus", "--from", "agent", cwd=repo)).stdout
    assert "agent  codex" in printed
    assert "“Wash the walrus”" in printed


@pytest.mark.parametrize(
    ("given", "cause"), [({"since": "lately"}, "an age"), ({"editor": "clod"}, "Use: claude")]
)
async def test_a_bad_filter_is_refused(search, given, cause):
    with pytest.raises(ForestayError, match=cause):
        await search("walrus", **given)


async def test_another_project_is_searched_only_on_request(app, repo, make_repo, search):
    other = make_repo("other")
    await record(app, other, ("answer", "A walrus abroad"))
    await record(app, repo, ("answer", "A walrus at home"))
    assert [hit["excerpt"] for hit in await search("walrus")] == ["A walrus at home"]

    hits = await search("walrus", all_projects=True)

    assert {hit["project"]: hit["excerpt"] for hit in hits} == {
        str(repo): "A walrus at home",
        str(other): f"[from another project, {other}] A walrus abroad",
    }


async def test_what_was_undone_is_found_and_says_so(app, repo, search):
    agent = Editor(app, "codex", repo)
    await agent.prompt("Paint the walrus")
    await agent.prompt("Leave it grey", undone_turns=[agent.turn])

    (hit,) = await search("walrus")

    assert hit["undone"] is True
    assert "User (undone)" in (await app.cli("show", hit["id"], cwd=repo)).stdout
