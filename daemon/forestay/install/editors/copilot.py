"""Connects Copilot CLI, through the bridge and with hooks.

Over HTTP it could neither fetch the token nor name the project.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from forestay.agents.copilot import Copilot
from forestay.install.copilot_folder import hooks_file, shared_files
from forestay.install.editors.setup import SERVER, Daemon, EditorSetup, server
from forestay.install.files.edits import Target
from forestay.install.links import Link, with_line
from forestay.install.switches import HOOKS_OFF, TOOLS_OFF, Switch, is_true, lists


class Setup(EditorSetup):
    editor = Copilot()
    program = "copilot"
    moved_by = ("COPILOT_HOME",)

    @property
    def folder(self) -> Path:
        return self.moved("COPILOT_HOME", self.user / ".copilot")

    def is_installed(self) -> bool:
        # VS Code alone can have made the folder, for its hooks and skills.
        others = (each for each in self.folder.glob("*") if each.name not in ("hooks", "skills"))
        is_empty = self.folder.is_dir() and not any(self.folder.iterdir())
        return is_empty or any(others) or bool(shutil.which(self.program, path=self.search_path))

    def targets(self, daemon: Daemon) -> list[Target]:
        connection = {"type": "local", **daemon.bridge(self.name), "tools": ["*"]}
        return [
            Target(self.folder / "mcp-config.json", "server", [server("mcpServers", connection)]),
            *shared_files(self.folder, daemon, self.name),
        ]

    def switches(self, project: Path) -> Iterator[Switch]:
        own = (self.folder / name for name in ("settings.json", "config.json"))
        for path in (*own, *project.glob(".github/copilot/settings*.json")):
            yield Switch(path, ("disableAllHooks",), is_true, HOOKS_OFF)
            yield Switch(path, ("disabledMcpServers",), lists(SERVER), TOOLS_OFF)
        yield Switch(hooks_file(self.folder), ("disableAllHooks",), is_true, HOOKS_OFF)

    def transcripts(self) -> list[Path]:
        sessions = self.folder / "session-state"
        older = [*sessions.glob("*.jsonl"), self.folder / "history-session-state"]
        return sorted([*sessions.glob("*/events.jsonl"), *older])

    def link(self, root: Path, name: str) -> Link | None:
        path = root / ".github/copilot-instructions.md"
        return Link(path, with_line(f"@../{name}")) if self.is_installed() else None
