"""Running a project from the page, in a real browser."""

from playwright.async_api import expect

from tests.features.plan.samples import (
    KNOTS,
    add_rule,
    add_worktree,
    decide,
    make_plan,
    plan_in,
)
from tests.harness.git import git
from tests.server.dashboard.browser import button, fill_in, open_live, save


async def test_a_project_is_added_and_planned_with_no_agent(app, page, repo):
    form = await fill_in(page, "Add a project", Folder=str(repo / "nowhere"))
    await button(form, "Add project").click()
    await expect(page.locator("#toast")).to_contain_text("nowhere does not exist")
    await form.get_by_label("Folder").fill(str(repo))
    await save(form)
    await expect(page.locator("[aria-busy]")).to_have_count(0)
    assert page.url == f"{app.url}/"
    await page.get_by_role("link", name=repo.name).click()

    await save(await fill_in(page, "Make a plan", Vision="Tide tables", Success="Offline\nFast"))
    await save(await fill_in(page, "Edit the vision", Name="Tides"))
    await save(await fill_in(page, "Add a phase", Name="Engine"))
    await save(await fill_in(page, "Add a milestone", Description="Parse", Done_when="Tested"))
    await save(await fill_in(page, "Add a milestone", Description="Print"))
    await expect(page.locator("#amendments .prose").first).to_have_text("Added milestone: Print")
    form = await fill_in(page, "Add a milestone", Description="Predict")
    await form.get_by_role("checkbox", name="Parse").press("Space")
    await save(form)
    await save(await fill_in(page, "Edit phase", Objective="Heights"))

    plan = await plan_in(app, repo)
    parse, _, predict = plan.milestones
    assert (plan.name, plan.success_criteria) == ("Tides", ["Offline", "Fast"])
    assert (plan.phases[0].objective, parse.acceptance_criteria) == ("Heights", ["Tested"])
    assert predict.depends_on == [parse.id]
    first, second = page.locator(f"#{parse.id}"), page.locator(f"#{predict.id}")
    await expect(first.locator(".body")).to_contain_text("Ready")
    await expect(second.locator(".body")).to_contain_text("Waits forParse")
    await button(second, "In progress").click()
    await expect(page.get_by_role("dialog")).to_contain_text("still waits for “Parse”")
    await page.keyboard.press("Escape")

    form = await fill_in(first, "Edit", Blockers="No data\nNo time")
    await form.get_by_role("checkbox", name="Predict").check()
    await button(form, "Save milestone").click()
    await expect(page.locator("#toast")).to_contain_text("“Depends on” would make a cycle")
    await form.get_by_role("checkbox", name="Predict").uncheck()
    await save(form)
    await button(first, "Clear").first.click()
    await expect(button(first, "Clear")).to_have_count(1)
    assert (await plan_in(app, repo)).milestones[0].blockers == ["No time"]
    await expect(page.locator("#amendments")).to_contain_text("No data, No time → No time")

    form = await fill_in(page, "Start a new plan", Name="Knots", Vision="A guide")
    await button(form, "Save plan").click()
    await expect(page.get_by_role("dialog")).to_contain_text("“Tides” is archived first")
    await button(page.get_by_role("dialog"), "Save plan").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Knots")


async def test_parts_are_reordered_and_retired_by_keyboard(app, page, repo):
    a, b, c, d = await make_plan(app, repo)
    await open_live(page, f"{app.url}/projects/1")
    row = page.locator(f"#{a}")
    await row.get_by_text("Edit", exact=True).press("Enter")
    await button(row, "Move down").focus()
    for order in ([[b, a], [c, d]], [[b], [a, c, d]], [[b], [c, a, d]]):
        await page.keyboard.press("Enter")
        at = int(a in order[1])
        rows = page.locator(".phase").nth(at).locator(".milestone")
        await expect(rows.nth(order[at].index(a))).to_have_id(a)
        await expect(button(row, "Move down")).to_be_focused()
        await expect(page.locator("[aria-busy]")).to_have_count(0)
        phases = (await plan_in(app, repo)).phases
        assert [[m.id for m in phase.milestones] for phase in phases] == order

    tables = page.locator(f"#{phases[1].id} > header")
    await tables.get_by_text("Edit phase").press("Enter")
    await button(tables, "Move up").press("Enter")
    await expect(page.locator(".phase h2")).to_have_text(["Tables", "Engine"])
    await button(row, "Retire milestone").press("Enter")
    await button(page.get_by_role("dialog"), "Retire milestone").press("Enter")
    await expect(row).to_have_count(0)
    await button(tables, "Retire phase").press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("loses 2 milestones")
    await button(page.get_by_role("dialog"), "Retire phase").press("Enter")
    await expect(page.locator(".phase h2")).to_have_text(["Engine"])


async def test_decisions_are_logged_and_superseded_and_notes_added(app, page, repo):
    await make_plan(app, repo)
    await open_live(page, f"{app.url}/projects/1")
    await save(await fill_in(page, "Log a decision", Question="Units?", Decision="Feet"))
    await save(await fill_in(page, "Supersede", Decision="Metres", Rationale="Charts use them"))
    await expect(page.locator(".superseded .answer")).to_have_text("Feet")
    await save(await fill_in(page, "Add a note", Note="The 2019 table is wrong", Tag="data"))

    old, new = (await app.call("review_decisions", repo))["decisions"]
    assert (new["question"], new["supersedes"]) == ("Units?", old["id"])
    (note,) = (await app.call("read_scratchpad", repo))["entries"]
    assert (note["tag"], note["content"]) == ("data", "The 2019 table is wrong")


async def test_a_status_that_would_end_a_claim_or_a_blocker_asks_first(app, page, repo):
    blocked, claimed, *_ = await make_plan(app, repo)
    await app.call("amend_plan", repo, id=blocked, blockers=["No data"], reason="Stuck")
    await app.call("update_progress", repo, milestoneId=claimed, status="in_progress", agent="ana")
    await open_live(page, f"{app.url}/projects/1")
    before = await plan_in(app, repo)
    for milestone, status, lost in [(blocked, "Done", "No data"), (claimed, "Pending", "ana")]:
        await button(page.locator(f"#{milestone}"), status).click()
        await expect(page.locator("#confirm-text")).to_contain_text(lost)
        await button(page.get_by_role("dialog"), "Cancel").click()
    assert await plan_in(app, repo) == before


async def test_a_saved_rule_is_shown_on_its_page_with_what_was_redacted(app, page, repo):
    for number in range(20):
        await add_rule(app, repo, f"Keep to convention {number}")
    await open_live(page, f"{app.url}/projects/1")
    await save(await fill_in(page, "Add a rule", Description="Log in with password=Zk39dj2Lq8x"))
    saved = page.locator("#rules .strong").filter(has_text="Log in with")
    await expect(saved).to_be_in_viewport()
    await expect(saved).not_to_contain_text("Zk39dj2Lq8x")
    await expect(page.locator("#toast")).to_contain_text("Description was saved as")
    await page.locator("#rules").get_by_role("link", name="First").click()
    await expect(page.locator("#rules .boundary")).to_have_count(20)
    await save(await fill_in(page, "Add a note", Note="It takes password=Zk39dj2Lq8x"))
    await expect(page.locator("#toast")).to_contain_text("Note held what looks like a secret")


async def test_a_restore_from_a_worktree_says_where_it_goes(app, page, repo):
    await make_plan(app, repo)
    await make_plan(app, repo, KNOTS)
    worktree = add_worktree(repo)
    await decide(app, worktree, "Units?", "Metres")
    await open_live(page, f"{app.url}/projects/2")
    dialog = page.get_by_role("dialog")
    await button(page, "Restore for the project").click()
    await expect(dialog).to_contain_text("“Knots” is archived first. Its constraints go with it")
    await page.keyboard.press("Escape")
    await button(page, "Restore for this worktree").click()
    await expect(dialog).to_contain_text("worktree feature alone. The project's plan stays")
    await button(dialog, "Restore for this worktree").click()
    await expect(page.get_by_role("heading", level=1)).to_contain_text("own plan")
    await expect(page.locator("#archives")).to_contain_text("for the project while feature uses")
    await expect(button(page, "Restore for the project")).to_have_count(0)

    git(repo, "worktree", "remove", "--force", worktree)
    await page.reload()
    await button(page, "Restore").click()
    await expect(dialog).to_contain_text("in the removed worktree feature is archived too")
    await page.keyboard.press("Escape")
    await button(page, "Clear this worktree").click()
    await button(dialog, "Clear this worktree").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Knots")
    await expect(page.locator("#checkouts")).to_have_count(0)
    await button(page, "Restore").first.click()
    await button(dialog, "Restore").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Tides")


async def test_archives_of_one_name_can_be_told_apart(app, page, repo):
    await decide(app, repo, "Units?", "Metres")
    planless = (await app.call("reset_session", repo))["archivePath"]
    for vision in ("Sailing knots", "Climbing knots", "Any knots"):
        await make_plan(app, repo, KNOTS | {"vision": vision})
    await open_live(page, f"{app.url}/projects/1")
    listed = (await app.call("list_archives", repo))["archives"]
    for archive, inside in zip(listed, ("Climbing knots", "Sailing knots", "Metres"), strict=True):
        row = page.locator(f"#{archive['id']}")
        await expect(row.locator(".meta")).to_contain_text(archive["id"])
        await expect(row.locator(".meta")).to_contain_text(f"From {repo.name}")
        await row.get_by_text("Look inside").click()
        await expect(row.get_by_text(inside)).to_be_visible()
    await button(page.locator(f"#{planless}"), "Restore").click()
    await expect(page.get_by_role("dialog")).to_contain_text(
        "holds no plan, so the current plan stays"
    )


async def test_the_overview_covers_every_checkout_and_every_blocker(app, page, repo):
    *_, last = await make_plan(app, repo)
    worktree = add_worktree(repo)
    (own,) = await make_plan(app, worktree, KNOTS)
    app.clock.advance(25 * 3600)
    await app.call("refresh_context_file", repo)
    await open_live(page, app.url)
    card = page.locator(".project")
    await expect(card).to_contain_text("CONTEXT.md stale in feature")
    await expect(card).not_to_contain_text("fresh")

    await app.call("amend_plan", repo, id=last, blockers=["No moon data"], reason="Stuck")
    update = {"status": "in_progress", "agent": "ana", "blockers": ["No rope"]}
    await app.call("update_progress", worktree, milestoneId=own, **update)
    await expect(card).to_contain_text("Mark spring tides: No moon data")
    await expect(card).to_contain_text("Draw the bowline in feature: No rope")
    await expect(card.locator(".badge.accent")).to_have_text("ana")
