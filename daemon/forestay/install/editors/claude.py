"""Connects Claude Code, by URL and with hooks."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from forestay.agents.claude import Claude
from forestay.install.editors.setup import (
    SERVER,
    Daemon,
    EditorSetup,
    permission_lists,
    server,
    skill,
)
from forestay.install.files.edits import Target
from forestay.install.links import Link, with_line
from forestay.install.switches import HOOKS_OFF, TOOLS_OFF, Switch, is_true, lists

_MANAGED_SETTINGS = (
    Path("/etc/claude-code/managed-settings.json"),
    Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
)


class Setup(EditorSetup):
    editor = Claude()
    program = "claude"
    moved_by = ("CLAUDE_CONFIG_DIR",)
    route = "URL"
    helper_key = "headersHelper"

    @property
    def folder(self) -> Path:
        return self.moved("CLAUDE_CONFIG_DIR", self.user / ".claude")

    @property
    def servers_file(self) -> Path:
        return self.moved("CLAUDE_CONFIG_DIR", self.user) / ".claude.json"

    def is_installed(self) -> bool:
        return self.servers_file.exists() or super().is_installed()

    def targets(self, daemon: Daemon) -> list[Target]:
        # The helper runs in ~/.claude, so the project comes from MCP roots instead.
        helper = shlex.join(daemon.helper(name_project=False))
        connection = {"type": "http", "url": daemon.url, self.helper_key: helper}
        settings = [*permission_lists(), *self.hooks(daemon)]
        return [
            Target(self.servers_file, "server", [server("mcpServers", connection)]),
            Target(self.folder / "settings.json", "approvals, hooks", settings),
            skill(self.folder),
        ]

    def switches(self, project: Path) -> Iterator[Switch]:
        for path in (self.folder / "settings.json", *project.glob(".claude/settings*.json")):
            yield Switch(path, ("disableAllHooks",), is_true, HOOKS_OFF)
            yield Switch(
                path,
                ("permissions", "deny"),
                lists(f"mcp__{SERVER}", f"mcp__{SERVER}__*"),
                TOOLS_OFF,
            )
        for path in _MANAGED_SETTINGS:
            for key in ("disableAllHooks", "allowManagedHooksOnly"):
                yield Switch(path, (key,), is_true, HOOKS_OFF)
        disabled = ("projects", str(project), "disabledMcpServers")
        yield Switch(self.servers_file, disabled, lists(SERVER), TOOLS_OFF)

    def transcripts(self) -> list[Path]:
        return [self.folder / "projects"]

    def link(self, root: Path, name: str) -> Link:
        # A new CLAUDE.md would stop Claude Code from loading AGENTS.md.
        caveat = "Started in a subfolder, it loads the file only once you allow the import."
        return Link(root / ".claude/rules/forestay.md", with_line(f"@../../{name}"), caveat)
