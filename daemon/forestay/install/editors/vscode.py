"""Connects VS Code through the bridge and with hooks.

A URL would need the token in the file, and could not escape a project's path. The entry names no
project either: `${workspaceFolder}` stops a server in an empty or multi-root window.
"""

from collections.abc import Iterator
from pathlib import Path

from forestay.agents.vscode import VSCode
from forestay.install.copilot_folder import shared_files
from forestay.install.editors.setup import EXCEPTIONS, Daemon, EditorSetup, server
from forestay.install.files.edits import Target
from forestay.install.links import Link, with_line
from forestay.install.switches import HOOKS_OFF, TOOLS_OFF, Switch, is_false

# VS Code also runs sessions on Copilot CLI's engine, whose payloads do not all show their sender.
_HOOKS_OWNER = "copilot"


class Setup(EditorSetup):
    editor = VSCode()
    program = "code"
    moved_by = ("XDG_CONFIG_HOME", "VSCODE_PORTABLE")

    @property
    def folder(self) -> Path:
        return self._data_folders()[0]

    def targets(self, daemon: Daemon) -> list[Target]:
        entry = server("servers", {"type": "stdio", **daemon.bridge(self.name)})
        return [
            *(Target(data / "User/mcp.json", "server", [entry]) for data in self._data_folders()),
            *shared_files(self.user / ".copilot", daemon, _HOOKS_OWNER),
        ]

    def switches(self, project: Path) -> Iterator[Switch]:
        own = (data / "User/settings.json" for data in self._data_folders())
        for path in (*own, project / ".vscode/settings.json"):
            yield Switch(path, ("chat.useHooks",), is_false, HOOKS_OFF)
            yield Switch(path, ("chat.hookFilesLocations", "~/.copilot/hooks"), is_false, HOOKS_OFF)
            yield Switch(path, ("chat.mcp.access",), lambda v: v in ("none", "registry"), TOOLS_OFF)
            yield Switch(path, ("chat.mcp.enabled",), is_false, TOOLS_OFF)

    def transcripts(self) -> list[Path]:
        places = (
            "workspaceStorage/*/chatSessions",
            "workspaceStorage/*/[Gg]it[Hh]ub.copilot-chat/transcripts",
            "globalStorage/emptyWindowChatSessions",
        )
        folders = (data / "User" for data in self._data_folders())
        return [path for user in folders for place in places for path in sorted(user.glob(place))]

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
