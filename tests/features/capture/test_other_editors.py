"""What Copilot CLI, Qwen Code, Cursor and VS Code each do differently from the usual hooks."""

import json
import os
import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest

from forestay.agents.hooks import payloads
from forestay.agents.known import EDITORS
from forestay.base.text import compact_json
from forestay.core.scope import Caller
from forestay.edge import hook_fallback
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import logged, write
from tests.features.capture.test_tool_checks import RULE, forbid, outcomes
from tests.harness.editors import Payloads, files_holding, verdict_of

SESSION_TOOLS = ("context_get", "get_current_focus")


async def clients(app, repo):
    query = "SELECT client FROM sessions ORDER BY id"
    return await app.runtime.database.read(lambda tx: [row[0] for row in tx.execute(query)])


@pytest.mark.parametrize("client", ["cursor", "vscode"])
@pytest.mark.parametrize("borrowed_first", [True, False])
async def test_an_event_through_two_hooks_counts_once(app, editor, repo, client, borrowed_first):
    await forbid(app, repo, "error")
    routes = [editor(client, repo, "s", hook=hook) for hook in (client, "claude")]
    source = Payloads(client, repo, "s")

    async def by_both(payload):
        return [await route.send(payload) for route in routes[:: -1 if borrowed_first else 1]]

    assert [RULE in told for told in await by_both(source.start())] == [True, False]
    await by_both(source.prompt("Tidy up"))
    assert [RULE in told for told in await by_both(source.will_run("rm generated/a"))] == [True] * 2
    for _ in range(2):
        await by_both(source.ran("ls", "a"))
    await by_both(source.event("PreCompact", trigger="auto"))

    said = [text for _, text in await routes[0].messages()]
    assert said == ["Tidy up", "ls", "a", "ls", "a"]
    assert await clients(app, repo) == [client]
    assert await outcomes(app, repo) == [("denied", "generated/a")]
    assert len((await app.call("capture_status", repo))["receipts"]) == 1


async def test_cursor_announces_a_command_twice_and_it_is_logged_once(app, editor, repo):
    await forbid(app, repo, "warn")
    cursor = editor("cursor", repo)

    assert await cursor.will_run("rm generated/a") == ""
    assert await cursor.event("beforeShellExecution", command="rm generated/a") == ""
    assert await cursor.event("postToolUseFailure", tool_name="Shell", error_message="No") == ""

    assert RULE in await cursor.ran("ls")
    assert await outcomes(app, repo) == [("warned", "generated/a")]


async def test_cursor_asks_about_a_command_where_it_can_and_else_denies(app, editor, repo):
    await forbid(app, repo, "ask")
    own, borrowed = (editor("cursor", repo, "s", hook=hook) for hook in ("cursor", "claude"))

    async def verdict(agent, event):
        await event
        return verdict_of(agent.reply)

    assert await verdict(borrowed, borrowed.will_run("rm generated/a")) == "deny"
    await own.prompt("Tidy up")
    for agent in (borrowed, own):
        assert await verdict(agent, agent.will_run("rm generated/b")) is None
    assert await verdict(own, own.event("beforeShellExecution", command="rm generated/b")) == "ask"
    assert await verdict(own, own.before("Delete", {"path": "generated/c"})) == "deny"
    assert [outcome for outcome, _ in await outcomes(app, repo)] == ["denied", "asked", "denied"]


async def test_cursor_cannot_ask_about_a_command_that_an_mcp_tool_runs(app, editor, repo):
    await forbid(app, repo, "ask")
    cursor = editor("cursor", repo)

    await cursor.before("MCP:run_command", {"command": "rm generated/a"})

    assert verdict_of(cursor.reply) == "deny"
    assert await outcomes(app, repo) == [("denied", "generated/a")]


async def test_cursors_relative_folder_lies_in_its_workspace(app, editor, repo):
    await forbid(app, repo, "error")
    cursor = editor("cursor", repo)

    await cursor.send(Payloads("cursor", repo).will_run("rm a") | {"cwd": "generated"})

    assert verdict_of(cursor.reply) == "deny"


@pytest.mark.parametrize("route", ["daemon", "spool", "variable"])
@pytest.mark.parametrize("excluded", ["workspace", "cwd"])
async def test_cursors_command_is_excluded_by_its_window_or_its_folder(
    app, editor, home, make_repo, route, excluded
):
    folders = {name: str(make_repo(name)) for name in ("workspace", "cwd")}
    payload = Payloads("cursor", folders["workspace"]).ran("ls", "The secret plan")
    payload["cwd"] = folders["cwd"]
    sent, places = json.dumps(payload).encode(), (str(home.state), str(home.config))
    home.config_file.write_text(f"exclude = {json.dumps([folders[excluded]])}\n")

    if route == "daemon":
        await editor("cursor", folders["workspace"]).send(payload)
    elif route == "spool":
        hook_fallback.without_daemon("cursor", sent, "1", *places)
    else:
        with patch.dict(os.environ, FORESTAY_EXCLUDE=folders[excluded]):
            assert hook_fallback.prepared("cursor", sent, *places) == b""

    assert files_holding("The secret plan", home.state) == []


@pytest.mark.parametrize("hook", ["cursor", "claude"])
async def test_an_excluded_folder_stays_excluded_in_cursor(app, editor, home, repo, hook):
    home.config_file.write_text(f"exclude = {json.dumps([str(repo)])}\n")

    await editor("cursor", repo, hook=hook).prompt("The secret plan")

    assert files_holding("The secret plan", home.state) == []
    assert await clients(app, repo) == []


def test_cursors_call_belongs_to_the_folder_that_holds_its_file():
    fields = Payloads("cursor", "/shop").before("Delete", {"file_path": "/blog/a.md"})
    hook = payloads.parse("cursor", fields | {"workspace_roots": ["/shop", "/blog"]}, "")

    assert (hook.folder, [change.kind for change in hook.call.changes]) == ("/blog", ["delete"])


@pytest.mark.parametrize("client", ["cursor", "vscode"])
async def test_what_a_prompts_hook_cannot_say_comes_after_a_call(app, editor, repo, client):
    agent = editor(client, repo)
    await agent.start()
    await forbid(app, repo, "error")

    assert await agent.prompt("Tidy up") == ""
    assert RULE in await agent.ran("ls")
    await agent.event("PreCompact", trigger="auto")
    assert await agent.prompt("Go on") == ""
    assert "Tidy up" in await agent.ran("ls")
    assert await agent.ran("ls") == ""


@pytest.mark.parametrize("hook", ["copilot", "vscode"])
async def test_vs_code_editing_env_is_guarded_and_not_stored(app, editor, home, repo, hook):
    agent = editor("vscode", repo, hook=hook)
    edit = {
        "filePath": str(repo / ".env"),
        "oldString": "HOST=a",
        "newString": "HOST=inner.example",
    }
    await agent.after("replace_string_in_file", edit, "Now HOST=inner.example")
    await agent.after("multi_replace_string_in_file", {"replacements": [edit]}, "Edited")
    rule = {"description": "Keep out", "rationale": "Secrets", "severity": "error"}
    await app.call("add_rule", repo, **rule, forbids={"paths": [".env"]})

    await agent.before("replace_string_in_file", edit)

    assert agent.reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert files_holding("inner.example", home.state) == []
    assert await clients(app, repo) == ["vscode"]


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        ("vscode", "create_file", {"filePath": "a", "content": "eval(x)"}),
        ("vscode", "insert_edit_into_file", {"filePath": "a", "code": "eval(x)"}),
        ("vscode", "edit_notebook_file", {"filePath": "a", "newCode": "eval(x)"}),
        ("vscode", "apply_patch", {"input": "*** Delete File: generated/a"}),
        ("vscode", "editFiles", {"files": ["generated/a"]}),
        ("vscode", "create_and_run_task", {"task": {"command": "rm", "args": ["generated/a"]}}),
        ("copilot", "Edit", "*** Begin Patch\n*** Delete File: generated/a\n*** End Patch"),
        ("copilot", "Edit", {"command": "insert", "path": "a", "new_str": "eval(x)"}),
        ("copilot", "write_bash", {"shellId": "1", "input": "rm generated/a"}),
        ("qwen", "monitor", {"command": "rm generated/a"}),
        ("qwen", "notebook_edit", {"notebook_path": "a", "new_source": "eval(x)"}),
        ("cursor", "Delete", {"path": "generated/a"}),
        ("cursor", "Write", {"path": "a", "contents": "eval(x)"}),
        ("cursor", "Shell", {"command": "rm a", "working_directory": "generated"}),
    ],
)
async def test_each_tool_that_changes_files_is_guarded(app, editor, repo, client, tool, arguments):
    await forbid(app, repo, "error")
    agent = editor(client, repo)

    await agent.before(tool, arguments)

    assert len(await outcomes(app, repo)) == 1


@pytest.mark.parametrize(
    ("client", "tool"),
    [("copilot", "forestay-{}"), ("cursor", "MCP:{}"), ("vscode", "mcp_forestay_{}")],
)
async def test_our_own_results_are_not_captured(editor, repo, client, tool):
    agent = editor(client, repo)
    await agent.prompt("Catch up")
    await agent.after(tool.format("read_rules"), {}, "Our own result")
    assert await agent.messages() == [("user", "Catch up")]


async def test_copilot_runs_only_our_everyday_tools_unasked(editor, repo):
    copilot, verdicts = editor("copilot", repo), []
    for tool in ("forestay-add_rule", "forestay-amend_plan", "other-add_rule", "Bash"):
        await copilot.before(tool, {})
        verdicts.append(verdict_of(copilot.reply))
    assert verdicts == ["allow", None, None, None]


@pytest.mark.parametrize("is_written_yet", [True, False])
async def test_copilot_is_briefed_again_once_its_summary_is_known(
    app, editor, repo, tmp_path, is_written_yet
):
    await forbid(app, repo, "error")
    records, path, copilot = samples.copilot(), tmp_path / "events.jsonl", editor("copilot", repo)
    if is_written_yet:
        write(path, records[:3])
    await copilot.start("new")
    await copilot.prompt(samples.ASK)
    await copilot.event("PreCompact", transcript_path=str(path))

    assert RULE in await copilot.ran(samples.COMMAND, samples.OUTPUT)
    assert await copilot.ran("pwd") == ""
    write(path, records[:-1])
    assert "summary dropped these" in await copilot.ran("ls")
    write(path, records)
    await copilot.stop(transcript_path=str(path))

    said = [text for _, text in await copilot.messages()]
    assert [said.count(each) for each in (samples.ASK, samples.COMMAND, samples.ANSWER)] == [1] * 3
    assert len((await app.call("capture_status", repo))["receipts"]) == 1


async def test_copilots_todo_table_reaches_the_handoff(app, editor, repo, tmp_path):
    query = "INSERT INTO todos VALUES ('Round each line', 'done'), ('Mend the total', 'pending')"
    with closing(sqlite3.connect(tmp_path / "session.db")) as database:
        database.executescript(f"CREATE TABLE todos (title, status); {query}")
    records = [*samples.copilot()[:3], *samples.copilot_call(3, "sql", {"query": query}, "2 rows")]
    copilot = editor("copilot", repo)

    await copilot.stop(transcript_path=str(write(tmp_path / "events.jsonl", records)))
    await copilot.end()

    assert (await app.call("get_current_focus", repo))["handoff"]["nextSteps"] == ["Mend the total"]


async def test_vs_codes_todo_list_outlasts_a_compaction(editor, repo):
    tasks = [("Round each line", "completed"), ("Mend the total", "not-started")]
    listed = [{"id": n, "title": title, "status": state} for n, (title, state) in enumerate(tasks)]
    agent = editor("vscode", repo)
    await agent.prompt(samples.ASK)
    await agent.after("manage_todo_list", {"todoList": listed})

    await agent.event("PreCompact")

    assert "Mend the total" in await agent.ran("ls")


async def test_a_turn_that_copilot_wrote_out_of_its_file_is_undone(editor, repo, tmp_path):
    kept, copilot = samples.copilot(), editor("copilot", repo)
    for number, words in ((20, "Drop the tax table"), (21, "Keep the table")):
        path = write(
            tmp_path / "events.jsonl", [*kept, logged("user.message", number, content=words)]
        )
        await copilot.stop(transcript_path=str(path))

    told = await copilot.start("resume")

    assert ("Keep the table" in told, "Drop the tax table" in told) == (True, False)


async def test_qwens_empty_prompts_do_not_take_the_brief(app, editor, repo):
    await forbid(app, repo, "error")
    qwen = editor("qwen", repo)

    assert await qwen.prompt("") == ""
    assert await qwen.prompt("<system-reminder>Plan mode</system-reminder>") == ""
    assert RULE in await qwen.prompt("Tidy up")


@pytest.mark.parametrize(
    ("client", "program"), [("cursor", "cursor-agent"), ("copilot", "copilot"), ("qwen", "qwen")]
)
async def test_a_session_resumed_there_has_the_old_request_after_a_compaction(
    app, editor, repo, tmp_path, client, program
):
    await editor("claude", repo).prompt(samples.ASK)
    (tmp_path / program).write_text('#!/bin/sh\nfor word; do :; done\nprintf %s "$word"\n')
    (tmp_path / program).chmod(0o755)
    started = await app.cli("resume", "--in", client, cwd=repo, env={"PATH": str(tmp_path)})
    agent = editor(client, repo)

    await agent.start()
    await agent.prompt(started.stdout)
    await agent.event("PreCompact", trigger="auto")
    told = await (agent.start("compact") if client == "qwen" else agent.ran("ls"))

    assert samples.ASK not in started.stdout
    assert f"Request in hand\n- {samples.ASK}" in told


PLAN, QUESTION = "Round each line", {"questions": [{"question": "Which?"}]}
REFUSED = "The user rejected this tool call. User feedback: Use make"
CHOSEN = json.dumps({"answers": {"Store": {"selected": ["SQLite"], "skipped": False}}})


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "output", "expected"),
    [
        ("copilot", "exit_plan_mode", {"summary": PLAN}, "Plan approved! Exited.", ("plan", PLAN)),
        ("qwen", "exit_plan_mode", {"plan": PLAN}, "User approved. Start.", ("plan", PLAN)),
        ("copilot", "bash", {"command": "npm test"}, REFUSED, ("refusal", "Use make")),
        ("copilot", "ask_user", {"question": "Which?"}, "User selected: SQLite", None),
        (
            "qwen",
            "ask_user_question",
            QUESTION,
            "User has provided the following answers:\nSQLite",
            None,
        ),
        ("vscode", "vscode_askQuestions", QUESTION, CHOSEN, None),
    ],
)
def test_what_the_user_decided_in_a_tool_is_theirs(client, tool, arguments, output, expected):
    declared = EDITORS[client]
    turn = declared.notices.decision(declared.tools.call(tool, arguments), output, tool == "bash")
    assert (turn.origin, turn.text) == (expected or ("choice", '"Which?"="SQLite"'))


async def test_every_page_fits_what_copilot_shows_whole(app, editor, repo):
    long, copilot = "Tide tables. " * 150, editor("copilot", repo)
    for number in range(20):
        text = f"{number} {long}"
        await copilot.prompt(text)
        await app.call("append_scratchpad", repo, content=text, tag="tides")
        await app.call("add_rule", repo, description=text, rationale=long, severity="warn")
        await app.call(
            "log_decision", repo, question=text, decision=long, rationale="So", impact="low"
        )
    await app.call("create_handoff", repo, summary=long * 20, brokenFeatures=[], nextSteps=[])

    for tool in (
        "read_scratchpad",
        "read_rules",
        "review_decisions",
        "read_handoff",
        *SESSION_TOOLS,
    ):
        arguments = {"session_id": copilot.session} if tool in SESSION_TOOLS else {}
        result = await app.call(tool, repo, caller=Caller("copilot"), **arguments)
        assert 5_000 < len(compact_json(result)) < 20_000, tool
