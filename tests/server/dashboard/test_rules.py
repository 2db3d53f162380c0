"""Rules on the Plan page, in a real browser."""

import re

from playwright.async_api import expect

from forestay.features.capture.health import note_loss
from tests.features.plan.samples import add_rule
from tests.harness.editors import Editor
from tests.server.dashboard.browser import button, fill_in, open_live, save


async def rules_in(app, repo):
    return (await app.call("read_rules", repo))["rules"]


async def test_a_rule_is_tried_then_shared_and_edited_in_full(app, page, repo):
    editor = Editor(app, "claude", repo)
    for command in ("git push --force", "git status"):
        await editor.after("Bash", {"command": command}, "done")
    await open_live(page, f"{app.url}/projects/1")
    form = await fill_in(page, "Add a rule")
    await expect(form.get_by_label("Commands")).to_have_accessible_name(
        re.compile("regular expressions")
    )
    await button(form, "Try on past calls").click()
    await expect(page.locator("#toast")).to_contain_text("no pattern to try")
    await form.get_by_label("Commands (regular expressions)").fill("^git push.*--force")
    await button(form, "Try on past calls").click()
    await expect(form.locator(".trial")).to_contain_text("1 hit in 2 captured calls")
    await expect(form.locator(".trial code")).to_have_text("git push --force")
    assert await rules_in(app, repo) == []

    await form.get_by_label("Description").fill("No force pushes")
    await form.get_by_label("Severity").select_option("ask")
    await form.get_by_label("Keep it in").select_option("repository")
    await save(form)
    row = page.locator("#rules .boundary")
    await expect(row.locator(".source")).to_have_text("repository")

    fields = {"Within": "src/**", "Hold_back": "^git commit", "Until": "^make test"}
    await save(await fill_in(row, "Edit", Description="Push and commit with care", **fields))
    await expect(row.locator(".strong")).to_have_text("Push and commit with care")
    await expect(page.locator("#unsaved")).to_be_hidden()
    (rule,) = await rules_in(app, repo)
    assert (rule["severity"], rule["within"]) == ("ask", ["src/**"])
    assert rule["requires"] == {"before": "^git commit", "passed": "^make test"}
    assert "with care" in (repo / ".forestay/rules.toml").read_text()

    await save(await fill_in(row, "Edit", Hold_back="", Until=""))
    assert "requires" not in (await rules_in(app, repo))[0]
    await button(row, "Retire").click()
    await expect(page.get_by_role("dialog")).to_contain_text("removed from .forestay/rules.toml")


async def test_a_rule_shows_its_hits_and_is_waived_for_a_while(app, page, repo):
    rule = await add_rule(app, repo, "Keep files", severity="error", forbids={"commands": ["^rm "]})
    await open_live(page, f"{app.url}/projects/1")
    await Editor(app, "claude", repo).before("Bash", {"command": "rm notes.txt"})
    row = page.locator(f"#{rule}")
    await row.get_by_text("1 hit in 30 days").click()
    await expect(row.locator(".hits li")).to_contain_text("rm notes.txt denied in Claude Code")

    form = await fill_in(row, "Waive")
    await form.get_by_role("combobox").select_option("4 hours")
    await save(form)
    await expect(row.locator(".waiver")).to_contain_text("holds again in 4 hours")
    assert "waivedUntil" in (await rules_in(app, repo))[0]
    await button(row, "End waiver").click()
    await expect(row.locator(".waiver")).to_have_count(0)
    assert "waivedUntil" not in (await rules_in(app, repo))[0]


async def test_a_suggestion_becomes_a_rule_only_when_it_is_accepted(app, page, repo):
    (repo / "AGENTS.md").write_text("- Never edit `vendor/**` by hand.\n- Always use metres.\n")
    await app.call("register_project", folder=str(repo))
    await open_live(page, f"{app.url}/projects/1")
    await page.get_by_role("link", name="Suggest rules").click()
    offered = page.locator("#suggestions article")
    await expect(offered).to_have_count(2)
    await expect(offered.first).to_contain_text("AGENTS.md, line 1")
    assert await rules_in(app, repo) == []

    await save(await fill_in(offered.first, "Accept"))
    await expect(offered).to_have_count(1)
    (rule,) = await rules_in(app, repo)
    assert rule["forbids"]["paths"] == ["vendor/**"]


async def test_mistakes_unchecked_calls_and_losses_are_shown(app, page, repo):
    await app.call("register_project", folder=str(repo))
    (repo / ".forestay").mkdir()
    (repo / ".forestay/rules.toml").write_text('[[rules]]\ndescription = "x"\nseverty = "error"\n')
    await note_loss(app.runtime, "unchecked", "a pattern took too long", 3)
    await open_live(page, app.url)
    for expected in ("Calls not checked3", "Losses0", "Rule file mistakes1", "took too long"):
        await expect(page.locator("#daemon")).to_contain_text(expected)
    await open_live(page, f"{app.url}/projects/1")
    await expect(page.locator("#rules .failing")).to_contain_text("line 3")
