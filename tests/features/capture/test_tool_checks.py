import pytest

from forestay.agents.known import HOOKED
from forestay.base.errors import ForestayError
from forestay.features.capture import hooks
from tests.features.plan.samples import add_rule
from tests.harness.editors import verdict_of

RULE = "Leave the generated client alone"
PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-a\n+b\n*** End Patch\n"
EDITS = {
    "claude": lambda path: ("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}),
    "codex": lambda path: ("apply_patch", {"command": PATCH.format(path)}),
    "gemini": lambda path: ("replace", {"file_path": path, "old_string": "a", "new_string": "b"}),
    "opencode": lambda path: ("edit", {"filePath": path, "oldString": "a", "newString": "b"}),
    "copilot": lambda path: ("Edit", {"path": path, "old_str": "a", "new_str": "b"}),
    "qwen": lambda path: ("edit", {"file_path": path, "old_string": "a", "new_string": "b"}),
    "cursor": lambda path: ("Write", {"file_path": path, "content": "b"}),
    "vscode": lambda path: ("replace_string_in_file", {"filePath": path, "newString": "b"}),
}


async def forbid(app, repo, severity):
    forbids = {"paths": ["generated/**"], "terms": ["eval"]}
    await add_rule(app, repo, RULE, rationale="It is rebuilt", severity=severity, forbids=forbids)


async def outcomes(app, repo):
    hits = (await app.call("capture_status", repo, limit=100))["hits"]
    return [(hit["outcome"], hit["target"]) for hit in reversed(hits)]


@pytest.mark.parametrize("client", HOOKED)
async def test_an_error_rule_denies_every_time(app, editor, repo, client):
    await forbid(app, repo, "error")
    agent = editor(client, repo)

    for _ in range(2):
        reason = await agent.before(*EDITS[client](str(repo / "generated/api.py")))
        assert RULE in reason
        assert "It is rebuilt" in reason
        assert verdict_of(agent.reply) == "deny"

    assert await outcomes(app, repo) == [("denied", "generated/api.py")] * 2


@pytest.mark.parametrize("client", HOOKED)
async def test_a_call_that_breaks_nothing_gets_no_output(app, editor, repo, client):
    await forbid(app, repo, "error")
    agent = editor(client, repo)
    await agent.start()
    assert await agent.before(*EDITS[client]("src/api.py")) == ""
    assert await agent.will_run("cat generated/api.py") == ""
    assert await agent.ran("cat generated/api.py") == ""
    assert await outcomes(app, repo) == []


@pytest.mark.parametrize("client", HOOKED)
async def test_a_warning_comes_once_for_each_target(app, editor, repo, client):
    await forbid(app, repo, "warn")
    agent, heard = editor(client, repo), []
    await agent.start()

    for name in ("a", "a", "b"):
        edit = EDITS[client](f"generated/{name}.py")
        before = await agent.before(*edit)
        assert "deny" not in str(agent.reply)
        heard.append((RULE in before, RULE in await agent.after(*edit)))

    warned = (False, True) if client in ("gemini", "qwen", "cursor") else (True, False)
    assert heard == [warned, (False, False), warned]
    assert [outcome for outcome, _ in await outcomes(app, repo)] == ["warned", "repeated", "warned"]


async def test_each_session_gets_its_own_warning(app, editor, repo):
    await forbid(app, repo, "warn")
    for _ in range(2):
        assert RULE in await editor("claude", repo).before(*EDITS["claude"]("generated/a.py"))


async def test_a_term_only_warns_and_a_denial_does_not_use_that_up(app, claude, repo):
    await forbid(app, repo, "error")
    await claude.before("Write", {"file_path": "generated/a.py", "content": "eval(x)"})

    assert RULE in await claude.before("Write", {"file_path": "a.py", "content": "eval(x)"})
    assert "permissionDecision" not in claude.reply["hookSpecificOutput"]


async def test_a_relative_path_starts_where_the_command_runs(app, editor, repo):
    await forbid(app, repo, "error")
    (repo / "generated").mkdir()
    assert RULE in await editor("claude", repo / "generated").will_run("touch api.py")
    call = {"command": "touch api.py", "workdir": "generated"}
    assert RULE in await editor("opencode", repo).before("bash", call)


async def test_a_project_reached_by_a_symlink_is_guarded(app, editor, repo, tmp_path):
    await forbid(app, repo, "error")
    link = tmp_path / "link"
    link.symlink_to(repo)
    agent = editor("claude", link)
    assert RULE in await agent.before(*EDITS["claude"](str(link / "generated/api.py")))
    assert RULE in await agent.will_run("touch generated/api.py")


async def test_a_call_is_denied_even_if_the_hit_cannot_be_logged(app, claude, repo, monkeypatch):
    def full_disk(*_):
        raise ForestayError("storage", "The disk is full.")

    await forbid(app, repo, "error")
    monkeypatch.setattr(hooks, "_record", full_disk)
    assert RULE in await claude.will_run("touch generated/api.py")


async def test_status_shows_the_latest_hits(app, claude, repo):
    await forbid(app, repo, "error")
    await claude.will_run("touch generated/api.py")
    printed = (await app.cli("status", cwd=repo)).stdout
    assert "generated/api.py" in printed
    assert RULE in printed
