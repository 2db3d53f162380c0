"""Connects Claude Desktop through the bridge."""

from pathlib import Path

from forestay.agents.claude_desktop import ClaudeDesktop
from forestay.install.editors.setup import EXCEPTIONS, Daemon, EditorSetup, server
from forestay.install.files.edits import Target


class Setup(EditorSetup):
    editor = ClaudeDesktop()
    program = "claude-desktop"
    moved_by = ("XDG_CONFIG_HOME",)

    @property
    def folder(self) -> Path:
        return self.desktop_settings / "Claude"

    def targets(self, daemon: Daemon) -> list[Target]:
        entry = server("mcpServers", daemon.bridge(self.name))
        return [Target(self.folder / "claude_desktop_config.json", "server", [entry])]

    def advice(self) -> str | None:
        return (
            "Claude Desktop has no working folder, so name the project in the chat. "
            f"When it asks, always allow Forestay's tools, {EXCEPTIONS}."
        )
