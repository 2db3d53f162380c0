import html
import re

from forestay.base.settings import DAY, HOUR
from forestay.features.capture.store import windows
from forestay.features.context.model import TokenPoint
from forestay.server.dashboard import chart
from tests.features.plan.samples import KNOTS, add_worktree, decide, make_plan, write
from tests.harness.editors import Editor


async def text_at(http, path):
    reply = await http.get(path)
    assert reply.status_code == 200, reply.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


async def every_page_of(http, path, section):
    """Follows one section's link to its next page."""
    pages = []
    while path:
        pages.append((await http.get(path)).text)
        link = re.search(rf'rel="next" href="([^"]*)#{section}"', pages[-1])
        path = link and html.unescape(link[1])
    return pages


async def test_the_overview_says_how_to_begin_and_then_where_each_project_stands(app, http, repo):
    assert "forestay setup" in await text_at(http, "/")
    first, *_ = await make_plan(app, repo)
    await app.call("update_progress", repo, milestoneId=first, status="completed")
    codex = Editor(app, "codex", repo)
    await codex.prompt("Predict the heights")
    shown = await text_at(http, "/")
    for part in ("25%", "Next Predict water heights", "Agents Codex", "just now", "Healthy"):
        assert part in shown

    app.clock.advance(HOUR / 3)
    assert "None active" in await text_at(http, "/")

    # Leave the daemon nothing to write after the leap, such as a silent session's handoff.
    await codex.end()
    await app.call("refresh_context_file", repo)
    app.clock.advance(25 * HOUR)
    shown = await text_at(http, "/")
    assert "1 day ago" in shown and "CONTEXT.md stale" in shown


async def test_a_project_whose_folder_is_gone_can_be_read_and_says_so(app, http, repo):
    await make_plan(app, repo)
    assert "folder is missing" not in await text_at(http, "/projects/1")
    repo.rename(repo.with_name("moved"))
    shown = await text_at(http, "/projects/1")
    assert "Predict water heights" in shown and "folder is missing" in shown


async def test_a_worktree_shows_its_own_plan(app, http, repo):
    await make_plan(app, repo)
    await make_plan(app, add_worktree(repo), KNOTS)
    assert "Draw the bowline" not in await text_at(http, "/projects/1")
    assert "Draw the bowline" in await text_at(http, "/projects/2")


async def test_the_brief_is_what_the_agent_got_and_the_receipt_what_was_dropped(app, http, repo):
    await make_plan(app, repo)
    editor = Editor(app, "claude", repo)
    await editor.prompt("Parse the harmonic constants")
    await editor.compact("Nothing of note.")
    told = await editor.start("resume")

    page = (await http.get(f"/projects/1/sessions/{editor.session}")).text
    brief = html.unescape(re.search(r'<pre class="brief"[^>]*>\n(.*?)</pre>', page, re.S)[1])
    assert "No web UI in v1" in brief and brief in told
    assert "The summary dropped 3 of 3 items" in page
    assert page.count('<line class="compaction"') == 1


async def test_long_lists_are_paged_with_nothing_lost_or_repeated(app, http, repo):
    for n in range(65):
        added = await app.call("context_add", repo, content=f"[dead] <item-{n}>")
        await decide(app, repo, f"<item-{n}>", "Yes")
    for path, section in [
        ("/projects/1", "decisions"),
        ("/projects/1/audit", "cuts"),
        (f"/projects/1/sessions/{added['session_id']}", "messages"),
    ]:
        pages = await every_page_of(http, path, section)
        lists = [page.partition(f'id="{section}"')[2].partition("</section>")[0] for page in pages]
        assert len(pages) >= 2
        shown = list(map(int, re.findall(r">[^<>]*&lt;item-(\d+)", "".join(lists))))
        assert shown == sorted(range(65), reverse=section != "messages")


async def test_cuts_show_their_days_left_and_can_be_filtered(app, http, repo):
    await app.call("context_add", repo, content="[dead] a wrong turn")
    await app.call("context_add", repo, content="[done] a finished step")
    app.clock.advance(10 * DAY)
    assert (await text_at(http, "/projects/1/audit")).count("20 days left") == 2
    shown = await text_at(http, "/projects/1/audit?rule=dead")
    assert "a wrong turn" in shown and "a finished step" not in shown
    assert "No cuts match" in await text_at(http, "/projects/1/audit?state=restored")
    assert "a finished step" in await text_at(http, "/projects/1/audit?rule=dead&q=finish")


async def test_a_mangled_address_gets_a_page_and_never_a_fault(app, http, repo, make_repo):
    added = await app.call("context_add", repo, content="Hello")
    await make_plan(app, make_repo("other"))
    names = "decisions rules cuts guards receipts messages subagents projects view state q rule"
    names += " at hit receipt brief kept results"
    pages = ["/", "/projects/1", "/projects/1/context", "/projects/1/audit"]
    for path in [*pages, f"/projects/1/sessions/{added['session_id']}"]:
        for junk in ("-1", "9" * 40, "9" * 18, "²", "1.x", "\0"):
            reply = await http.get(path, params=dict.fromkeys(names.split(), junk))
            assert reply.status_code == 200, (path, junk)
            assert "default-src 'none'" in reply.headers["content-security-policy"]
    for path in ("x", "9" * 40, "1/sessions/x", f"2/messages/{added['message_id']}"):
        reply = await http.get(f"/projects/{path}")
        assert (reply.status_code, "All projects" in reply.text) == (404, True)


async def test_a_browser_that_is_lost_gets_a_page_and_other_clients_do_not(app, http, repo):
    await make_plan(app, repo)
    browser = {"accept": "text/html"}
    for path in ("/nothing", "/projects", "/projects/1/nothing"):
        reply = await http.get(path, headers=browser)
        assert (reply.status_code, "All projects" in reply.text) == (404, True)
    assert (await http.get("/projects/1/", headers=browser)).status_code == 307
    assert (await http.get("/api/list_projects")).status_code == 405
    async with app.http(browser, signed=False) as stranger:
        assert "<h1>Sign in</h1>" in (await stranger.get("/nothing")).text


async def test_search_marks_what_it_found(app, http, repo):
    await app.call("append_scratchpad", repo, tag="t", content="The Café <b> has one table")
    page = (await http.get("/projects/1/audit", params={"q": "the cafe tables"})).text
    assert "The <mark>Café</mark> &lt;b&gt; has one <mark>table</mark>" in page


def test_a_chart_shortens_idle_time_and_marks_each_compaction_once():
    times = (0, 60, 60 + 3 * DAY, 120 + 3 * DAY)
    points = [TokenPoint(ts, 100 * n, 0) for n, ts in enumerate(times)]
    points[1] = points[1]._replace(event="compaction")
    drawn = chart.draw(points, compactions=[61, times[2]])
    first, second = (mark.x for mark in drawn.marks)
    assert 100 < first < second < 900
    assert drawn.peak == 300


async def test_the_overview_shows_the_tokens_that_live_pruning_saved(app, http, repo):
    await make_plan(app, repo)
    assert "tokens left out" not in await text_at(http, "/")
    await write(app, repo, lambda s: windows.note_savings(s.tx, s.project_id, "run", 12_400))
    assert "Saved 12.4k tokens left out" in await text_at(http, "/")
