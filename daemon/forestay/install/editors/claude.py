"""Connects Claude Code, by URL and with hooks."""

import shlex
from contextlib import suppress
from pathlib import Path

from forestay.agents.claude import Claude
from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.install.editors.setup import (
    SERVER,
    Daemon,
    EditorSetup,
    server,
    skill,
)
from forestay.install.files.edits import Entry, Target, read_setting
from forestay.install.links import Link, with_line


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
        approvals = [
            Entry("item", ("permissions", verdict), f"mcp__{SERVER}__{tool}")
            for verdict, tools in (("allow", EVERYDAY_TOOLS), ("ask", DESTRUCTIVE_TOOLS))
            for tool in tools
        ]
        settings = [*approvals, *self.hooks(daemon)]
        return [
            Target(self.servers_file, "server", [server("mcpServers", connection)]),
            Target(self.folder / "settings.json", "approvals, hooks", settings),
            skill(self.folder),
        ]

    def step_left(self) -> str | None:
        settings = self.folder / "settings.json"
        with suppress(OSError, ValueError):
            if read_setting(settings, "disableAllHooks"):
                return (
                    f"Remove disableAllHooks from {settings}, "
                    "or Claude Code runs without capture and guards."
                )
        return None

    def link(self, root: Path, name: str) -> Link:
        # A new CLAUDE.md would stop Claude Code from loading AGENTS.md.
        caveat = "Started in a subfolder, it loads the file only once you allow the import."
        return Link(root / ".claude/rules/forestay.md", with_line(f"@../../{name}"), caveat)
