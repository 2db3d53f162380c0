"""What every form promises: it keeps what was typed, and changes only what the user changed."""

import signal

from playwright.async_api import expect

from forestay.base.token import rotate_token
from tests.features.plan.samples import add_rule, decide, make_plan, plan_in
from tests.server.dashboard.browser import button, fill_in, open_live, save, sign_in_link


async def rules_in(app, repo):
    return (await app.call("read_rules", repo))["rules"]


async def retire(app, repo, rule):
    await app.call("amend_plan", repo, id=rule, action="retire", reason="Elsewhere")


async def test_after_going_back_a_form_holds_only_its_own_values(app, page, repo):
    first = await add_rule(app, repo, "Be brief")
    second = await add_rule(app, repo, "Be exact", severity="error")
    await open_live(page, f"{app.url}/projects/1")
    await fill_in(page, "Add a rule", Description="Half a thought")
    await page.get_by_role("link", name="Audit").click()
    await retire(app, repo, first)
    await page.go_back()
    await expect(page.locator(f"#{first}")).to_have_count(0)

    await save(await fill_in(page.locator(f"#{second}"), "Edit", Rationale="Lives depend on it"))
    (saved,) = await rules_in(app, repo)
    assert (saved["description"], saved["severity"]) == ("Be exact", "error")
    assert saved["rationale"] == "Lives depend on it"
    await expect(page.locator("#add-rule").get_by_label("Description")).to_have_value(
        "Half a thought"
    )


async def test_two_changes_to_a_list_are_merged_and_to_a_text_are_shown(app, browser, page, repo):
    rule = await add_rule(app, repo, "Be brief", forbids={"paths": ["old/**", "kept/**"]})
    # With no events, only the check before a save can notice the other editor.
    await browser.route("**/events**", lambda _: None)
    await open_live(page, f"{app.url}/projects/1")
    row = page.locator(f"#{rule}")
    form = await fill_in(row, "Edit", Paths="kept/**\nmine/**")
    theirs = {"paths": ["old/**", "kept/**", "theirs/**"], "terms": ["lorem"]}
    await app.call("amend_plan", repo, id=rule, forbids=theirs, reason="Meanwhile")
    await save(form)
    await expect(page.locator("#toast")).to_contain_text("Both changes are kept")
    forbids = (await rules_in(app, repo))[0]["forbids"]
    assert (forbids["paths"], forbids["terms"]) == (["kept/**", "mine/**", "theirs/**"], ["lorem"])

    form = await fill_in(row, "Edit", Description="Be terse")
    await app.call("amend_plan", repo, id=rule, description="Be short", reason="Meanwhile")
    await button(form, "Save rule").click()
    await expect(form.get_by_role("alert")).to_contain_text("changed elsewhere to: Be short")
    assert (await rules_in(app, repo))[0]["description"] == "Be short"
    await save(form)
    assert (await rules_in(app, repo))[0]["description"] == "Be terse"


async def test_a_change_that_arrives_just_before_the_save_is_kept_too(app, page, repo):
    rule = await add_rule(app, repo, "Be brief")
    await open_live(page, f"{app.url}/projects/1")

    async def get_in_first(route):
        await app.call("amend_plan", repo, id=rule, forbids={"paths": ["theirs"]}, reason="Faster")
        await route.continue_()

    await page.route("**/api/amend_plan", get_in_first, times=1)
    await save(await fill_in(page.locator(f"#{rule}"), "Edit", Paths="mine"))
    assert (await rules_in(app, repo))[0]["forbids"]["paths"] == ["mine", "theirs"]


async def test_typed_text_outlasts_paging_a_new_token_and_its_record(app, browser, page, repo):
    rule = await add_rule(app, repo, "Be brief", severity="error")
    for number in range(11):
        await decide(app, repo, f"Question {number}?", "Yes")
    await open_live(page, f"{app.url}/projects/1")
    form = await fill_in(page.locator(f"#{rule}"), "Edit", Rationale="Half a thought")
    await page.locator("#decisions").get_by_role("link", name="Older").click()
    await expect(page.locator("#decisions article")).to_have_count(1)
    await expect(form.get_by_label("Rationale")).to_have_value("Half a thought")

    rotate_token(app.home)
    await button(form, "Save rule").click()
    await expect(page.locator("#toast")).to_contain_text("signed out")
    await (await browser.new_page()).goto(await sign_in_link(app))
    await expect(page.locator("#connection")).to_have_text("Live")
    await expect(form.get_by_label("Rationale")).to_have_value("Half a thought")

    await retire(app, repo, rule)
    unsaved = page.locator("#unsaved")
    await expect(unsaved.get_by_role("textbox")).to_have_value("Rationale: Half a thought")
    await button(unsaved, "Add it as new").click()
    await save(page.locator("#add-rule form"))
    await expect(unsaved).to_be_hidden()
    (saved,) = await rules_in(app, repo)
    assert (saved["rationale"], saved["severity"]) == ("Half a thought", "error")


async def test_a_frozen_daemon_shows_a_busy_form_and_an_outage_clears(daemon, browser, repo):
    daemon.call("register_project", folder=str(repo))
    page = await browser.new_page()
    await page.goto(await sign_in_link(daemon))
    await open_live(page, f"{daemon.url}/projects/1")
    form = await fill_in(page, "Add a note", Note="First")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        await button(form, "Save note").click()
        await expect(form).to_have_attribute("aria-busy", "true")
        await expect(page.locator("#toast.busy")).to_be_visible()
        await button(form, "Save note").click()
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    await expect(form).to_be_hidden()

    form = await fill_in(page, "Add a note", Note="Second")
    daemon.stop()
    await button(form, "Save note").click()
    await expect(page.locator("#toast.error")).to_contain_text("did not answer")
    daemon.start()
    await expect(page.locator("#toast.error")).to_have_count(0)
    await save(form)
    notes = daemon.call("read_scratchpad", repo)["entries"]
    assert [note["content"] for note in notes] == ["First", "Second"]


async def test_a_double_click_is_one_action_however_fast_the_page_is(app, page, repo):
    a, b, *_ = await make_plan(app, repo)
    await app.call("amend_plan", repo, id=a, blockers=["No data", "No time"], reason="Stuck")
    await open_live(page, f"{app.url}/projects/1")
    clear = button(page.locator(f"#{a}"), "Clear")
    await clear.first.click()
    await expect(clear).to_have_count(1)
    # The next blocker's button has moved under the pointer, and gets the second click.
    await clear.hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await button(page.locator(f"#{b}"), "Done").click()
    await expect(page.locator("#vision .figure")).to_have_text("25%")
    assert (await plan_in(app, repo)).milestones[0].blockers == ["No time"]
