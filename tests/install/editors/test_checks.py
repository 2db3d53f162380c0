import json
import sys

import pytest

from forestay.agents.hooks.installation import launcher_path
from forestay.agents.known import EDITORS
from forestay.base.settings import load_settings
from forestay.install.editor_checks import check_editors
from tests.install.editors.dotfiles import DOTFILES, read_json, write_files


@pytest.fixture
def findings(home):
    def with_status(status, port=None):
        found = check_editors(home, port or load_settings(home).port)
        return [finding for finding in found if finding.status == status]

    return with_status


def test_an_editor_that_is_absent_or_not_set_up_is_a_warning(user, findings):
    (user / ".cursor").mkdir()

    details = {finding.check: finding.detail for finding in findings("warning")}

    assert details == {
        "cursor": "Cursor is not set up.",
        "editors": "Not found: claude, codex, gemini, opencode, copilot, qwen, vscode, "
        "claude-desktop.",
    }


@pytest.mark.parametrize(
    ("editor", "name", "before", "added", "said"),
    [
        ("claude", ".claude/settings.json", '"hooks": {', '"disableAllHooks": true,', "guards"),
        ("codex", ".codex/config.toml", "url =", "enabled = false\n", "switched off"),
        ("opencode", ".config/opencode/opencode.json", '"url"', '"enabled": false,', "off"),
        ("cursor", ".cursor/mcp.json", '"args"', '"disabled": true,', "switched off"),
    ],
)
def test_what_the_user_switched_off_stays_off_and_is_a_warning(
    user, setup, findings, editor, name, before, added, said
):
    setup(editor)
    edited = (user / name).read_text().replace(before, added + before, 1)
    (user / name).write_text(edited)

    setup(editor)

    assert (user / name).read_text() == edited
    assert not findings("ok") + findings("failure")
    assert [f.check for f in findings("warning") if said in f.detail + f.repair] == [editor]


VSCODE = ".config/Code/User/settings.json"


@pytest.mark.parametrize(
    ("editor", "name", "setting"),
    [
        ("claude", "shop/.claude/settings.local.json", {"disableAllHooks": True}),
        ("claude", "shop/.claude/settings.json", {"permissions": {"deny": ["mcp__forestay"]}}),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini", ".gemini/settings.json", {"mcp": {"excluded": ["forestay"]}}),
        ("gemini", "shop/.gemini/settings.json", {"mcp": {"allowed": ["docs"]}}),
        ("gemini", ".gemini/mcp-server-enablement.json", {"forestay": {"enabled": False}}),
        ("opencode", "shop/opencode.json", {"tools": {"forestay_*": False}}),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}),
        ("copilot", ".copilot/hooks/forestay.json", {"disableAllHooks": True}),
        ("copilot", ".copilot/settings.json", {"disabledMcpServers": ["forestay"]}),
        ("qwen", ".qwen/settings.json", {"disableAllHooks": True}),
        ("qwen", ".qwen/settings.json", {"mcp": {"excluded": ["fore*"]}}),
        ("vscode", VSCODE, {"chat.useHooks": False}),
        ("vscode", VSCODE, {"chat.hookFilesLocations": {"~/.copilot/hooks": False}}),
        ("vscode", VSCODE, {"chat.mcp.access": "none"}),
    ],
)
def test_an_editors_own_switch_is_named_with_its_file(
    user, setup, findings, monkeypatch, editor, name, setting
):
    (user / "shop").mkdir()
    monkeypatch.chdir(user / "shop")
    setup(editor)
    assert [finding.check for finding in findings("ok")] == [editor]
    present = read_json(user / name) if (user / name).exists() else {}
    write_files(user, {name: json.dumps(present | setting)})

    (found,) = (finding for finding in findings("warning") if finding.check == editor)

    assert f"because of {next(iter(setting))}" in found.detail
    assert str(user / name) in found.detail
    assert found.detail in setup(editor)


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ("features", "hooks = false"),
        ('hooks.state."~/hooks.json:pre_tool_use:0:0"', "enabled = false"),
    ],
)
def test_hooks_that_are_off_in_codex_are_a_warning(user, setup, findings, table, line):
    setup("codex")
    with open(user / ".codex/config.toml", "a") as config:
        config.write(f"\n[{table}]\n{line}\n")

    assert sum("because of" in finding.detail for finding in findings("warning")) == 1


def test_after_setup_only_codexs_review_is_left(user, setup, findings):
    write_files(user, DOTFILES)
    setup()
    assert not findings("failure")
    assert [finding.check for finding in findings("warning")] == ["codex"]

    with open(user / ".codex/config.toml", "a") as config:
        config.write(f'[hooks.state."{user}/.codex/hooks.json:session_start:1:0"]\n')

    assert [finding.check for finding in findings("ok")] == list(EDITORS)


def test_each_file_with_an_old_url_is_named_with_its_repair(user, setup, findings, monkeypatch):
    setup(*EDITORS)
    monkeypatch.setenv("CODEX_HOME", str(user / "work"))
    setup("codex")
    monkeypatch.delenv("CODEX_HOME")

    failures = findings("failure", port=1234)

    files = [
        ".claude.json",
        ".codex/config.toml",
        "work/config.toml",
        ".config/opencode/opencode.json",
    ]
    assert [f.detail.partition(" has the old URL")[0] for f in failures] == [
        str(user / name) for name in files
    ]
    assert failures[2].repair == f"Run `CODEX_HOME={user}/work forestay setup codex`."


def test_a_python_that_is_gone_fails_until_setup_is_run_again(user, home, setup, findings):
    setup(*EDITORS)
    for path in [
        launcher_path(home),
        *(path for path in user.rglob("*.json")),
        user / ".codex/config.toml",
    ]:
        path.write_text(path.read_text().replace(sys.executable, "/gone/python"))

    assert {finding.check for finding in findings("failure")} == set(EDITORS)
    setup()
    assert not findings("failure")


@pytest.mark.parametrize(("text", "fault"), [("{", "cannot be read"), ("{}", "no longer names")])
def test_a_file_that_lost_our_server_is_a_failure(user, setup, findings, text, fault):
    setup("cursor")
    (user / ".cursor/mcp.json").write_text(text)

    [failure] = findings("failure")

    assert failure.detail.startswith(f"{user}/.cursor/mcp.json {fault}")


def test_a_damaged_receipt_is_named_and_can_be_done_without(user, home, setup, cli, findings):
    setup("cursor")
    receipt = home.state / "editors.json"
    receipt.write_text('{"files": 1}')

    assert str(receipt) in findings("failure")[0].detail
    assert str(receipt) in cli("uninstall", exit_code=1)
    receipt.unlink()
    cli("uninstall")
    assert "forestay" not in (user / ".cursor/mcp.json").read_text()


def test_opencode_without_the_plugin_that_connects_it_is_a_failure(user, setup, findings):
    setup("opencode")
    plugin = user / ".config/opencode/plugins/forestay-connection.js"
    plugin.unlink()

    assert [finding.detail for finding in findings("failure")] == [f"{plugin} is gone."]
