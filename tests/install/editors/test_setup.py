import json
import os
import shlex
import socket
import subprocess
import tomllib

import pytest

from forestay.agents.hooks.installation import launcher_path
from forestay.agents.known import EDITORS
from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.base.settings import load_settings
from forestay.base.token import ensure_token
from forestay.edge.holder import lock_holder, stop_daemon
from forestay.edge.launch import running_port
from forestay.install.files.text import TextFile
from forestay.install.service import NO_SERVICE_MANAGER
from forestay.server.catalog import tools
from tests.harness.daemons import free_port
from tests.install.editors.dotfiles import DOTFILES, read_json, snapshot, write_files

SPELLINGS = {
    "plain": str.encode,
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_setup_twice_then_uninstall_leaves_the_users_files_as_they_were(user, setup, cli, spelling):
    write_files(user, DOTFILES, SPELLINGS[spelling])
    (user / ".codex/config.toml").chmod(0o640)
    before = snapshot(user)

    setup()
    once = snapshot(user)
    printed = setup()

    assert all("forestay" in TextFile.read(user / name).text for name in DOTFILES)
    assert all(once[path][0] == mode for path, (mode, _) in before.items())
    assert snapshot(user) == once
    assert printed.count("nothing to change") == len(EDITORS)
    cli("uninstall")
    assert snapshot(user) == before


def test_the_users_hooks_and_servers_stay_beside_ours(user, setup):
    write_files(user, DOTFILES)

    setup()
    setup()

    for name in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        theirs, ours = read_json(user / name)["hooks"]["SessionStart"]
        assert theirs["hooks"][0]["command"] == "say hi"
        assert "forestay-hook" in ours["hooks"][0]["command"]
    assert list(read_json(user / ".cursor/mcp.json")["mcpServers"]) == ["docs", "forestay"]
    theirs, ours = read_json(user / ".cursor/hooks.json")["hooks"]["stop"]
    assert (theirs["command"], "forestay-hook" in ours["command"]) == ("say done", True)


@pytest.mark.parametrize("order", [("copilot", "vscode"), ("vscode", "copilot")])
@pytest.mark.parametrize("leaving", ["copilot", "vscode"])
def test_files_that_two_editors_read_stay_until_both_are_gone(user, setup, cli, order, leaving):
    (staying,) = set(order) - {leaving}
    setup(staying)
    alone = snapshot(user)
    cli("uninstall")
    setup(*order)
    assert len(list((user / ".copilot/hooks").iterdir())) == 1

    cli("uninstall", leaving)
    assert snapshot(user) == alone
    cli("uninstall", staying)
    assert snapshot(user) == {}


def test_the_folder_that_vs_code_needs_is_not_taken_for_copilot_cli(user, setup):
    (user / ".config/Code").mkdir(parents=True)
    printed = setup()

    assert printed.endswith("run `forestay import`.\n")
    assert "workspaceFolder" not in (user / ".config/Code/User/mcp.json").read_text()
    assert "opencode, copilot, qwen" in setup()


@pytest.mark.parametrize("feed", ["echo {{}} | {}", "{} <<'END'\n{{}}\nEND"])
def test_cursors_hook_gets_its_payload_and_never_fails(user, home, setup, feed):
    setup("cursor")
    (handler,) = read_json(user / ".cursor/hooks.json")["hooks"]["preToolUse"]
    line = feed.format(handler["command"])

    launcher_path(home).write_text('read payload; echo "$payload"; exit 2')
    assert subprocess.check_output(line, shell=True) == b"{}\n"
    launcher_path(home).unlink()
    assert subprocess.check_output(line, shell=True) == b""


def test_files_and_folders_that_setup_made_go_again_and_the_data_stays(user, home, setup, cli):
    setup(*EDITORS)
    home.database.write_text("data")

    cli("uninstall")

    assert snapshot(user) == {}
    assert home.database.read_text() == "data"


def test_only_editors_that_are_found_are_set_up(user, setup):
    (user / ".codex").mkdir()

    printed = setup()

    assert [path.name for path in user.iterdir()] == [".codex"]
    assert (
        "Not found: claude, gemini, opencode, copilot, qwen, cursor, vscode, claude-desktop."
        in printed
    )
    assert "trust Forestay's hooks" in printed


def test_one_editor_can_be_disconnected(user, setup, cli):
    setup("codex")
    codex_only = snapshot(user)
    setup("claude")

    cli("uninstall", "claude")

    assert snapshot(user) == codex_only


def test_a_dry_run_shows_the_diff_without_secrets_and_writes_nothing(user, home, setup):
    token, key = ensure_token(home), "ghp" + "_" + "a1B2" * 9
    by_hand = {"forestay": {"args": ["--auth", token]}, "x": {"KEY": key}}
    write_files(user, {".cursor/mcp.json": json.dumps({"mcpServers": by_hand})})
    before = snapshot(user.parent)

    printed = setup("--dry-run", "cursor", "codex")

    assert "+[mcp_servers.forestay]" in printed
    assert f"--- {user}/.cursor/mcp.json" in printed
    assert token not in printed
    assert key not in printed
    assert snapshot(user.parent) == before


def test_no_editors_file_holds_the_token(user, home, setup):
    setup(*EDITORS)

    token = ensure_token(home).encode()
    assert not [path for path, (_, data) in snapshot(user).items() if data and token in data]


def test_links_to_a_dotfiles_folder_survive(user, setup, cli):
    write_files(user / "dotfiles", {"claude.json": "{}\n", "codex/config.toml": "a = 1\n"})
    write_files(user / "dotfiles", {"mcp.json": "{}\n"})
    (user / ".claude.json").symlink_to("dotfiles/claude.json")
    (user / ".codex").symlink_to("dotfiles/codex")
    (user / ".cursor").mkdir()
    (user / ".cursor/mcp.json").hardlink_to(user / "dotfiles/mcp.json")
    before = snapshot(user)

    setup()

    for name in ("claude.json", "codex/config.toml", "mcp.json"):
        assert "forestay" in (user / "dotfiles" / name).read_text()
    cli("uninstall")
    assert snapshot(user) == before


@pytest.mark.parametrize(
    ("name", "text", "mode", "reason"),
    [
        (".cursor/mcp.json", '{\n"mcpServers": {', 0o644, "at line 2"),
        (".codex/config.toml", "a = 1\na = 2\n", 0o644, "at line 2"),
        (".codex/config.toml", "mcp_servers = 1\n", 0o644, "expected a table at mcp_servers"),
        (".cursor/mcp.json", "{}", 0o444, "it is read-only"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone_and_named(
    user, setup, name, text, mode, reason
):
    write_files(user, DOTFILES | {name: text})
    (user / name).chmod(mode)

    printed = setup(exit_code=1)

    assert f"left alone  {user / name}" in printed
    assert reason in printed
    assert (user / name).read_text() == text
    assert "forestay" in (user / ".gemini/settings.json").read_text()


def test_uninstall_finishes_once_a_broken_file_is_mended(user, setup, cli):
    write_files(user, DOTFILES)
    before = snapshot(user)
    setup()
    path = user / ".cursor/mcp.json"
    whole = path.read_text()
    path.write_text(whole + "}")

    assert str(path) in cli("uninstall", exit_code=1)
    path.write_text(whole)
    cli("uninstall")

    assert snapshot(user) == before


def test_a_change_made_while_we_edit_is_not_overwritten(user):
    write_files(user, {"settings.json": "{}"})
    file = TextFile.read(user / "settings.json")
    file.path.write_text('{"new": 1}')

    with pytest.raises(ValueError, match="another program changed it"):
        file.write("{ }")


@pytest.mark.parametrize(
    ("editor", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("vscode", "VSCODE_PORTABLE", "user-data/User/mcp.json"),
        ("claude-desktop", "XDG_CONFIG_HOME", "Claude/claude_desktop_config.json"),
    ],
)
def test_a_folder_moved_by_a_variable_is_followed(
    user, setup, cli, monkeypatch, editor, variable, file
):
    monkeypatch.setenv(variable, str(user / "moved"))

    setup(editor)

    assert "forestay" in (user / "moved" / file).read_text()
    assert {path.name for path in user.iterdir()} <= {"moved", ".copilot"}
    monkeypatch.delenv(variable)
    cli("uninstall")
    assert snapshot(user) == {}


def test_desktop_editors_are_found_in_the_library_on_macos(user, setup, monkeypatch):
    library = user / "Library/Application Support"
    (library / "Claude").mkdir(parents=True)
    (library / "Code").mkdir()
    monkeypatch.setattr("sys.platform", "darwin")

    setup()

    assert "forestay" in read_json(library / "Claude/claude_desktop_config.json")["mcpServers"]
    assert "forestay" in read_json(library / "Code/User/mcp.json")["servers"]


def test_entries_that_came_with_the_dotfiles_are_taken_over(user, home, setup, cli, monkeypatch):
    write_files(user, DOTFILES)
    setup()
    monkeypatch.setenv("FORESTAY_HOME", str(user.parent / "elsewhere"))

    setup()

    assert not [d for _, d in snapshot(user).values() if d and os.fsencode(home.state) in d]
    assert len(read_json(user / ".codex/hooks.json")["hooks"]["SessionStart"]) == 2
    cli("uninstall")
    assert not [data for _, data in snapshot(user).values() if data and b"forestay" in data]
    assert (user / ".codex/config.toml").read_text() == DOTFILES[".codex/config.toml"]


def test_a_skill_that_the_user_edited_is_theirs(user, setup, cli):
    setup("claude")
    skill = user / ".claude/skills/forestay/SKILL.md"
    skill.write_text(edited := skill.read_text() + "Also hum.\n")

    setup("claude")
    cli("uninstall")

    assert skill.read_text() == edited


def test_the_approved_tools_are_the_catalogs_without_the_destructive_ones():
    destructive = {name for name, tool in tools().items() if tool.effect.name == "DESTRUCTIVE"}

    assert set(DESTRUCTIVE_TOOLS) == destructive
    assert set(EVERYDAY_TOOLS) == tools().keys() - destructive


def test_cursors_own_allowlist_is_extended_but_never_overridden(user, setup):
    assert "add Forestay's tools to its allowlist" in setup("cursor")
    assert not (user / ".cursor/permissions.json").exists()

    write_files(user, DOTFILES)
    setup("cursor")

    allowed = read_json(user / ".cursor/permissions.json")["mcpAllowlist"]
    assert allowed == ["docs:*", *(f"forestay:{tool}" for tool in EVERYDAY_TOOLS)]


@pytest.mark.parametrize(
    ("editor", "file", "section"),
    [
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".config/Code/User/mcp.json", "servers"),
    ],
)
def test_a_desktop_editors_command_reaches_its_workspace(
    daemon, user, setup, editor, file, section
):
    workspace = user / "café 店 a&b#1"
    workspace.mkdir()
    setup(editor)
    entry = read_json(user / file)[section]["forestay"]
    arguments = [word.replace("${workspaceFolder}", str(workspace)) for word in entry["args"]]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read_handoff"}}

    # VS Code starts a server in the window's folder, and Cursor in the home folder.
    cwd = workspace if editor == "vscode" else user
    reply = subprocess.check_output(
        [entry["command"], *arguments], input=json.dumps(call) + "\n", cwd=cwd, env={}, text=True
    )

    assert json.loads(json.loads(reply)["result"]["content"][0]["text"])["project"] == str(
        workspace
    )


def codex_server(user):
    return tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]["forestay"]


def test_another_port_is_picked_and_recorded_when_ours_is_taken(user, home, setup, monkeypatch):
    monkeypatch.delenv("FORESTAY_PORT")
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        taken = stranger.getsockname()[1]
        write_files(home.config, {"config.toml": f"port = {taken}  # mine\nbrief_tokens = 900\n"})

        printed = setup("codex")

        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()
    port = load_settings(home).port
    assert f"Another program holds port {taken}, so Forestay will use {port}." in printed
    assert home.config_file.read_text() == f"port = {port}  # mine\nbrief_tokens = 900\n"
    assert codex_server(user)["url"] == f"http://127.0.0.1:{port}/mcp" and port != taken


def test_our_own_daemon_keeps_its_port_until_the_setting_changes(
    daemon, user, home, setup, monkeypatch
):
    monkeypatch.delenv("FORESTAY_PORT")
    setup("codex")
    assert codex_server(user)["url"] == f"{daemon.url}/mcp"
    assert daemon.process.poll() is None

    port = free_port()
    home.config_file.write_text(f"port = {port}\n")
    try:
        setup("codex")
        assert running_port(home) == port
        helper = shlex.split(codex_server(user)["http_headers_helper"])
        assert daemon.token in subprocess.check_output(helper, env={}, text=True)
    finally:
        stop_daemon(home)


def test_with_no_service_manager_setup_says_so_and_the_first_steps_work(home, cli, tmp_path):
    try:
        printed = cli("setup")
        assert NO_SERVICE_MANAGER in printed
        assert "No editor was found" in printed
        assert "FAIL" not in cli("doctor")
        assert f"process {lock_holder(home)}" in cli("status", "--project", str(tmp_path))

        assert "Stopped the daemon." in cli("uninstall")
        assert lock_holder(home) is None
    finally:
        stop_daemon(home)


def test_no_service_and_a_dry_run_start_no_daemon(home, cli):
    cli("setup", "--dry-run")
    cli("setup", "--no-service")
    assert not home.lock_file.exists()


def test_uninstall_leaves_a_daemon_that_runs_in_a_terminal(daemon, cli):
    assert "`forestay service stop` ends it" in cli("uninstall")
    assert daemon.process.poll() is None


def test_an_editor_whose_file_was_left_alone_is_not_reported_as_ready(user, setup):
    write_files(user, {".cursor/mcp.json": "[]"})
    assert "Left for you" not in setup(exit_code=1)
