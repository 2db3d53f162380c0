"""Plans, answers and to-do lists reach the brief in each editor's own shape."""

import pytest

from tests.features.briefing.test_conversation import LONG, OFFER, PLAN, rollout, typed
from tests.harness.editors import Editor

BUILD = "Leeway\n\nImplement the plan as specified, it is attached for your reference."


async def brief_of(app, editor):
    return (await app.call("get_brief", editor.folder, session_id=editor.session))["text"]


async def in_codex(editor):
    await editor.stop(f"Here it is.\n<proposed_plan>\n{PLAN}\n</proposed_plan>")
    await editor.prompt("Implement the plan.")


async def in_gemini(editor):
    await editor.after("write_file", {"file_path": "/g/tmp/plans/leeway.md", "content": PLAN})
    await editor.after("exit_plan_mode", {"plan_filename": "leeway.md"}, "Plan approved. Go on.")


async def in_opencode(editor):
    await editor.after("write", {"filePath": ".opencode/plans/1-leeway.md", "content": PLAN})
    await editor.after("plan_exit", {}, "User approved switching to build agent. Wait.")


async def in_cursor(editor):
    await editor.after("CreatePlan", {"name": "Leeway", "plan": PLAN})
    await editor.prompt(BUILD)


async def in_qwen(editor):
    await editor.after("exit_plan_mode", {"plan": PLAN}, "User approved. You can now start.")


async def in_copilot(editor):
    await editor.after("exit_plan_mode", {"summary": PLAN}, "Plan approved!")


@pytest.mark.parametrize(
    "approve", [in_codex, in_gemini, in_opencode, in_cursor, in_qwen, in_copilot]
)
async def test_an_approved_plan_has_its_text(app, repo, section, approve):
    editor = Editor(app, approve.__name__.removeprefix("in_"), repo)
    await editor.prompt("Plan the leeway")
    await approve(editor)
    assert (await brief_of(app, editor)).count("Add a margin") == 1
    await editor.stop("It is in.")
    await editor.prompt(LONG * 2)
    plan = section(await brief_of(app, editor), "Approved plan")
    assert 'after "Plan the leeway"' in plan
    assert "2. Cover it in test_signer.py" in plan


async def test_a_plan_that_was_only_proposed_is_not_approved(app, repo, tmp_path):
    async def brief_after(*more):
        plan = {"type": "item_completed", "item": {"type": "Plan", "text": PLAN}}
        path = rollout(tmp_path / "one.jsonl", typed("Plan the leeway"), plan, *more)
        await app.call("import_files", paths=[str(path)], folder=str(repo))
        return (await app.call("get_brief", repo))["text"]

    assert "Approved plan" not in await brief_after(typed("No, think again"))
    approved = await brief_after(typed("No, think again"), typed("Implement the plan."))
    assert "Add a margin" in approved.partition("Approved plan")[2]


async def test_cursor_answers_by_id(app, repo, section):
    cursor = Editor(app, "cursor", repo)
    options = [{"id": "a", "label": "SQLite"}, {"id": "b", "label": "Plain files"}]
    questions = [
        {"id": "store", "prompt": "Which store?", "options": options},
        {"id": "zone", "prompt": "Which zone?", "options": [{"id": "b", "label": "UTC"}]},
        {"id": "more", "prompt": "What else?"},
    ]
    answers = (
        "User questions responses:\nQuestion store: Selected option(s) a, b\n"
        "Question zone: Selected option(s) b\nQuestion more: be brief"
    )
    await cursor.after("AskQuestion", {"questions": questions}, answers)
    chosen = section(await brief_of(app, cursor), "What the user chose")
    assert '"Which store?"="SQLite, Plain files"\n"Which zone?"="UTC"' in chosen
    assert '"What else?"="be brief"' in chosen


async def test_cursor_updates_some_tasks_of_its_list(app, repo, section):
    cursor = Editor(app, "cursor", repo)
    for merge, *todos in (
        (False, {"id": "old", "content": "Think", "status": "pending"}),
        (False, *({"id": each, "content": each.title(), "status": "pending"} for each in "ab")),
        (True, {"id": "a", "status": "completed"}),
        (True, {"id": "c", "content": "C", "status": "in_progress"}),
    ):
        await cursor.after("TodoWrite", {"merge": merge, "todos": todos})
    listed = section(await brief_of(app, cursor), "Next steps")
    assert listed.endswith("\n- in_progress: C\n- pending: B\n- done: A")


async def test_a_step_may_look_like_an_id(app, repo, section):
    codex = Editor(app, "codex", repo)
    steps = [{"step": each, "status": "pending"} for each in ("fix-tests", "2fa", "Ship it")]
    await codex.after("update_plan", {"plan": steps})
    listed = section(await brief_of(app, codex), "Next steps")
    assert listed.endswith("\n- pending: fix-tests\n- pending: 2fa\n- pending: Ship it")


@pytest.mark.parametrize(
    ("offer", "reply"),
    [
        (OFFER, "ठीक है, पहला वाला विकल्प ही कर दो, बहुत धन्यवाद"),
        (OFFER, "はい、その方法でお願いします。ただしテストも忘れずに追加してください。"),
        (f"{OFFER} Agreed?", f"{LONG}The second one, please."),
    ],
)
async def test_a_reply_is_short_in_any_script(app, repo, section, offer, reply):
    claude = Editor(app, "claude", repo)
    await claude.prompt("Add leeway to the signer")
    await claude.stop(offer)
    await claude.prompt(reply)
    asked = await claude.event("PreCompact", trigger="auto")
    for text in (asked, section(await claude.start("compact"), "Request in hand")):
        assert text.index("Add leeway") < text.index(OFFER) < text.index(reply)


@pytest.mark.parametrize("is_first_task", [True, False])
async def test_a_choice_keeps_its_offer_when_told_to_go_on(app, repo, section, is_first_task):
    claude = Editor(app, "claude", repo)
    if not is_first_task:
        await claude.prompt(LONG)
        await claude.stop("Printed.")
    await claude.prompt("Add leeway to the signer")
    await claude.stop(OFFER)
    await claude.prompt("go with A")
    for step in range(4):
        await claude.stop(f"Step {step} is done. {LONG * 30}")
        await claude.prompt("continue")
    asked = await claude.event("PreCompact", trigger="auto")
    for text in (asked, section(await claude.start("compact"), "Request in hand")):
        assert all(words in text for words in ("Add leeway", "A: a fixed margin", "go with A"))


async def test_the_summarizer_is_given_the_end_of_a_long_request(app, repo):
    claude = Editor(app, "claude", repo)
    await claude.prompt(f"{LONG * 100}Never touch vendor/.")
    assert "Never touch vendor/." in await claude.event("PreCompact", trigger="auto")
