"""Connects Cursor through the bridge and with hooks.

A URL would need the token in the file, and could not escape a project's path.
"""

from pathlib import Path
from typing import Any

from forestay.agents.cursor import Cursor
from forestay.agents.hooks.installation import as_one_command, hook_command
from forestay.agents.own_tools import EVERYDAY_TOOLS
from forestay.install.editors.setup import (
    EXCEPTIONS,
    SERVER,
    Daemon,
    EditorSetup,
    server,
    skill,
)
from forestay.install.files.edits import Entry, Target
from forestay.install.files.jsonc import JsonDocument
from forestay.install.files.text import TextFile
from forestay.install.links import Link, with_line

# A server that is configured for the user starts in the home folder, not in the project.
_WORKSPACE = "${workspaceFolder}"


class Setup(EditorSetup):
    editor = Cursor()
    program = "cursor"

    @property
    def folder(self) -> Path:
        return self.user / ".cursor"

    def targets(self, daemon: Daemon) -> list[Target]:
        connection = {"type": "stdio", **daemon.bridge(self.name, _WORKSPACE)}
        targets = [
            Target(self.folder / "mcp.json", "server", [server("mcpServers", connection)]),
            Target(self.folder / "hooks.json", "hooks", self.hooks(daemon)),
        ]
        if self._has_allowlist():
            items = [Entry("item", ("mcpAllowlist",), f"{SERVER}:{t}") for t in EVERYDAY_TOOLS]
            targets.append(Target(self.folder / "permissions.json", "approvals", items))
        return [*targets, skill(self.folder)]

    def hooks(self, daemon: Daemon) -> list[Entry]:
        handler = {"command": as_one_command(hook_command(self.name, daemon.home)), "timeout": 5}
        handlers = (Entry("handler", ("hooks", event), handler) for event in self.editor.events)
        return [Entry("default", ("version",), 1), *handlers]

    def transcripts(self) -> list[Path]:
        database = self.desktop_settings / "Cursor/User/globalStorage/state.vscdb"
        # The database goes first, since only it has the tools' results and the times.
        return [database, *sorted(self.folder.glob("projects/*/agent-transcripts"))]

    def advice(self) -> str | None:
        if self._has_allowlist():
            return None
        return f"When Cursor asks, add Forestay's tools to its allowlist, {EXCEPTIONS}."

    def _has_allowlist(self) -> bool:
        """Tell whether the user has a list. One that we began would override Cursor's own."""
        try:
            text = TextFile.read(self.folder / "permissions.json").text
            return JsonDocument(text or "").has(("mcpAllowlist",))
        except (OSError, ValueError):
            return True  # so that the edit is tried, and the file is named

    def is_switched_off(self, server: dict[str, Any]) -> bool:
        return server.get("disabled") is True

    def link(self, root: Path, name: str) -> Link | None:
        rule = with_line(f"@{name}", header="---\nalwaysApply: true\n---\n")
        return Link(root / ".cursor/rules/forestay.mdc", rule) if self.is_installed() else None
