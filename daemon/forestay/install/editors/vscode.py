"""Connects VS Code through the bridge.

A URL would need the token in the file, and could not escape a project's path.
"""

from pathlib import Path

from forestay.agents.vscode import VSCode
from forestay.install.editors.setup import EXCEPTIONS, WORKSPACE, Daemon, EditorSetup, server, skill
from forestay.install.files.edits import Target
from forestay.install.links import Link, with_line


class Setup(EditorSetup):
    editor = VSCode()
    program = "code"
    moved_by = ("XDG_CONFIG_HOME", "VSCODE_PORTABLE", "COPILOT_HOME")

    @property
    def folder(self) -> Path:
        return self._data_folders()[0]

    def targets(self, daemon: Daemon) -> list[Target]:
        entry = server("servers", {"type": "stdio", **daemon.bridge(self.name, WORKSPACE)})
        return [
            *(Target(data / "User/mcp.json", "server", [entry]) for data in self._data_folders()),
            skill(self.moved("COPILOT_HOME", self.user / ".copilot")),
        ]

    def advice(self) -> str | None:
        return f"When VS Code asks, trust the server and always allow its tools, {EXCEPTIONS}."

    def _data_folders(self) -> list[Path]:
        """List the folder of each edition that has been run, or else the usual one."""
        if portable := self.variables.get("VSCODE_PORTABLE"):
            return [Path(portable, "user-data")]
        editions = [
            self.desktop_settings / "Code",
            self.desktop_settings / "Code - Insiders",
            self.user / ".vscode-server/data",
        ]
        return [folder for folder in editions if folder.is_dir()] or editions[:1]

    def link(self, root: Path, name: str) -> Link | None:
        path = root / ".github/instructions/forestay.instructions.md"
        rule = with_line(f"Follow [{name}](../../{name}).", header='---\napplyTo: "**"\n---\n')
        return Link(path, rule) if self.is_installed() else None
