import re

from playwright.async_api import expect

from forestay.base.settings import HOUR
from forestay.core.scope import Caller
from tests.features.plan.samples import (
    KNOTS,
    add_rule,
    constraint,
    constraints_in,
    decide,
    make_plan,
    plan_in,
)
from tests.harness.editors import Editor
from tests.server.dashboard.browser import button, fill_in, open_live, sign_in_link

MARKUP = "'\"></textarea></pre></option></title><img class=planted src=x onerror=alert(1)>{{7*7}}"

# The lowest ratio between any text and the colour behind it, as WCAG defines it.
LOWEST_CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((value) => value / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll("body *")]
    .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
    .map((element) => light(getComputedStyle(element).color) / light(behind(element)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
SMALL_BUTTONS = """() => [...document.querySelectorAll("button, summary, select, nav a, .brand")]
  .filter((element) => element.checkVisibility())
  .filter((element) => Math.min(element.offsetWidth, element.offsetHeight) < 44)
  .map((element) => element.textContent)"""
# A control leaves `unreached` when it gets the focus and shows that it has.
WATCH_CONTROLS = """() => {
  const controls = document.querySelectorAll("a, button, summary, input, select, textarea");
  window.unreached = new Set([...controls].filter((control) => control.checkVisibility()));
  addEventListener("focusin", ({ target }) => {
    if (getComputedStyle(target).outlineStyle !== "none") unreached.delete(target);
  });
  return unreached.size;
}"""


async def test_signing_in_and_out(app, browser, repo):
    await make_plan(app, repo)
    page = await browser.new_page()
    await page.goto(app.url)
    await expect(page.get_by_role("heading")).to_have_text("Sign in")

    await page.goto(await sign_in_link(app))
    await expect(page.get_by_role("link", name=repo.name)).to_be_visible()
    assert (page.url, await page.evaluate("document.cookie")) == (f"{app.url}/", "")

    await button(page, "Sign out").click()
    await expect(page.get_by_role("heading")).to_have_text("Sign in")


async def test_signing_out_ends_a_copy_of_the_cookie_and_its_open_page(app, browser, page, repo):
    await make_plan(app, repo)
    async with await browser.browser.new_context() as elsewhere:
        await elsewhere.add_init_script("window.setInterval = () => {}")
        await elsewhere.add_cookies(await browser.cookies())
        copy = await elsewhere.new_page()
        await open_live(copy, f"{app.url}/projects/1")
        # The first change may ride on a refresh from the page's start. The second cannot.
        for answer in ("Metres", "Fathoms"):
            await decide(app, repo, "Units?", answer)
            await expect(copy.locator("#decisions")).to_contain_text(answer)

        await button(page, "Sign out").click()
        await expect(copy).to_have_title("Sign in · Forestay")
        assert await elsewhere.cookies() and not await browser.cookies()
        assert (await copy.goto(app.url)).status == 401


async def test_a_link_signs_in_even_when_it_is_clicked_on_another_site(app, browser):
    page, link = await browser.new_page(), await sign_in_link(app)
    await page.goto(f"http://localhost:{app.port}/health")
    await page.evaluate("(link) => { location.href = link }", link)
    await expect(page).to_have_title("Projects · Forestay")

    await page.goto(link)
    await expect(page.get_by_role("heading")).to_have_text("Already signed in")


async def test_the_error_page_follows_changes_too(app, page, repo):
    for path in ("/nothing", "/projects/1"):
        await open_live(page, app.url + path)
        await expect(page.get_by_role("heading")).to_have_text("Cannot show this page")
    await make_plan(app, repo)
    await expect(page.get_by_role("heading", level=1)).to_have_text("Tides")


async def test_a_page_follows_context_md_although_nothing_is_committed(app, page, repo):
    await make_plan(app, repo)
    await open_live(page, app.url)
    await expect(page.locator("main")).to_contain_text("CONTEXT.md fresh")
    # The first change may ride on a refresh from the page's start. The second cannot.
    app.clock.advance(25 * HOUR)
    await expect(page.locator("main")).to_contain_text("CONTEXT.md stale")
    await app.call("refresh_context_file", repo)
    await expect(page.locator("main")).to_contain_text("CONTEXT.md fresh")


async def test_the_keyboard_keeps_its_place_when_buttons_and_rows_go(app, page, repo):
    added = await app.call("context_add", repo, content="[dead] first")
    await app.call("context_add", repo, content="[dead] second")
    await open_live(page, f"{app.url}/projects/1/sessions/{added['session_id']}")
    row = page.locator(f"#{added['message_id']}")
    await button(row, "Pin").press("Enter")
    await expect(button(row, "Restore")).to_have_count(0)
    await expect(button(row, "Unpin")).to_be_focused()

    await button(row, "Forget").press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("[dead] first")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(row).to_have_count(0)
    await page.keyboard.press("Tab")
    await expect(page.locator(".message:focus-within")).to_contain_text("second")


async def test_a_form_has_light_text_on_dark_in_dark_mode(app, page, repo):
    await make_plan(app, repo)
    await page.emulate_media(color_scheme="dark")
    await open_live(page, f"{app.url}/projects/1")
    form = await fill_in(page, "Add a rule")

    async def channels(element, name):
        colour = await element.evaluate(f"(element) => getComputedStyle(element).{name}")
        return [int(each) for each in re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", colour).groups()]

    for element in (page.locator("body"), form.get_by_label("Description")):
        assert min(await channels(element, "color")) > 200
        assert max(await channels(element, "backgroundColor")) < 60


async def test_the_tab_key_reaches_every_control_of_the_open_forms(app, page, repo):
    await make_plan(app, repo, KNOTS)
    await add_rule(app, repo, "Be brief")
    await decide(app, repo, "Units?", "Metres")
    await open_live(page, f"{app.url}/projects/1")
    await page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    await expect(page.get_by_role("checkbox")).to_have_count(1)
    count = await page.evaluate(WATCH_CONTROLS)
    assert count > 100
    for _ in range(count):
        await page.keyboard.press("Tab")
    assert await page.evaluate("[...unreached].map((control) => control.outerHTML)") == []


async def test_updates_and_a_restart_keep_scroll_focus_and_half_typed_text(app, page, repo):
    await make_plan(app, repo)
    await open_live(page, f"{app.url}/projects/1")
    await page.get_by_text("Add a rule").click()
    field = page.locator("#add-rule").get_by_label("Description")
    await field.press_sequentially("Half a thou")
    await page.evaluate("scrollTo(0, 300)")

    await decide(app, repo, "Units?", "Metres")
    await expect(page.locator("#decisions")).to_contain_text("Metres")
    assert await page.evaluate("scrollY") == 300

    await app.stop()
    await expect(page.locator("#connection")).to_have_text("Reconnecting…")
    await app.start()
    await expect(page.locator("#connection")).to_have_text("Live")
    await add_rule(app, repo, "From another editor")
    await expect(page.locator("#rules")).to_contain_text("From another editor")

    await page.keyboard.type("ght")
    await expect(field).to_have_value("Half a thought")


async def test_ten_tabs_follow_even_after_the_listening_one_closes(app, browser, page, repo):
    await make_plan(app, repo)
    tabs = [await browser.new_page() for _ in range(10)]
    for tab in tabs:
        await open_live(tab, f"{app.url}/projects/1")
    for answer in ("Metres", "Fathoms"):
        await decide(app, repo, "Units?", answer)
        for tab in tabs:
            await expect(tab.locator("#decisions")).to_contain_text(answer)
        await page.close()


async def test_editing_the_plan(app, page, repo):
    await make_plan(app, repo, KNOTS)
    first, *_ = await make_plan(app, repo)
    rule = await add_rule(app, repo, "Be brief", forbids={"terms": ["lorem"]})
    await app.call("update_progress", repo, milestoneId=first, status="in_progress", agent="ana")
    await open_live(page, f"{app.url}/projects/1")

    await button(page.locator(f"#{first}"), "Done").press("Enter")
    await button(page.get_by_role("dialog"), "Done").press("Enter")
    await expect(page.locator("#vision")).to_contain_text("25%")
    await expect(button(page.locator(f"#{first}"), "Done")).to_be_focused()

    row = page.locator(f"#{rule}")
    await row.get_by_text("Edit", exact=True).press("Enter")
    await button(row, "Save rule").click()
    await expect(row.get_by_label("Description")).to_be_hidden()
    await row.get_by_text("Edit", exact=True).press("Enter")
    await row.get_by_label("Description").fill("Be very brief")
    await row.get_by_label("Commands").fill("(unclosed")
    await button(row, "Save rule").click()
    await expect(row.get_by_label("Commands")).to_be_focused()
    refusal = await row.get_by_label("Commands").evaluate("(field) => field.validationMessage")
    assert refusal.startswith("Commands: '(unclosed' is not a regular expression")
    await app.call("amend_plan", repo, id=rule, severity="error", reason="Meanwhile")
    await row.get_by_label("Commands").fill("^rm\n^dd\n")
    await button(row, "Save rule").click()
    await expect(row.locator(".strong")).to_have_text("Be very brief")
    (saved,) = (await app.call("read_rules", repo))["rules"]
    assert saved["severity"] == "error"
    assert (saved["forbids"]["commands"], saved["forbids"]["terms"]) == (["^rm", "^dd"], ["lorem"])

    await page.get_by_text("Add a constraint").click()
    await page.locator("#add-constraint").get_by_label("Description").fill("No GUI")
    await button(page.locator("#add-constraint"), "Save constraint").click()
    await expect(page.locator("#constraints h2")).to_contain_text("3")
    assert "No GUI" in await constraints_in(app, repo)

    dialog = page.get_by_role("dialog")
    await button(row, "Retire").click()
    await expect(dialog).to_be_visible()
    await page.keyboard.press("Escape")
    await button(row, "Retire").click()
    assert (await app.call("read_rules", repo))["rules"] == [saved]
    await dialog.get_by_label("Reason").fill("Too strict")
    await button(dialog, "Retire").click()
    await expect(row).to_have_count(0)
    await expect(page.locator("#amendments")).to_contain_text("Too strict")

    await button(page.locator("#archives"), "Restore").click()
    await button(dialog, "Restore").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Knots")
    assert (await plan_in(app, repo)).name == "Knots"


async def test_restoring_pinning_forgetting_and_refreshing(app, page, repo):
    added = await app.call("context_add", repo, content="[dead] a wrong turn")

    async def stored():
        found = (await app.call("context_get", repo))["messages"]
        return [(message["content"], message["status"]) for message in found]

    await open_live(page, f"{app.url}/projects/1/audit")
    await button(page.locator("#cuts"), "Restore").click()
    await expect(page.locator("#cuts")).to_contain_text("restored")
    assert await stored() == [("[dead] a wrong turn", "live")]

    await open_live(page, f"{app.url}/projects/1/messages/{added['message_id']}")
    await button(page, "Pin").click()
    await expect(button(page, "Unpin")).to_be_visible()
    assert await stored() == [("[dead] a wrong turn", "keep")]

    await button(page, "Forget").click()
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page).to_have_url(re.compile("/sessions/"))
    assert await stored() == []

    await open_live(page, f"{app.url}/projects/1/context")
    (repo / "CONTEXT.md").unlink()
    app.clock.advance(HOUR)
    await expect(page.locator("#brief header")).to_contain_text("CONTEXT.md deleted")
    await button(page, "Refresh CONTEXT.md").click()
    await expect(page.locator("#toast")).to_have_text("CONTEXT.md is written.")
    await expect(page.locator("#brief header")).to_contain_text("CONTEXT.md fresh")
    assert (repo / "CONTEXT.md").exists()


async def plant_markup(app, repo):
    """In every field that a page shows. Gives those pages."""
    x, caller = MARKUP, Caller(MARKUP)
    forbids = {"paths": [x, "secret*"], "packages": [x], "terms": [x], "commands": ["<img>"]}
    work = {"description": x, "acceptanceCriteria": [x]}
    plan = {
        "name": x,
        "vision": x * 20,
        "successCriteria": [x],
        "constraints": [constraint(x, rationale=x, forbids=forbids)],
        "phases": [{"name": x, "objective": x, "deliverables": [x], "milestones": [work]}],
    }
    await make_plan(app, repo, plan)
    (first,) = await make_plan(app, repo, plan)
    update = {"status": "in_progress", "notes": x, "blockers": [x], "agent": x}
    await app.call("update_progress", repo, milestoneId=first, **update)
    await add_rule(app, repo, x, rationale=x, severity="error", forbids=forbids)
    decision = {"question": x, "decision": x, "rationale": x, "context": x, "impact": "low"}
    old = await app.call("log_decision", repo, **decision)
    await app.call("log_decision", repo, **decision, supersedes=old["decisionId"])
    await app.call("amend_plan", repo, vision=x * 20, reason=x, caller=caller)
    await app.call("append_scratchpad", repo, tag=x, content=x)
    await app.call("create_handoff", repo, summary=x, brokenFeatures=[x], nextSteps=[x])

    named = {"session_id": x, "caller": caller}
    added = await app.call("context_add", repo, content=x, **named)
    await app.call("context_checkpoint", repo, name=x, summary=x, **named)
    editor = Editor(app, "claude", repo)
    await editor.prompt(x)
    await editor.after(x, {"text": x}, x)
    await editor.before("Write", {"file_path": "secret<img class=planted>", "content": ""})
    await editor.compact()
    session = f"/sessions/{editor.session}"
    pages = ["", "/context", "/audit?q=planted", session, f"/messages/{added['message_id']}"]
    return ["/", *(f"/projects/1{page}" for page in pages)]


async def test_markup_stays_text_and_pages_stay_readable(app, page, make_repo):
    repo = make_repo("<img class=planted src=x> \"'&#")
    await page.set_viewport_size({"width": 400, "height": 800})
    for path in await plant_markup(app, repo):
        await open_live(page, app.url + path)
        assert "<img class=planted" in await page.locator("main").inner_text(), path
        assert await page.locator(".planted").count() == 0, path
        assert await page.evaluate("document.documentElement.scrollWidth") <= 400, path
        await page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        assert await page.evaluate("document.documentElement.scrollWidth") <= 400, path
        assert await page.evaluate(SMALL_BUTTONS) == [], path
        for scheme in ("light", "dark"):
            await page.emulate_media(color_scheme=scheme)
            assert await page.evaluate(LOWEST_CONTRAST) >= 4.5, (path, scheme)

    await open_live(page, f"{app.url}/projects/1")
    await expect(page.locator("#rules textarea").first).to_have_value(MARKUP)
    await button(page.locator("#rules"), "Retire").click()
    await expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    await button(page.get_by_role("dialog"), "Retire").click()
    await expect(page.locator("#rules .boundary")).to_have_count(0)
