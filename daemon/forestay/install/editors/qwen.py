"""Connects Qwen Code, through the bridge and with hooks."""

from collections.abc import Iterator
from pathlib import Path

from forestay.agents.qwen import Qwen
from forestay.install.editors.setup import Daemon, EditorSetup, permission_lists, server, skill
from forestay.install.files.edits import Target
from forestay.install.links import Link, with_line
from forestay.install.switches import HOOKS_OFF, Switch, is_true, server_lists


class Setup(EditorSetup):
    editor = Qwen()
    program = "qwen"
    moved_by = ("QWEN_HOME",)

    @property
    def folder(self) -> Path:
        return self.moved("QWEN_HOME", self.user / ".qwen")

    def targets(self, daemon: Daemon) -> list[Target]:
        connection = server("mcpServers", daemon.bridge(self.name))
        settings = [connection, *permission_lists(), *self.hooks(daemon)]
        return [
            Target(self.folder / "settings.json", "server, approvals, hooks", settings),
            skill(self.folder),
        ]

    def switches(self, project: Path) -> Iterator[Switch]:
        for path in (self.folder / "settings.json", project / ".qwen/settings.json"):
            yield Switch(path, ("disableAllHooks",), is_true, HOOKS_OFF)
            yield from server_lists(path)

    def transcripts(self) -> list[Path]:
        projects = self.data_folder("QWEN_RUNTIME_DIR", self.folder) / "projects"
        return sorted([*projects.glob("*/chats"), *projects.glob("*/subagents")])

    def link(self, root: Path, name: str) -> Link | None:
        return Link(root / "QWEN.md", with_line(f"@{name}")) if self.is_installed() else None
