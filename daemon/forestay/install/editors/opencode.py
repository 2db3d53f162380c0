"""Connects OpenCode, by URL and with two plugins."""

import json
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from forestay.agents.hooks.installation import launcher_path
from forestay.agents.opencode import OpenCode
from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.install.editors.setup import (
    SERVER,
    Daemon,
    EditorSetup,
    own_file,
    packaged,
    server,
    skill,
)
from forestay.install.files.edits import Entry, Target, merge_json
from forestay.install.links import Link
from forestay.install.switches import TOOLS_OFF, Switch, is_false


class Setup(EditorSetup):
    editor = OpenCode()
    program = "opencode"
    moved_by = ("XDG_CONFIG_HOME", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG")
    route = "URL"

    @property
    def folder(self) -> Path:
        usual = self.moved("XDG_CONFIG_HOME", self.user / ".config") / "opencode"
        return self.moved("OPENCODE_CONFIG_DIR", usual)

    def targets(self, daemon: Daemon) -> list[Target]:
        # Our plugin adds the token and the project. With {file:...} here instead, OpenCode would
        # refuse to start wherever the token is missing, as on another machine with these dotfiles.
        connection = {"type": "remote", "url": daemon.url, "oauth": False}
        approvals = [
            Entry("default", ("permission", f"{SERVER}_{tool}"), verdict)
            for verdict, tools in (("allow", EVERYDAY_TOOLS), ("ask", DESTRUCTIVE_TOOLS))
            for tool in tools
        ]
        # OpenCode would add this itself, and the file could then never be as it was.
        schema = Entry("default", ("$schema",), "https://opencode.ai/config.json")
        settings = [schema, server("mcp", connection), *approvals]
        config = self.moved("OPENCODE_CONFIG", _config_file(self.folder))
        plugins = self.folder / "plugins"
        connector = own_file(
            plugins / f"{SERVER}-connection.js", "token, project", _connection_plugin(daemon)
        )
        return [
            Target(config, "server, approvals", settings),
            replace(connector, vital=True),
            own_file(plugins / f"{SERVER}.js", "hooks", _hooks_plugin(daemon)),
            skill(self.folder),
        ]

    def is_switched_off(self, server: dict[str, Any]) -> bool:
        return server.get("enabled") is False

    def switches(self, project: Path) -> Iterator[Switch]:
        yield Switch(_config_file(project), ("mcp", SERVER, "enabled"), is_false, TOOLS_OFF)
        for path in (
            self.moved("OPENCODE_CONFIG", _config_file(self.folder)),
            _config_file(project),
        ):
            for pattern in (f"{SERVER}*", f"{SERVER}_*"):
                yield Switch(path, ("tools", pattern), is_false, TOOLS_OFF)

    def transcripts(self) -> list[Path]:
        data = self.data_folder("XDG_DATA_HOME", self.user / ".local/share") / "opencode"
        # Its first database takes in what older versions kept as files.
        return sorted(data.glob("opencode*.db")) or [data / "storage/message"]

    def link(self, root: Path, name: str) -> Link:
        wanted = [Entry("item", ("instructions",), name)]
        return Link(_config_file(root), lambda text: merge_json(text, wanted, [])[0])


def _config_file(folder: Path) -> Path:
    """Choose opencode.jsonc if it exists, since it wins where the two spellings disagree."""
    commented = folder / "opencode.jsonc"
    return commented if commented.exists() else folder / "opencode.json"


def _hooks_plugin(daemon: Daemon) -> str:
    """Join its two parts, since OpenCode would load a second file as a plugin of its own."""
    folder = files("forestay.agents.opencode")
    source = "".join(
        folder.joinpath(name).read_text("utf-8") for name in ("plugin.js", "window.js")
    )
    source = source.replace('"@SOCKET@"', json.dumps(str(daemon.home.socket)))
    return source.replace('"@LAUNCHER@"', json.dumps(str(launcher_path(daemon.home))))


def _connection_plugin(daemon: Daemon) -> str:
    return (
        packaged("opencode_connection.js")
        .replace("__HELPER__", json.dumps(daemon.helper(name_project=True)))
        .replace("__TOKEN_FILE__", json.dumps(str(daemon.home.token_file)))
    )
