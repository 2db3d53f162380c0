"""The base class of each editor's `Setup`, and the entries that editors have in common."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from forestay.agents.editor import Editor
from forestay.agents.hooks.installation import hook_command
from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.base import platform
from forestay.base.home import Home
from forestay.install.commands import bridge_command, headers_command
from forestay.install.files.edits import Entry, Target
from forestay.install.links import Link
from forestay.install.switches import SERVER as SERVER
from forestay.install.switches import Switch

EXCEPTIONS = f"except {', '.join(DESTRUCTIVE_TOOLS)}"


class Daemon(NamedTuple):
    """The daemon as editors reach it. No entry holds the token, only a way to get it."""

    home: Home
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/mcp"

    def helper(self, *, name_project: bool) -> list[str]:
        return headers_command(self.home, self.port, name_project=name_project)

    def bridge(self, client: str, project: str | None = None) -> dict[str, Any]:
        program, *arguments = bridge_command(self.home, client=client, project=project)
        return {"command": program, "args": arguments}


class EditorSetup(ABC):
    """Where one editor keeps its settings on this machine, and what Forestay puts in them."""

    editor: ClassVar[Editor]
    program: ClassVar[str]
    moved_by: ClassVar[tuple[str, ...]] = ()  # the variables that move its settings
    route: ClassVar[str] = "bridge"  # how it reaches the daemon, in the words of a report
    helper_key: ClassVar[str] = ""  # the key of the header helper in its server entry
    timeout_unit: ClassVar[int] = 1  # how many of its units for a hook's timeout make a second

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.name, self.title = self.editor.name, self.editor.title
        self.user = Path(environ.get("HOME") or Path.home())
        self.environ = environ
        self.search_path = environ.get("PATH", "")
        self.variables = {
            variable: os.path.abspath(os.path.expanduser(environ[variable]))
            for variable in self.moved_by
            if environ.get(variable)
        }

    @property
    @abstractmethod
    def folder(self) -> Path:
        """The folder in which the editor keeps the user's settings."""

    @abstractmethod
    def targets(self, daemon: Daemon) -> list[Target]:
        """List the files to edit, each with the entries that it should hold."""

    def link(self, root: Path, name: str) -> Link | None:
        """Return the edit that makes the editor load the file `name` in the project `root`."""
        return None

    def is_switched_off(self, server: dict[str, Any]) -> bool:
        """Tell whether the user has disabled Forestay in this entry for its server."""
        return False

    def switches(self, project: Path) -> Iterable[Switch]:
        """List the editor's other switches for hooks and servers, the project's included."""
        return ()

    def transcripts(self) -> Iterable[Path]:
        """List the files and folders in which the editor may keep its sessions."""
        return ()

    def step_left(self) -> str | None:
        """Name a step that only the user can take, if the editor's files show it is not done."""
        return None

    def advice(self) -> str | None:
        """Name a step that only the user can take, and that we cannot check."""
        return None

    def is_installed(self) -> bool:
        return self.folder.is_dir() or bool(shutil.which(self.program, path=self.search_path))

    def moved(self, variable: str, default: Path) -> Path:
        return Path(self.variables.get(variable, default))

    def data_folder(self, variable: str, default: Path) -> Path:
        """Follow a variable that moves the editor's sessions but not its settings."""
        return Path(os.path.expanduser(self.environ.get(variable) or default)).absolute()

    def hooks(self, daemon: Daemon) -> list[Entry]:
        handler = {"type": "command", "command": hook_command(self.name, daemon.home)}
        entries = []
        for event, moment in self.editor.events.items():
            timeout = (3 if moment == "end" else 5) * self.timeout_unit
            group = {"hooks": [handler | {"timeout": timeout}]}
            entries.append(Entry("hook", ("hooks", event), group))
        return entries

    @property
    def desktop_settings(self) -> Path:
        """The folder in which desktop applications keep their settings."""
        if platform.is_macos():
            return self.user / "Library/Application Support"
        return self.data_folder("XDG_CONFIG_HOME", self.user / ".config")


def server(section: str, settings: dict[str, Any]) -> Entry:
    return Entry("server", (section, SERVER), settings)


def permission_lists() -> list[Entry]:
    """List the approvals in the form that Claude Code and Qwen Code share."""
    return [
        Entry("item", ("permissions", verdict), f"mcp__{SERVER}__{tool}")
        for verdict, tools in (("allow", EVERYDAY_TOOLS), ("ask", DESTRUCTIVE_TOOLS))
        for tool in tools
    ]


def own_file(path: Path, purpose: str, text: str) -> Target:
    return Target(path, purpose, [Entry("file", (), text)])


def skill(folder: Path) -> Target:
    return own_file(folder / "skills" / SERVER / "SKILL.md", "skill", packaged("SKILL.md"))


def packaged(name: str) -> str:
    return files("forestay.install.editors").joinpath(name).read_text(encoding="utf-8")
