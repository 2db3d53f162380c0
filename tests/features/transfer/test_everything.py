"""An import finds every editor's sessions, or says what it could not read."""

import gzip
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from forestay.agents.hooks.installation import write_launcher
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import ANSWER, ASK, COMMAND, OUTPUT, write
from tests.features.transfer.test_transcripts import contents
from tests.harness.editors import Editor, InstalledEditor

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

pytestmark = pytest.mark.usefixtures("home")


def database(path, script, table="", rows=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as file, file:
        file.executescript(script)
        for row in rows:
            cells = [json.dumps(cell) if isinstance(cell, dict) else cell for cell in row]
            file.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", cells)
    return path


def opencode_v2(path, folder, *more):
    run = {"status": "completed", "input": {"command": COMMAND}}
    run["content"] = [{"type": "text", "text": OUTPUT}]
    content = [{"type": "tool", "id": "c1", "name": "shell", "state": run}]
    messages = [
        ("model-switched", {}),
        ("user", {"text": ASK}),
        ("assistant", {"content": [*content, {"type": "text", "text": ANSWER}]}),
        *more,
    ]
    script = f"""
        CREATE TABLE session (id); CREATE TABLE message (id); CREATE TABLE part (id);
        CREATE TABLE session_v2 (id, parent_id, directory);
        CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
        INSERT INTO session_v2 VALUES ('ses_2', NULL, '{folder}');
    """
    rows = [(f"m{n}", "ses_2", kind, n, n + 1, data) for n, (kind, data) in enumerate(messages)]
    return database(path, script, "session_message", rows)


def cursors_database(path, folder, chat):
    tool = {"name": "run_terminal_cmd", "rawArgs": json.dumps({"command": COMMAND})}
    tool["result"] = json.dumps({"output": OUTPUT})
    bubbles = [
        {"type": 1, "text": ASK},
        {"type": 2, "toolFormerData": tool},
        {"type": 2, "text": ANSWER},
    ]
    about = {
        "fullConversationHeadersOnly": [{"bubbleId": n} for n in range(len(bubbles))],
        "workspaceIdentifier": {"uri": {"fsPath": str(folder)}},
    }
    rows = [(f"composerData:{chat}", about), ("composerData:draft", None)]
    rows += [(f"bubbleId:{chat}:{n}", bubble) for n, bubble in enumerate(bubbles)]
    return database(path, "CREATE TABLE cursorDiskKV (key, value)", "cursorDiskKV", rows)


def cursors_transcript(folder, chat):
    slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    path = Path.home() / f".cursor/projects/{slug}/agent-transcripts/{chat}/{chat}.jsonl"
    return write(path, samples.cursor())


def claudes_transcript(folder, session="s1"):
    records = [
        record | {"sessionId": session, "uuid": f"{session}{n}"}
        for n, record in enumerate(samples.claude(str(folder)))
    ]
    return write(Path.home() / f".claude/projects/any/{session}.jsonl", records)


async def imported(app, *words, cwd=None):
    done = await app.cli("import", "--json", *words, check=False, cwd=cwd)
    return json.loads(done.stdout) | {"exit": done.returncode}


async def test_with_no_path_each_editors_sessions_go_to_their_projects(app, make_repo):
    names = ("claude", "codex", "opencode", "copilot", "qwen", "cursor-ide", "cursor", "vscode")
    user, repos = Path.home(), {name: make_repo(f"my_{name}.app") for name in names}
    claudes_transcript(repos["claude"])
    rollout = samples.jsonl(samples.codex()).replace("/work/shop", str(repos["codex"]))
    write(user / ".codex/archived_sessions/a.jsonl.zst", []).write_bytes(
        zstd.compress(rollout.encode())
    )
    opencode_v2(user / ".local/share/opencode/opencode.db", repos["opencode"])
    write(user / ".copilot/session-state/s1/events.jsonl", samples.copilot(str(repos["copilot"])))
    write(user / ".qwen/projects/any/chats/s1.jsonl", samples.qwen(str(repos["qwen"])))
    cursors_transcript(repos["cursor"], "c1")
    cursors_database(
        user / ".config/Cursor/User/globalStorage/state.vscdb", repos["cursor-ide"], "c2"
    )
    cursors_transcript(repos["cursor-ide"], "c2")
    storage = user / ".config/Code/User/workspaceStorage/1f"
    write(storage / "workspace.json", {"folder": repos["vscode"].as_uri()})
    write(storage / "chatSessions/s1.jsonl", samples.vscode_changes())
    write(storage / "GitHub.copilot-chat/transcripts/s1.jsonl", samples.vscode_log())

    report = await imported(app)

    assert (report["exit"], report["errors"], report["warnings"]) == (0, [], [])
    assert report["projects"] == list(map(str, repos.values()))
    for project, session in zip(report["projects"], report["sessions"], strict=True):
        stored = await contents(app, project, session)
        assert [stored.count(each) for each in (ASK, COMMAND, ANSWER)] == [1, 1, 1], project
    assert "Nothing new to add" in (await app.cli("import")).stdout


async def test_with_no_transcripts_it_says_so(app):
    assert "No editor has transcripts" in (await app.cli("import")).stdout


async def test_with_no_path_what_has_no_place_is_left_out_and_counted(app, home, repo, make_repo):
    private = make_repo("private")
    home.config_file.write_text(f"exclude = {json.dumps([str(private)])}\n")
    for session, folder in {"a": repo, "b": private, "c": "/gone/shop", "off": repo}.items():
        claudes_transcript(folder, session)
    write(Path.home() / ".codex/sessions/nowhere.json", samples.chat())
    write_launcher(home)
    InstalledEditor(home, "claude", repo, "off", variables={"FORESTAY_OFF": "1"}).start()

    report = await imported(app, cwd=repo)

    assert (report["exit"], report["projects"], len(report["sessions"])) == (0, [str(repo)], 1)
    assert report["left_out"] == {"excluded": 2, "no_project": 2}
    assert "/gone/shop, which is not on this machine" in report["warnings"][0]


async def test_with_no_path_a_named_project_gets_only_its_own(app, repo, make_repo):
    claudes_transcript(repo, "a")
    claudes_transcript(make_repo("blog"), "b")

    report = await imported(app, "--project", repo)

    assert (report["projects"], report["left_out"]) == ([str(repo)], {"other_project": 1})


@pytest.mark.parametrize("place", [".claude/worktrees/x", "../beside"])
async def test_a_removed_worktrees_session_joins_its_repository(app, load, repo, tmp_path, place):
    await app.call("add_rule", repo, description="Use tabs", rationale="Habit", severity="warn")
    worktree = (repo / place).resolve()
    git = ["git", "-C", repo, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", "--detach", worktree], check=True)
    shutil.rmtree(worktree)

    report = await load(claudes_transcript(worktree / "src"), into=tmp_path, prefer_recorded=True)

    assert (report["projects"], report["messages"]) == ([str(repo)], 5)


@pytest.mark.parametrize("pack", [zstd.compress, gzip.compress])
async def test_a_compressed_file_is_read_and_a_cut_one_is_named(load, tmp_path, pack):
    (folder := tmp_path / "sessions").mkdir()
    packed = pack(samples.jsonl(samples.codex()).encode())
    (folder / "whole.jsonl.zst").write_bytes(packed)
    (folder / "cut.jsonl.zst").write_bytes(packed[:-30])

    report = await load(folder)

    assert (report["messages"], report["failed"]) == (5, 1)
    assert "cut.jsonl.zst is compressed, and cut short" in report["errors"][0]


STRANGERS = {
    "file": lambda path: write(path, [{"speaker": "human", "says": ASK}]),
    "document": lambda path: write(path, {"turns": [{"q": ASK, "a": ANSWER}]}),
    "text": lambda path: path.write_text(f"user:\n{ASK}\n"),
    "roles": lambda path: write(path, [{"role": "user", "utterance": ASK}]),
    "records": lambda path: write(path, [{"type": "summary"}, {"type": "said", "words": ASK}]),
    "table": lambda path: database(path, "CREATE TABLE message_v3 (a)", "message_v3", [[ASK]]),
    "sessions": lambda path: database(path, "CREATE TABLE session_v2 (a)", "session_v2", [[ASK]]),
}


@pytest.mark.parametrize("stranger", STRANGERS)
async def test_conversation_in_an_unknown_shape_is_named(app, repo, tmp_path, stranger):
    write(tmp_path / "found/settings.json", {"theme": "dark"})
    STRANGERS[stranger](tmp_path / "found/chat")

    done = await app.cli("import", tmp_path / "found", "--project", repo, check=False)

    assert done.stderr.startswith(f"Unread: {tmp_path}/found/chat")
    assert (done.returncode, "Nothing new" in done.stdout) == (1, False)
    assert "Left 1 file unread" in done.stdout


async def test_a_part_in_an_unknown_shape_is_named_and_the_rest_is_read(load, repo, tmp_path):
    path = opencode_v2(tmp_path / "opencode.db", repo, ("user", {"parts": [{"text": "More"}]}))

    report = await load(path)

    assert (report["messages"], report["unread"]) == (4, 1)


def respelt(value, keeps_key):
    """Give every text that was said a shape that no editor has, as a later version might."""
    if isinstance(value, list | tuple):
        return [respelt(each, keeps_key) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {}
    for key, each in value.items():
        if key not in ("text", "content", "message") or not isinstance(each, str):
            fields[key] = respelt(each, keeps_key)
        else:
            fields |= {key: {"rich": [each]}} if keeps_key else {"body": each}
    return fields


@pytest.mark.parametrize("keeps_key", [True, False])
@pytest.mark.parametrize("sample", [*samples.ALL, samples.cursor, samples.vscode_changes])
async def test_a_known_record_with_its_text_in_an_unknown_shape_is_named(
    load, tmp_path, sample, keeps_key
):
    assert (await load(write(tmp_path / "usual", sample())))["unread"] == 0

    report = await load(write(tmp_path / "later", respelt(sample(), keeps_key)))

    assert report["unread"] == 1
    assert report["errors"][0].startswith(f"Unread: {tmp_path}/later")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("bubbleId:", "bubbleV2:"),
        ("composerData:", "composerV2:"),
        ("fullConversationHeadersOnly", "headers"),
        ('"text"', '"body"'),
    ],
)
async def test_cursors_chats_in_an_unknown_layout_are_named(app, repo, old, new):
    path = Path.home() / ".config/Cursor/User/globalStorage/state.vscdb"
    with closing(sqlite3.connect(cursors_database(path, repo, "c1"))) as file, file:
        query = "UPDATE cursorDiskKV SET key = replace(key, :a, :b), value = replace(value, :a, :b)"
        file.execute(query, {"a": old, "b": new})

    report = await imported(app)

    assert (report["exit"], report["unread"]) == (1, 1)
    assert report["errors"][0].startswith(f"Unread: {path}")


@pytest.mark.parametrize("emptied", ["composerData:c2", "bubbleId:c2:*", "*:c2*"])
async def test_a_chat_whose_rows_cursor_has_emptied_is_not_unread(app, repo, emptied):
    path = Path.home() / ".config/Cursor/User/globalStorage/state.vscdb"
    with closing(sqlite3.connect(cursors_database(path, repo, "c1"))) as file, file:
        file.execute(
            "INSERT INTO cursorDiskKV SELECT replace(key, 'c1', 'c2'), value FROM cursorDiskKV"
        )
        file.execute("UPDATE cursorDiskKV SET value = NULL WHERE key GLOB ?", (emptied,))

    report = await imported(app)

    assert (report["exit"], report["errors"], report["messages"]) == (0, [], 4)


async def test_an_import_adds_nothing_to_what_cursors_hooks_stored(app, load, repo):
    cursor = Editor(app, "cursor", repo, "c1")
    await cursor.prompt(ASK)
    await cursor.ran(COMMAND, OUTPUT)
    await cursor.stop(ANSWER)

    assert (await load(cursors_transcript(repo, "c1")))["messages"] == 0
