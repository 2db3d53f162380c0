import asyncio
import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from forestay.base.errors import ForestayError
from forestay.features.transfer import imports
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import claude_call, claude_record, write


@pytest.fixture
def path(tmp_path):
    return tmp_path / "transcripts" / "session.jsonl"


@pytest.fixture
def long_transcript(path):
    return write(path, [claude_record(str(n), "assistant", f"Step {n}") for n in range(600)])


async def contents(app, repo, session):
    page = await app.call("context_get", repo, session_id=session)
    return [message["content"] for message in page["messages"]]


@pytest.mark.parametrize("sample", samples.ALL)
async def test_every_format_imports_once(app, repo, load, path, sample):
    first, second = await load(write(path, sample())), await load(path)
    stored = await contents(app, repo, *first["sessions"])
    assert (stored[0], stored[-1], len(stored)) == (samples.ASK, samples.ANSWER, first["messages"])
    assert (second["messages"], second["sessions"]) == (0, first["sessions"])
    assert not (repo / "CONTEXT.md").exists()


async def test_a_half_written_last_line_is_read_once_it_is_whole(load, path):
    whole = write(path, samples.claude()).read_bytes()
    path.write_bytes(whole[:-20])
    report = await load(path)
    assert (report["messages"], report["failed"]) == (4, 0)
    assert "line 10: the line is half written" in report["warnings"][0]
    path.write_bytes(whole)
    assert (await load(path))["messages"] == 1


async def test_a_key_beside_prose_about_passwords_reaches_no_file(app, repo, home, load, path):
    key, prose = "sk-ant-" + "k3Y" * 12, "Passwords are never logged, nor is the reset token."
    records = [
        claude_record("u", "user", f"{prose} Use {key} <private>my salary</private>"),
        *claude_call("c1", "Bash", {"command": f"curl -H 'x-api-key: {key}' localhost"}, key),
        *claude_call("c2", "Read", {"file_path": ".env"}, "HOST=inner.example"),
    ]
    report = await load(write(path, records))
    assert (await contents(app, repo, *report["sessions"]))[0].startswith(prose)
    written = b"".join(file.read_bytes() for file in home.state.rglob("*") if file.is_file())
    assert prose.encode() in written
    assert [text for text in (key, "my salary", "inner.example") if text.encode() in written] == []


async def test_a_folder_is_searched_and_an_original_goes_before_its_fork(app, repo, load, path):
    fork = [{"type": "queue-operation", "timestamp": samples.NOON(30)}, *samples.claude()]
    write(path.with_name("a.jsonl"), [record | {"sessionId": "fork"} for record in fork])
    write(path, samples.claude())
    subagent = claude_record("x", "user", "Look", isSidechain=True, agentId="a1")
    write(path.parent / "s1/subagents/agent-a1.jsonl", [subagent])
    write(path.with_name("settings.json"), {"theme": "dark"})
    path.with_name("notes.md").write_text("[a link](elsewhere)")
    report = await load(path.parent)
    assert (report["messages"], report["skipped"], report["failed"]) == (6, 2, 0)
    assert [len(await contents(app, repo, session)) for session in report["sessions"]] == [5, 0]


async def test_one_bad_file_does_not_stop_the_others(load, path):
    write(path, [*samples.claude(), {"type": "novel"}])
    path.with_name("cut.json").write_text('{\n "messages": [\n  {"role": ')
    report = await load(path.parent, path.with_name("absent"))
    assert (report["messages"], report["unknown_records"], report["failed"]) == (5, 1, 2)
    assert "absent does not exist" in report["errors"][0]
    assert "cut.json, line 3: the file ends too early" in report["errors"][1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it holds no messages"),
        (b"Dear diary\n", "line 1: not valid JSON"),
        (b'{"theme": "dark"}', "the format is unknown"),
        (b"\x89PNG\r\n\x1a\n\0\0\xff", "line 1: the text is neither UTF-8"),
    ],
)
async def test_a_file_that_is_no_transcript_is_refused(app, load, tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    (error,) = (await load(tmp_path / "file"))["errors"]
    assert cause in error
    assert (await app.call("list_projects"))["projects"] == []


async def test_a_transcript_goes_to_the_folder_that_it_records(load, repo, make_repo, path):
    other = make_repo("blog")
    (other / "src").mkdir()

    async def destination(content):
        return (await load(write(path, content), prefer_recorded=True))["projects"]

    assert await destination(samples.claude(str(other / "src"))) == [str(other)]
    hashed = {"projectHash": sha256(str(other).encode()).hexdigest()}
    assert await destination(samples.old_gemini() | hashed) == [str(other)]
    new = make_repo("new")
    (path.parent.parent / ".project_root").write_text(str(new))
    hashed = {"projectHash": sha256(str(new).encode()).hexdigest()}
    assert await destination(samples.old_gemini() | hashed) == [str(new)]
    assert await destination(samples.chat()) == [str(repo)]
    report = await load(write(path, samples.claude("/gone/shop")), prefer_recorded=True)
    assert "/gone/shop, which is not on this machine" in report["errors"][0]


async def test_opencodes_database_reads_like_its_export(load, path, tmp_path):
    export, file = samples.opencode(), tmp_path / "opencode" / "opencode.db"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
            INSERT INTO session VALUES ('ses_1', NULL, '/work/shop', 1);
        """)
        for n, message in enumerate(export["messages"]):
            info, part = json.dumps(message["info"]), json.dumps(message["parts"][0])
            database.execute("INSERT INTO message VALUES (?1, 'ses_1', ?1, ?2)", (n, info))
            database.execute("INSERT INTO part VALUES (?1, ?1, ?2)", (n, part))
    assert (await load(file.parent))["messages"] == 5
    assert (await load(write(path, export)))["messages"] == 0
    assert list(file.parent.iterdir()) == [file]


async def test_a_long_import_reports_progress(app, repo, long_transcript, monkeypatch):
    monkeypatch.setattr(imports, "STEP_SECONDS", 0)
    done = await app.cli("import", long_transcript, "--project", repo, "--json")
    assert "Importing: 49%, 300 new messages" in done.stderr
    assert json.loads(done.stdout)["messages"] == 600


async def test_an_interrupted_import_is_finished_by_the_next(
    app, repo, load, long_transcript, monkeypatch
):
    monkeypatch.setattr(imports, "STEP_SECONDS", 0)
    paused = await app.call("import_files", paths=[str(long_transcript)], folder=str(repo))
    await app.restart()
    with pytest.raises(ForestayError, match="Run it again"):
        await app.call("import_files", ticket=paused["ticket"])
    assert (paused["messages"], (await load(long_transcript))["messages"]) == (50, 550)


async def test_a_file_stays_in_the_project_that_it_began_in(
    app, make_repo, tmp_path, long_transcript, monkeypatch
):
    monkeypatch.setattr(imports, "STEP_SECONDS", 0)
    (folder := tmp_path / "outer" / "plain").mkdir(parents=True)
    report = await app.call("import_files", paths=[str(long_transcript)], folder=str(folder))
    make_repo("outer")
    report = await app.call("import_files", ticket=report["ticket"])
    assert (report["messages"], report["projects"]) == (100, [str(folder)])
    await app.call("remove_project", folder=str(folder))
    with pytest.raises(ForestayError, match="was removed during the import"):
        await app.call("import_files", ticket=report["ticket"])


async def test_four_editors_keep_writing_during_an_import(app, repo, load, long_transcript):
    running = asyncio.create_task(load(long_transcript))

    async def editor(name):
        written = 0
        while not running.done():
            await app.call("context_add", repo, content=f"{name} {written}")
            written += 1
        return written

    written = await asyncio.gather(*map(editor, "abcd"))
    assert (await running)["messages"] == 600
    # The import takes twelve transactions, and every editor gets a turn between them.
    assert min(written) >= 10
    assert (await app.call("context_status", repo))["messages"] == sum(written)


async def test_the_command_says_what_it_did(app, repo, path):
    write(path, [*samples.claude(str(repo)), {"type": "novel"}])
    done = await app.cli("import", path.name, "absent", cwd=path.parent, check=False)
    assert done.stdout.splitlines() == [
        f"Added 5 messages to {repo}. Read 1 session.",
        "Skipped 1 unknown record.",
        "1 file could not be imported.",
    ]
    assert (done.returncode, "absent does not exist" in done.stderr) == (1, True)
