import asyncio
import errno
import os
import shutil

import pytest

from forestay.core.scope import Scope
from forestay.features.briefing import context_file, plain_files
from forestay.features.briefing.document import MarkedFile
from forestay.features.notes import store as notes
from forestay.server import context_files as worker
from tests.features.plan.samples import (
    TIDES,
    add_rule,
    add_worktree,
    make_plan,
    read,
    refusal,
    write,
)
from tests.harness.git import git
from tests.harness.waiting import eventually

DAY = 86_400


@pytest.fixture(autouse=True)
def quick_follow(monkeypatch):
    monkeypatch.setattr(worker, "FOLLOW_SECONDS", 0.02)


@pytest.fixture
async def file(app, repo):
    await make_plan(app, repo)
    return repo / "CONTEXT.md"


def holds(file, text):
    return eventually(lambda: file.exists() and text in file.read_text())


def is_marked(file):
    return any(line.startswith("[!] STALE") for line in file.read_text().splitlines())


async def noticed(app, state):
    """Waits for the worker alone, since every tool that reports also looks."""
    files = app.runtime.shared(context_file.ContextFiles).by_root
    await eventually(lambda: any(file.disk.condition.state == state for file in files.values()))


async def test_no_file_appears_without_a_plan_prune_or_checkpoint(app, repo):
    await app.call("get_current_focus", repo)
    await add_rule(app, repo, "Use tabs")
    await app.call("context_add", repo, content="Hello")
    await context_file.refresh(app.runtime, await read(app, repo, lambda scope: scope.checkout))
    status = await app.call("context_status", repo)
    assert (status["context_file"], status["stale"], status["messages"]) == (None, False, 1)
    assert os.listdir(repo) == [".git"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("initialize_master_plan", TIDES),
        ("context_prune", {}),
        ("context_checkpoint", {"name": "a"}),
    ],
)
async def test_the_file_is_on_disk_when_the_call_returns(app, repo, tool, arguments):
    await add_rule(app, repo, "Use tabs")
    await app.call("context_add", repo, content="Hello")
    result = await app.call(tool, repo, **arguments)
    assert result["context_file"] == str(repo / "CONTEXT.md")
    brief = await app.call("get_brief", repo)
    assert "Use tabs" in brief["text"]
    assert brief["text"] in (repo / "CONTEXT.md").read_text()


async def test_fifty_subfolders_share_one_file_that_git_does_not_see(app, repo):
    await app.call("context_add", repo, content="Hello")
    for number in range(50):
        (folder := repo / f"part{number}").mkdir()
        await app.call("context_prune", folder)
    assert list(repo.rglob("CONTEXT*")) == [repo / "CONTEXT.md"]
    assert git(repo, "status", "--porcelain") == ""
    assert (repo / ".git/info/exclude").read_text().count("/CONTEXT.md\n") == 1


async def test_it_follows_changes_and_keeps_the_users_text_and_mode(app, repo, file):
    file.write_text(f"Mine above\n{file.read_text()}Mine below\n")
    file.chmod(0o664)
    await add_rule(app, repo, "Use tabs")
    await holds(file, "Use tabs")
    document = MarkedFile.parse(file.read_bytes())
    assert (document.before, document.after) == ("Mine above\n", "\nMine below\n")
    assert file.stat().st_mode & 0o777 == 0o664


async def test_a_save_during_our_write_is_not_lost(tmp_path):
    file = tmp_path / "notes"
    file.write_text("one")

    def shout(old):
        if old == b"one":
            file.write_text("one two")
        return old.upper()

    plain_files.update(file, shout, new_mode=0o600)
    assert (file.read_text(), os.listdir(tmp_path)) == ("ONE TWO", ["notes"])


async def test_a_stream_of_writes_costs_few_briefs(app, repo, file, monkeypatch):
    monkeypatch.setattr(worker, "FOLLOW_SECONDS", 1)
    files, written = app.runtime.shared(context_file.ContextFiles), []
    write = files.by_root[repo].write
    monkeypatch.setattr(
        files.by_root[repo], "write", lambda **given: written.append(1) or write(**given)
    )
    for number in range(40):
        await app.call("context_add", repo, content=f"Step {number}")
    await eventually(lambda: "Step 39" in file.read_text())
    assert 1 <= len(written) <= 10


async def test_capture_shows_only_once_it_asks_and_never_brings_a_file_back(app, repo, start):
    agent = await start()
    await make_plan(app, repo)
    await app.restart()
    file, checkout = repo / "CONTEXT.md", await read(app, repo, lambda scope: scope.checkout)
    await app.call("context_status", repo)
    await agent.asked("Draw the chart")
    await app.call("context_status", repo)
    assert "Draw the chart" not in file.read_text()
    await context_file.refresh(app.runtime, checkout)
    assert "Draw the chart" in file.read_text()
    file.unlink()
    await context_file.refresh(app.runtime, checkout)
    assert not file.exists()


async def test_worktrees_share_rules_but_not_sessions(app, repo, file):
    other = add_worktree(repo)
    await app.call("context_add", other, content="Fix the legend", role="user")
    await app.call("context_prune", other)
    await add_rule(app, repo, "Use tabs")
    await holds(other / "CONTEXT.md", "Use tabs")
    await holds(file, "Use tabs")
    assert "Fix the legend" in (other / "CONTEXT.md").read_text()
    assert "Fix the legend" not in file.read_text()
    assert git(other, "status", "--porcelain") == ""


async def test_a_removed_worktree_leaves_no_trace(app, repo, file):
    inner = repo / "trees" / "fix"
    git(repo, "worktree", "add", "-q", inner)
    await app.call("context_prune", inner)
    git(repo, "worktree", "remove", inner)
    await add_rule(app, repo, "Use tabs")
    await noticed(app, "root_missing")
    assert not inner.exists()
    assert "trees" not in (repo / ".git/info/exclude").read_text()


@pytest.mark.parametrize("kind", ["file", "symlink", "dangling", "folder", "pipe"])
async def test_it_steps_aside_for_a_context_file_that_is_not_ours(app, repo, tmp_path, kind):
    theirs, target = repo / "CONTEXT.md", tmp_path / "target"
    target.write_text("theirs")
    {
        "file": lambda: theirs.write_text("theirs"),
        "symlink": lambda: theirs.symlink_to(target),
        "dangling": lambda: theirs.symlink_to(tmp_path / "nothing"),
        "folder": theirs.mkdir,
        "pipe": lambda: os.mkfifo(theirs),
    }[kind]()
    before = plain_files.signature(theirs)
    made = await app.call("initialize_master_plan", repo, **TIDES)
    assert made["context_file"] == str(repo / "CONTEXT.forestay.md")
    assert (await app.call("context_file_name", repo))["name"] == "CONTEXT.forestay.md"
    assert (plain_files.signature(theirs), target.read_text()) == (before, "theirs")
    assert "/CONTEXT.md\n" not in (repo / ".git/info/exclude").read_text()


async def test_with_both_names_taken_by_symlinks_the_plan_is_still_stored(app, repo, tmp_path):
    for name in ("CONTEXT.md", "CONTEXT.forestay.md"):
        (repo / name).symlink_to(tmp_path / "target")
    made = await app.call("initialize_master_plan", repo, **TIDES)
    assert (made["context_file"], made["context_file_state"]) == (None, "unwritable")
    assert "symlink" in made["context_file_notice"]
    assert not (tmp_path / "target").exists()
    assert (await app.call("get_current_focus", repo))["vision"] == TIDES["vision"]


async def test_a_file_that_the_user_takes_over_is_left_alone_and_shown_by_git(app, repo, file):
    file.write_text("All mine now")
    status = await app.call("context_status", repo)
    assert status["context_file"] == str(repo / "CONTEXT.forestay.md")
    assert status["context_file_state"] == "edited"
    assert file.read_text() == "All mine now"
    assert git(repo, "status", "--porcelain") == "?? CONTEXT.md\n"


@pytest.mark.parametrize("tool", ["get_current_focus", "context_status"])
async def test_it_goes_stale_by_itself_and_the_next_call_says_so_once(app, repo, file, tool):
    app.clock.advance(DAY - 1)
    assert not (await app.call(tool, repo))["stale"]
    app.clock.advance(2)
    await eventually(lambda: is_marked(file))
    assert (await app.call("list_projects"))["projects"][0]["stale"]
    assert is_marked(file)
    assert (await app.call(tool, repo))["stale"]
    assert not is_marked(file)
    assert not (await app.call(tool, repo))["stale"]


async def test_a_date_put_back_in_the_file_makes_it_stale(app, repo, file):
    lines = file.read_text().split("\n")
    file.write_text(
        "\n".join(["<!-- forestay:begin written_at=2020-01-01T00:00:00Z -->", *lines[1:]])
    )
    await eventually(lambda: is_marked(file))
    assert (await app.call("context_status", repo))["stale"]


async def test_it_goes_stale_while_the_daemon_is_down(app, repo, file):
    await app.stop()
    app.clock.advance(2 * DAY)
    await app.start()
    await eventually(lambda: is_marked(file))


async def test_a_restart_does_not_renew_a_file_that_has_nothing_new(app, repo, file):
    await write(app, repo, Scope.mark_changed)
    await app.stop()
    app.clock.advance(2 * DAY)
    await app.start()
    checkout = await read(app, repo, lambda scope: scope.checkout)
    await eventually(lambda: is_marked(file))
    await context_file.rewrite_project(app.runtime, checkout.project_id)
    assert (await app.call("context_status", repo))["stale"] is True


async def test_a_write_that_a_crash_cut_off_is_made_at_the_next_start(app, repo, file):
    behind = file.read_bytes()
    await add_rule(app, repo, "Use tabs")
    await app.stop()
    file.write_bytes(behind)
    (draft := repo / ".CONTEXT.md.0badf00d.tmp").write_text("half")
    await app.start()
    await holds(file, "Use tabs")
    assert not draft.exists()


async def test_the_same_brief_leaves_the_file_untouched(app, repo, file):
    before = plain_files.signature(file)
    app.clock.advance(60)
    await app.call("refresh_context_file", repo)
    assert plain_files.signature(file) == before


@pytest.mark.parametrize(
    ("state", "words", "meddle"),
    [
        ("deleted", "deleted", lambda file: file.unlink()),
        ("deleted", "deleted", lambda file: file.write_text("")),
        ("edited", "between", lambda file: file.write_text(file.read_text().replace("tide", "x"))),
        ("edited", "outside", lambda file: file.write_text(file.read_text() + "Mine")),
    ],
)
async def test_meddling_is_noticed_reported_once_and_mended(app, repo, file, state, words, meddle):
    meddle(file)
    await noticed(app, state)
    status = await app.call("context_status", repo)
    assert status["context_file_state"] == state
    assert words in status["context_file_notice"]
    assert TIDES["vision"] in file.read_text()
    assert (await app.call("context_status", repo))["context_file_state"] == "ok"


async def test_the_watcher_sees_an_edit_without_a_sweep(app, repo, file, monkeypatch):
    await app.stop()
    monkeypatch.setattr(app.clock, "sleep", lambda _: asyncio.Event().wait())
    await app.start()
    disk = app.runtime.shared(context_file.ContextFiles).by_root

    async def edit_is_seen():
        with file.open("a") as opened:
            opened.write("more\n")
        await asyncio.sleep(0.3)
        return repo in disk and disk[repo].disk.condition.state == "edited"

    await eventually(edit_is_seen)


async def test_a_vanished_root_and_an_odd_name_stop_nothing(app, repo, file, make_repo):
    await make_plan(app, gone := make_repo("gone"))
    app.clock.advance(1)
    shutil.rmtree(gone)
    (repo / os.fsdecode(b"\xff\xfe")).touch()
    await noticed(app, "root_missing")
    listed = {each["root"]: each for each in (await app.call("list_projects"))["projects"]}
    assert not listed[str(gone)]["exists"]
    assert listed[str(gone)]["context_file_state"] == "root_missing"
    app.clock.advance(2 * DAY)
    await eventually(lambda: is_marked(file))
    assert app.runtime.health["watcher"] == "ok"
    assert not gone.exists()


async def test_a_read_only_folder_is_reported_and_the_file_catches_up(app, repo, file, monkeypatch):
    def refuse(*_, **__):  # Permissions would not stop a test that runs as root.
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    with monkeypatch.context() as patch:
        patch.setattr(plain_files, "write_atomically", refuse)
        await add_rule(app, repo, "Use tabs")
        await noticed(app, "unwritable")
        focus = await app.call("get_current_focus", repo)
        assert focus["rules"][0]["description"] == "Use tabs"
        assert "Read-only file system" in focus["context_file_notice"]
    await holds(file, "Use tabs")
    assert (await app.call("context_status", repo))["context_file_state"] == "ok"


async def test_the_file_moves_with_its_folder(app, repo, file):
    moved = repo.rename(repo.with_name("renamed"))
    await add_rule(app, moved, "Use tabs")
    await holds(moved / "CONTEXT.md", "Use tabs")
    assert not repo.exists()


async def test_a_read_after_a_rename_finds_the_file_and_refreshes_it(app, repo, file):
    moved = repo.rename(repo.with_name("store")) / file.name
    app.clock.advance(2 * DAY)
    focus = await app.call("get_current_focus", moved.parent)
    assert (focus["stale"], focus["context_file"], is_marked(moved)) == (True, str(moved), False)


async def test_rewriting_a_project_drops_erased_text_even_at_the_same_revision(app, repo, file):
    await app.call("append_scratchpad", repo, tag="db", content="The host is heron")
    await holds(file, "heron")
    checkout = await read(app, repo, lambda scope: scope.checkout)
    await app.runtime.database.write(lambda tx: tx.execute("DELETE FROM notes").rowcount)
    assert await read(app, repo, notes.count_notes) == 0
    assert await context_file.rewrite_project(app.runtime, checkout.project_id) == []
    assert "heron" not in file.read_text() + (await app.call("get_brief", repo))["text"]


async def test_the_setting_turns_the_file_off(app, repo):
    await app.restart(context_file=False)
    assert (await app.call("initialize_master_plan", repo, **TIDES))["context_file"] is None
    assert "turned off" in (await refusal(app.call("refresh_context_file", repo))).message
    assert os.listdir(repo) == [".git"]


async def test_briefs_and_writes_never_fail_a_commit(app, repo, file):
    def commit_in_a_loop():
        for number in range(10):
            (repo / "work.txt").write_text(str(number))
            git(repo, "add", "-A")
            git(repo, "commit", "-q", "-m", "Work")

    await app.call("create_handoff", repo, summary="Begun", brokenFeatures=[], nextSteps=[])
    committing = asyncio.create_task(asyncio.to_thread(commit_in_a_loop))
    while not committing.done():
        await app.call("context_add", repo, content=f"Note {os.urandom(4).hex()}")
        await app.call("context_prune", repo)
        await app.call("get_current_focus", repo)
    await committing
    assert git(repo, "ls-files") == "work.txt\n"
    assert (await app.call("get_current_focus", repo))["handoff"]["commitsSince"] == 10
