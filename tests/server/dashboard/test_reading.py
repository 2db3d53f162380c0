"""Reading in the browser: sessions, search, cuts, guard hits, receipts and charts."""

import re

import pytest
from playwright.async_api import expect

from forestay.base.settings import DAY
from forestay.core.runtime import Call
from forestay.features.context.model import NewCut
from forestay.features.context.store import cuts, messages
from forestay.server.dashboard.rendering import local_time
from tests.features.plan.samples import add_rule
from tests.features.search.test_ranking import record
from tests.harness.editors import Editor
from tests.server.dashboard.browser import button, open_live


async def visit(app, page, path):
    await open_live(page, f"{app.url}/projects/1{path}")


async def follow(page, name, place=None):
    async with page.expect_navigation():
        await (place or page).get_by_role("link", name=name).first.click()
    await expect(page.locator("#connection")).to_have_text("Live")


async def search(page, words):
    await page.get_by_role("searchbox").fill(words)
    async with page.expect_navigation():
        await page.get_by_role("searchbox").press("Enter")


async def expect_opened_at(page, text):
    await expect(page.locator(".message[aria-current]")).to_contain_text(text)
    await expect(page.locator(".message[aria-current]")).to_be_in_viewport()


def steps(first, last):
    return [("answer", f"Step {number} of the survey.") for number in range(first, last)]


async def session_path(app, repo):
    listed = await app.call("list_sessions", repo)
    return f"/sessions/{listed['sessions'][0]['session_id']}"


@pytest.mark.parametrize("width", [1200, 380])
async def test_a_hit_opens_its_session_with_the_words_marked(app, page, repo, width):
    await page.set_viewport_size({"width": width, "height": 700})
    long = "Nothing on this line.\n" * 400 + "Two herons were migrating."
    await record(app, repo, *steps(0, 100), ("result", long), *steps(100, 200))

    for path in ("", "/context", await session_path(app, repo)):
        await visit(app, page, path)
        await search(page, "heron migrate")
        await expect(page.locator("#results h2")).to_have_text("1 result")
    await follow(page, "Open in its session")

    await expect(page.locator("[aria-current] mark")).to_have_text(["herons", "migrating"])
    await expect(page.locator("[aria-current] mark").first).to_be_in_viewport()
    await expect(page.locator("#messages")).to_contain_text(re.compile("Step 99 .*Step 100 ", re.S))
    assert await page.evaluate("document.documentElement.scrollWidth") <= width


async def test_a_session_reads_forwards_with_ways_to_both_ends(app, page, repo):
    output = "\n".join(f"line {number} of a long log" for number in range(1000))
    await record(app, repo, ("prompt", "Count them"), ("result", output), *steps(0, 200))
    await visit(app, page, await session_path(app, repo))
    rows = page.locator(".message")
    await expect(rows.first).to_contain_text("Count them")

    await rows.nth(1).locator("summary").click()
    await expect(rows.nth(1).locator(".output")).to_have_text(output)
    await record(app, repo, ("answer", "The end."))
    await expect(page.locator("#heading")).to_contain_text("203 messages")
    await expect(rows.nth(1).locator(".output")).to_be_visible()

    for name, row, text in [
        ("Later", rows.first, "Step 58 "),
        ("Latest", rows.last, "The end."),
        ("Earlier", rows.last, "Step 180 "),
        ("Start", rows.first, "Count them"),
        ("Conversation", rows.nth(1), "Step 0 "),
    ]:
        await follow(page, name)
        await expect(row).to_contain_text(text)


async def test_what_is_being_read_stays_while_messages_arrive(app, page, repo):
    ids = await record(app, repo, *steps(0, 150))
    await visit(app, page, await session_path(app, repo))
    await follow(page, "Latest")
    read = page.locator(f"#{ids[135]}")
    await read.evaluate("(row) => row.scrollIntoView()")
    before = await read.bounding_box()

    await record(app, repo, *steps(150, 156))

    await expect(page.locator(".message").last).to_contain_text("Step 155")
    assert await read.bounding_box() == before


async def test_a_search_is_counted_paged_and_filtered(app, page, repo):
    await record(app, repo, *steps(0, 516))
    agent = Editor(app, "claude", repo)
    await agent.prompt("Begin the survey")
    await agent.ran("ls", "survey.txt", agent_id="helper", agent_type="Explore")
    await visit(app, page, "/audit")
    await search(page, "survey")
    await expect(page.locator("#results h2")).to_have_text("518 results")
    await follow(page, "Next")
    await expect(page.locator("#results .pager")).to_contain_text("21 to 40 of 518")

    await visit(app, page, f"/audit?session={agent.session}")
    await search(page, "survey")
    await expect(page.locator("#results h2")).to_have_text("2 results")
    await page.locator("select[name=from]").select_option("tool")
    await button(page, "Filter").click()
    await expect(page.locator("#results .prose")).to_have_text(["survey.txt"])
    await search(page, "begin")
    await expect(page.locator("#results")).to_contain_text("fewer filters")


async def test_a_double_click_is_one_action_and_its_row_stays(app, page, repo):
    await record(app, repo, *steps(0, 80), *[("answer", f"[dead] Wrong turn {n}") for n in "ab"])
    await app.call("context_prune", repo)
    await visit(app, page, "/audit")
    row = page.locator("#cuts .row").first

    await button(row, "Restore").dblclick(delay=150)

    await expect(row.locator(".badge.good")).to_have_text("restored")
    assert len((await app.call("list_cuts", repo))["cuts"]) == 1
    await follow(page, "Open in its session", row)
    await expect_opened_at(page, "Wrong turn b")

    await button(page.locator(".message[aria-current]"), "Pin").dblclick(delay=150)
    await expect(page.locator(".message[aria-current]")).to_contain_text("pinned")
    await follow(page, "Pinned")
    await button(page, "Unpin").click()
    await expect(button(page, "Pin")).to_be_visible()
    assert (await app.call("context_prune", repo, budget_tokens=20))["cut_count"] > 0
    await follow(page, "In context")
    await expect_opened_at(page, "Wrong turn b")
    await expect(page.locator(".message[aria-current] .badge")).to_have_text("restored")


async def test_a_trim_shows_only_what_was_cut(app, page, repo):
    (trimmed,) = await record(
        app, repo, ("result", "kept head\ngone one\nkept middle\ngone two\nend")
    )

    def trim(scope):
        message = messages.find(scope.tx, scope.project_id, trimmed)
        cut = NewCut(message, "budget", "To fit.", ((10, 19), (31, 40)), 5)
        cuts.apply(scope.tx, scope.project_id, [cut], scope.now)

    await Call(app.runtime, "test", str(repo)).write(trim)
    await visit(app, page, "/audit")

    await expect(page.locator("#cuts .excerpt")).to_have_text("gone one\n[…]\ngone two")
    await expect(page.locator("#cuts .badge")).to_have_text("trimmed: budget")
    await follow(page, "Open in its session")
    await expect(page.locator("[aria-current] mark")).to_have_text(["gone one", "gone two"])


async def test_a_receipt_leads_to_its_place_and_to_the_injected_brief(app, page, repo):
    agent = Editor(app, "claude", repo)
    await agent.prompt("Ship the walrus by sea")
    told = await agent.compact("Nothing of note.")
    await add_rule(app, repo, "A rule that came later")
    await agent.start("resume")
    await visit(app, page, "/context")

    await follow(page, "Open in its Claude Code session")
    await expect_opened_at(page, "Nothing of note.")
    await follow(page, "Read the injected brief")
    assert f"<forestay>\n{await page.locator('pre.brief').text_content()}\n</forestay>" == told

    await button(page.locator(".message.prompt"), "Forget").click()
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page.locator("#receipts")).to_contain_text("withheld")
    await expect(page.locator("#receipts")).to_contain_text("dropped 1 of 1 item")
    assert "walrus" not in await page.locator("#page").inner_html()


async def test_a_guard_hit_leads_to_its_place_and_is_forgotten_by_itself(app, page, repo):
    await add_rule(app, repo, "Leave the schema", severity="error", forbids={"paths": ["db/*"]})
    agent = Editor(app, "claude", repo)
    await agent.prompt("Rename the column")
    await agent.will_run("echo x > db/1.sql")
    app.clock.advance(5)
    await agent.ran("wc -l db/1.sql", "3")
    await visit(app, page, "/audit")

    await follow(page, "Open in its Claude Code session")
    await expect_opened_at(page, re.compile("Rename the column.*denied here", re.S))
    await button(page.locator(".message.call"), "Forget").click()
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page.locator(".message.call")).to_have_count(0)

    await follow(page, "guard hits")
    await button(page.locator("#guards"), "Forget").click()
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page.locator("#guards .row")).to_have_count(0)


async def test_a_parents_filter_covers_its_subagents_cuts(app, page, repo):
    agent = Editor(app, "claude", repo)
    await agent.prompt("Look around")
    await agent.ran("ls", "survey.txt", agent_id="helper", agent_type="Explore")
    (hit,) = (await app.call("context_search", repo, query="survey"))["hits"]
    await app.call("context_mark", repo, message_id=hit["id"], status="dead")
    await app.call("context_prune", repo, session_id=hit["session_id"])

    await visit(app, page, f"/audit?session={agent.session}")

    await expect(page.locator("#cuts .excerpt")).to_have_text("survey.txt")


async def test_what_was_undone_is_marked(app, page, repo):
    agent = Editor(app, "codex", repo)
    await agent.prompt("Paint the walrus")
    await agent.prompt("Leave it grey", undone_turns=[agent.turn])

    await visit(app, page, "/audit?q=walrus")
    await expect(page.locator("#results .badge.warn")).to_have_text("undone")
    await follow(page, "Open in its session")
    await expect_opened_at(page, "undone")


async def test_a_refresh_names_the_file_that_it_writes(app, page, repo):
    (repo / "CONTEXT.md").write_text("The repository's own.\n")
    await record(app, repo, ("prompt", "Count them"))
    await visit(app, page, "/context")

    await button(page, "Refresh CONTEXT.forestay.md").click()

    await expect(page.locator("#toast")).to_have_text("CONTEXT.forestay.md is written.")
    await expect(page.locator("#brief .badge")).to_have_text("CONTEXT.forestay.md fresh")


async def test_a_chart_explains_itself_and_dates_a_late_prune(app, page, repo):
    await record(app, repo, *steps(0, 30))
    path, began = await session_path(app, repo), app.clock.now()
    app.clock.advance(3 * DAY)
    await app.call("context_prune", repo, session_id=path.rpartition("/")[2], budget_tokens=50)

    await visit(app, page, path)

    captions = [local_time(began), f"Pruned {local_time(app.clock.now())}"]
    await expect(page.locator("#tokens figcaption span")).to_have_text(captions)
    await expect(page.locator(".legend")).to_contain_text(re.compile("kept.*by pruning", re.S))
    await expect(page.locator(".chart line.prune")).to_have_count(1)
