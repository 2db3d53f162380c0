"""Connects Gemini CLI, through the bridge and with hooks.

Its only way to name a project over HTTP is an unescaped $PWD, which `#`, `&` or `店` breaks.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from forestay.agents.gemini import Gemini
from forestay.agents.hooks.installation import is_our_command
from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.install.editors.setup import (
    SERVER,
    Daemon,
    EditorSetup,
    own_file,
    server,
    skill,
)
from forestay.install.files.edits import SIGNATURE, Target
from forestay.install.links import Link, with_line
from forestay.install.switches import HOOKS_OFF, TOOLS_OFF, Switch, is_false, server_lists


class Setup(EditorSetup):
    editor = Gemini()
    program = "gemini"
    timeout_unit = 1000
    moved_by = ("GEMINI_CLI_HOME",)

    @property
    def folder(self) -> Path:
        return self.moved("GEMINI_CLI_HOME", self.user) / ".gemini"

    def targets(self, daemon: Daemon) -> list[Target]:
        settings = [server("mcpServers", daemon.bridge(self.name)), *self.hooks(daemon)]
        policy = "\n".join(
            [
                f"# {SIGNATURE}. A rule of your own with a higher priority wins.\n",
                _policy_rule(EVERYDAY_TOOLS, "allow"),
                _policy_rule(DESTRUCTIVE_TOOLS, "ask_user"),
            ]
        )
        return [
            Target(self.folder / "settings.json", "server, hooks", settings),
            own_file(self.folder / "policies" / f"{SERVER}.toml", "approvals", policy),
            skill(self.folder),
        ]

    def switches(self, project: Path) -> Iterator[Switch]:
        for path in (self.folder / "settings.json", project / ".gemini/settings.json"):
            yield Switch(path, ("hooksConfig", "enabled"), is_false, HOOKS_OFF)
            yield Switch(path, ("hooksConfig", "disabled"), _lists_our_hook, HOOKS_OFF)
            yield from server_lists(path)
        enablement = self.folder / "mcp-server-enablement.json"
        yield Switch(enablement, (SERVER, "enabled"), is_false, TOOLS_OFF)

    def transcripts(self) -> list[Path]:
        return sorted(self.folder.glob("tmp/*/chats"))

    def link(self, root: Path, name: str) -> Link:
        caveat = f"It reports a failed import, and carries on, until {name} is first written."
        return Link(root / "GEMINI.md", with_line(f"@{name}"), caveat)


def _lists_our_hook(disabled: object) -> bool:
    return isinstance(disabled, list) and any(is_our_command(str(each)) for each in disabled)


def _policy_rule(tools: tuple[str, ...], decision: str) -> str:
    rule = {"mcpName": SERVER, "toolName": tools, "decision": decision, "priority": 0}
    return "[[rule]]\n" + "".join(f"{k} = {json.dumps(v, indent=2)}\n" for k, v in rule.items())
