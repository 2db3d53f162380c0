"""A rule holds wherever the file is, and whatever the daemon is doing."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from forestay.agents.hooks import spool
from forestay.agents.hooks.installation import write_launcher
from forestay.edge.hook_fallback import without_daemon
from tests.harness.editors import InstalledEditor, Payloads
from tests.harness.git import git
from tests.harness.waiting import eventually, wait_until

RULE = {
    "description": "Never edit migrations",
    "rationale": "Users have applied them",
    "severity": "error",
    "forbids": {"paths": ["migrations/**", ".claude/**"], "commands": ["^npm "]},
}


def edit(editor, path):
    return editor.before("Write", {"file_path": str(path), "content": "x"})


@pytest.fixture
async def guarded(app, repo):
    await app.call("add_rule", repo, **RULE)


async def test_a_session_that_moves_to_another_worktree_keeps_the_rules(guarded, claude, repo):
    sibling, nested = repo.with_name("shop-fix"), repo / ".claude/worktrees/x"
    for folder in (sibling, nested):
        git(repo, "worktree", "add", "-q", "--detach", folder)
    await claude.start()
    assert "denied" in await edit(claude, sibling / "migrations/1.sql")
    assert "denied" in await edit(claude, nested / "migrations/1.sql")
    assert await edit(claude, nested / "app.py") == ""
    assert "denied" in await edit(claude, repo / ".claude/settings.json")


@pytest.mark.parametrize("in_home", [False, True])
async def test_a_session_above_the_repository_meets_its_rules(app, guarded, editor, repo, in_home):
    above = editor("claude", Path.home() if in_home else repo.parent)
    await above.start()
    assert "denied" in await edit(above, repo / "migrations/1.sql")
    assert "denied" in await above.will_run(f"cd {repo} && npm ci")
    assert await above.will_run("npm ci") == ""
    assert len((await app.call("capture_status", repo))["hits"]) == 2


async def test_every_tool_that_runs_a_line_is_guarded(guarded, claude):
    for tool in ("Monitor", "mcp__desktop__execute"):
        assert "denied" in await claude.before(tool, {"command": "npm ci"})


async def test_a_bare_layout_is_one_project(app, editor, repo, tmp_path):
    top = tmp_path.resolve() / "tides"
    git(tmp_path, "clone", "-q", "--bare", repo, top / ".bare")
    (top / ".git").write_text("gitdir: ./.bare\n")
    git(top, "worktree", "add", "-q", "main")
    await app.call("add_rule", top / "main", **RULE)
    assert "denied" in await editor("claude", top).will_run("npm ci")


@pytest.mark.parametrize(
    ("store", "pointer", "target"),
    [(".jj/repo/store", ".jj/repo", ".jj/repo"), (".hg/store", ".hg/sharedpath", ".hg")],
)
async def test_other_repositories_have_roots_and_share_rules(
    app, editor, tmp_path, store, pointer, target
):
    main, second = tmp_path.resolve() / "main", tmp_path.resolve() / "second"
    for folder in (main / store, main / "src", (second / pointer).parent):
        folder.mkdir(parents=True)
    (second / pointer).write_text(str(main / target))
    await app.call("add_rule", main / "src", **RULE)
    for folder in (main, main / "src", second):
        assert "denied" in await editor("claude", folder).will_run("npm ci")


async def test_state_under_an_old_root_stays(app, tmp_path):
    (old := tmp_path.resolve() / "main/src").mkdir(parents=True)
    await app.call("add_rule", old, **RULE)
    (old.parent / ".jj/repo").mkdir(parents=True)
    assert (await app.call("read_rules", old))["rules"]


@pytest.mark.parametrize("far", [False, True])
async def test_an_unrelated_repository_takes_nothing_over(app, guarded, repo, tmp_path, far):
    (tmp_path / "far").mkdir()
    moved = repo.rename(tmp_path.resolve() / ("far/shop" if far else "shop-old"))
    repo.mkdir()
    git(repo, "init", "-q")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Something else")
    for _ in range(2):
        assert (await app.call("read_rules", repo))["rules"] == []
        assert (await app.call("read_rules", moved))["rules"]
        await app.call("append_scratchpad", repo, tag="a", content="b")


async def test_a_fresh_clone_at_the_old_path_keeps_the_state(app, guarded, repo):
    moved = repo.rename(repo.with_name("shop-old"))
    git(repo.parent, "clone", "-q", moved, repo)
    assert (await app.call("read_rules", repo))["rules"]


async def test_a_removed_worktree_keeps_its_project(app, guarded, editor, repo, home):
    running, waiting = (repo.with_name(name) for name in ("running", "waiting"))
    for folder in (running, waiting):
        git(repo, "worktree", "add", "-q", "--detach", folder)
    claude = editor("claude", running)
    await claude.start()
    await app.stop()
    payload = json.dumps(Payloads("codex", waiting).prompt("Count the buoys")).encode()
    without_daemon("codex", payload, "1-1", str(home.state), str(home.config))
    for folder in (running, waiting):
        git(repo, "worktree", "remove", "--force", folder)
    await app.start()

    assert "denied" in await claude.will_run("npm ci")
    await claude.prompt("Count the tides")
    assert len((await app.call("context_search", repo, query="count"))["hits"]) == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_the_hook_checks_by_itself_and_its_hits_are_logged_later(daemon, home, repo, how):
    write_launcher(home)
    daemon.call("add_rule", repo, **RULE)
    daemon.process.send_signal(how)
    claude = InstalledEditor(home, "claude", repo)
    assert "Users have applied them" in edit(claude, repo / "migrations/1.sql")
    assert claude.will_run("make") == ""

    daemon.kill()
    daemon.start()
    (hit,) = wait_until(lambda: daemon.call("capture_status", repo)["hits"])
    assert (hit["outcome"], hit["target"]) == ("denied", "migrations/1.sql")


def test_a_call_that_could_not_be_checked_is_counted(daemon, home, repo):
    write_launcher(home)
    daemon.call("add_rule", repo, **RULE)
    daemon.stop()
    for saved in (home.state / "rules").iterdir():
        saved.write_text("{")
    assert InstalledEditor(home, "claude", repo).will_run("npm ci") == ""
    said = "1 tool call not fully checked"
    assert said in daemon.cli("doctor", check=False).stdout
    daemon.start()
    assert said in daemon.cli("status", cwd=repo).stdout
    assert said in daemon.cli("doctor", check=False).stdout


async def test_a_line_that_is_too_long_to_read_is_counted(app, guarded, claude):
    await claude.will_run("true " + "a " * 50_000 + "; npm ci")

    async def counted():
        return (await app.call("capture_health"))["unchecked_calls"]

    assert await eventually(counted) == 1


async def test_lost_events_are_counted_with_their_cause(app, repo, home, monkeypatch):
    def send(number):
        payload = json.dumps(Payloads("claude", repo).prompt(f"Step {number}")).encode()
        without_daemon("claude", payload, f"1-{number}", str(home.state), str(home.config))

    await app.stop()
    monkeypatch.setattr(spool, "MAX_FILES", 2)
    for number in range(5):
        send(number)
    shutil.rmtree(home.state / "spool")
    (home.state / "spool").write_text("")  # Unlike a read-only folder, this stops root too.
    send(5)
    (home.state / "spool").unlink()
    await app.start()

    printed = (await app.cli("status", cwd=repo)).stdout
    assert "3 events lost: the spool was full" in printed
    assert "1 event lost: the state folder could not be written" in printed
