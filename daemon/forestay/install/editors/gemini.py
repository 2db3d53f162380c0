"""Connects Gemini CLI, through the bridge and with hooks.

Its only way to name a project over HTTP is an unescaped $PWD, which `#`, `&` or `店` breaks.
"""

import json
from pathlib import Path

from forestay.agents.gemini import Gemini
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

    def link(self, root: Path, name: str) -> Link:
        caveat = f"It reports a failed import, and carries on, until {name} is first written."
        return Link(root / "GEMINI.md", with_line(f"@{name}"), caveat)


def _policy_rule(tools: tuple[str, ...], decision: str) -> str:
    rule = {"mcpName": SERVER, "toolName": tools, "decision": decision, "priority": 0}
    return "[[rule]]\n" + "".join(f"{k} = {json.dumps(v, indent=2)}\n" for k, v in rule.items())
