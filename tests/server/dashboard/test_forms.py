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
    # The notice at the top is long, and must not break the name beside it at phone width.
    await page.set_viewport_size({"width": 360, "height": 740})
    assert (await page.locator(".brand").bounding_box())["height"] == 44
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


async def test_what_is_typed_during_a_slow_save_is_kept(app, page, repo):
    rule = await add_rule(app, repo, "Be brief")
    await open_live(page, f"{app.url}/projects/1")
    form = await fill_in(page.locator(f"#{rule}"), "Edit", Paths="first")

    async def type_on(route):
        await form.get_by_label("Paths").fill("first\nsecond")
        await route.continue_()

    await page.route("**/api/amend_plan", type_on, times=1)
    await button(form, "Save rule").click()
    await expect(page.locator("#toast")).to_contain_text("not saved yet")
    assert (await rules_in(app, repo))[0]["forbids"]["paths"] == ["first"]
    await expect(form).not_to_have_attribute("aria-busy", "true")
    await save(form)
    assert (await rules_in(app, repo))[0]["forbids"]["paths"] == ["first", "second"]


async def test_a_question_is_asked_again_if_more_is_at_stake_by_the_answer(app, page, repo):
    first, *_ = await make_plan(app, repo)
    await app.call("amend_plan", repo, id=first, blockers=["No data"], reason="Stuck")
    await open_live(page, f"{app.url}/projects/1")
    dialog = page.get_by_role("dialog")
    await button(page.locator(f"#{first}"), "Done").click()
    await expect(dialog).to_contain_text("No data")
    await app.call("update_progress", repo, milestoneId=first, status="in_progress", agent="ana")
    await button(dialog, "Done").click()
    await expect(dialog).to_contain_text("The claim of ana")
    assert (await plan_in(app, repo)).milestones[0].claim
    await button(dialog, "Done").click()
    await expect(page.locator("#vision .figure")).to_have_text("25%")


async def test_a_reason_is_kept_for_the_repeated_question_but_not_for_another(app, page, repo):
    first, second, *_ = await make_plan(app, repo)
    await open_live(page, f"{app.url}/projects/1")
    dialog = page.get_by_role("dialog")

    async def begin_to_retire(milestone):
        await fill_in(page.locator(f"#{milestone}"), "Edit")
        await button(page.locator(f"#{milestone}"), "Retire milestone").click()

    await begin_to_retire(first)
    await dialog.get_by_label("Reason").fill("Out of scope")
    await app.call("update_progress", repo, milestoneId=first, status="in_progress", agent="ana")
    await button(dialog, "Retire milestone").click()
    await expect(dialog).to_contain_text("The claim of ana")
    await expect(dialog.get_by_label("Reason")).to_have_value("Out of scope")
    await button(dialog, "Cancel").click()

    await begin_to_retire(second)
    await expect(dialog.get_by_label("Reason")).to_have_value("")


async def test_a_form_closes_although_a_live_update_remade_it_before_the_reply(app, page, repo):
    async def reply_after_the_update(route):
        response = await route.fetch()
        await expect(page.get_by_text("Start a new plan", exact=True)).to_be_visible()
        await route.fulfill(response=response)

    await app.call("register_project", folder=str(repo))
    await open_live(page, f"{app.url}/projects/1")
    await page.route("**/api/initialize_master_plan*", reply_after_the_update)
    await button(await fill_in(page, "Make a plan", Vision="Mine"), "Save plan").click()
    await expect(page.locator("#toast")).to_contain_text("The plan is saved")
    await expect(page.locator("#form-add-plan")).to_be_hidden()


async def test_a_first_plan_does_not_replace_one_that_the_page_missed(app, browser, page, repo):
    await app.call("register_project", folder=str(repo))
    await browser.route("**/events**", lambda _: None)
    await open_live(page, f"{app.url}/projects/1")
    form = await fill_in(page, "Make a plan", Vision="Mine")
    await make_plan(app, repo)
    await button(form, "Save plan").click()
    await expect(page.locator("#toast")).to_contain_text("nothing was saved")
    await expect(page.locator("#add-plan").get_by_label("Vision")).to_have_value("Mine")
    assert (await plan_in(app, repo)).name == "Tides"


async def test_a_ticked_milestone_that_is_retired_elsewhere_can_be_unticked(app, page, repo):
    first, second, *_ = await make_plan(app, repo)
    await open_live(page, f"{app.url}/projects/1")
    form = await fill_in(page.locator(f"#{second}"), "Edit", Description="Predict currents")
    await form.get_by_role("checkbox", name="Parse").check()
    await retire(app, repo, first)
    await expect(page.locator(f"#{first}")).to_have_count(0)
    await form.get_by_role("checkbox", name="removed elsewhere").click()
    await save(form)
    assert (await plan_in(app, repo)).milestones[0].description == "Predict currents"


async def test_text_is_offered_as_new_only_while_a_form_can_take_it(app, page, repo):
    await make_plan(app, repo)
    await open_live(page, f"{app.url}/projects/1")
    await fill_in(page, "Edit phase", Objective="Half a thought")
    await app.call("reset_session", repo)
    unsaved = page.locator("#unsaved")
    await expect(unsaved.get_by_role("textbox")).to_have_value("Objective: Half a thought")
    await expect(button(unsaved, "Add it as new")).to_be_hidden()
    await save(await fill_in(page, "Make a plan", Vision="Another"))
    await button(unsaved, "Add it as new").click()
    await expect(page.locator("#add-phase").get_by_label("Objective")).to_have_value(
        "Half a thought"
    )


async def test_a_refusal_points_at_its_field_in_the_words_of_the_form(app, page, repo):
    await app.call("register_project", folder=str(repo))
    await open_live(page, f"{app.url}/projects/1")
    for typed, label, said in [
        ({"Paths": "web/**", "Packages": "react@18"}, "Packages", "'react@18' names a version"),
        ({"Terms": "a", "Paths": "a\\b"}, "Paths", "'a\\\\b' has backslashes"),
        ({"Hold_back": "^git commit", "Until": "(make"}, "Until this has passed", "'(make' is not"),
        ({"Hold_back": "^git commit"}, "Until this has passed", "it needs both “Hold back” and"),
    ]:
        form = await fill_in(page, "Add a rule", Description="Take care", **typed)
        await button(form, "Save rule").click()
        field = form.locator(":invalid:focus")
        await expect(field).to_have_attribute("data-label", label)
        refusal = await field.evaluate("(field) => field.validationMessage")
        assert refusal.startswith(f"{label}: {said}")
        await button(form, "Cancel").click()

    # The mistake can be mended in another field than the one that was pointed at.
    form = await fill_in(page, "Add a rule", Description="Take care", Hold_back="^git commit")
    await button(form, "Save rule").click()
    await expect(form.get_by_label("Until")).to_be_focused()
    await form.get_by_label("Hold back").fill("")
    await save(form)
