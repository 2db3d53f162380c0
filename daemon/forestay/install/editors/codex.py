"""Connects Codex, by URL and with hooks."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from forestay.agents.codex import Codex
from forestay.agents.own_tools import DESTRUCTIVE_TOOLS
from forestay.install.editors.setup import (
    Daemon,
    EditorSetup,
    server,
    skill,
)
from forestay.install.files.edits import Target, our_handlers, read_setting
from forestay.install.files.toml import TomlDocument
from forestay.install.links import Link, with_line
from forestay.install.switches import HOOKS_OFF, Switch, is_false


class Setup(EditorSetup):
    editor = Codex()
    program = "codex"
    moved_by = ("CODEX_HOME",)
    route = "URL"
    helper_key = "http_headers_helper"

    @property
    def folder(self) -> Path:
        return self.moved("CODEX_HOME", self.user / ".codex")

    def targets(self, daemon: Daemon) -> list[Target]:
        # Codex runs the other tools unasked because of their annotations.
        connection = {
            "url": daemon.url,
            self.helper_key: shlex.join(daemon.helper(name_project=True)),
            "tools": {tool: {"approval_mode": "prompt"} for tool in DESTRUCTIVE_TOOLS},
        }
        return [
            Target(
                self.folder / "config.toml",
                "server, approvals",
                [server("mcp_servers", connection)],
            ),
            Target(self.folder / "hooks.json", "hooks", self.hooks(daemon)),
            skill(self.folder),
        ]

    def step_left(self) -> str | None:
        with suppress(OSError, ValueError):
            if any(":session_start:" in key for key in self._notes_on_our_hooks()):
                return None
        return "Start `codex` and trust Forestay's hooks when it asks. Until then it skips them."

    def is_switched_off(self, server: dict[str, Any]) -> bool:
        return server.get("enabled") is False

    def switches(self, project: Path) -> Iterator[Switch]:
        config = self.folder / "config.toml"
        for path in (config, project / ".codex/config.toml"):
            for feature in ("hooks", "codex_hooks"):
                yield Switch(path, ("features", feature), is_false, HOOKS_OFF)
        with suppress(OSError, ValueError):
            for key in self._notes_on_our_hooks():
                keys = ("hooks", "state", key, "enabled")
                yield Switch(config, keys, is_false, "skips one of Forestay's hooks")

    def transcripts(self) -> list[Path]:
        return [self.folder / "sessions", self.folder / "archived_sessions"]

    def link(self, root: Path, name: str) -> Link:
        # Codex loads one file for each folder and expands no imports. A new AGENTS.md would stop
        # it from falling back to the context file.
        for file in (root / "AGENTS.override.md", root / "AGENTS.md"):
            if file.exists():
                request = f"Before you start, read `{name}` in this folder, if it exists."
                caveat = f"It cannot load {name} beside {file.name}, so it is told to read it."
                return Link(file, with_line(request), caveat)
        caveat = "It reads this only in a trusted project. If you add an AGENTS.md, link again."
        return Link(root / ".codex/config.toml", lambda text: _with_fallback(text, name), caveat)

    def _notes_on_our_hooks(self) -> list[str]:
        """Find Codex's own notes of a review, which it keeps under FILE:event:group:index."""
        notes = read_setting(self.folder / "config.toml", "hooks", "state") or {}
        places = tuple(
            f"/hooks.json:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{index}"
            for event in self.editor.events
            for group, index in our_handlers(
                read_setting(self.folder / "hooks.json", "hooks", event) or []
            )
        )
        return [key for key in notes if key.endswith(places)]


def _with_fallback(text: str, name: str) -> str:
    config, keys = TomlDocument(text), ("project_doc_fallback_filenames",)
    names = config.get(keys) or []
    if not isinstance(names, list):
        raise ValueError(f"expected a list at {keys[0]}")
    if name not in names:
        config.set(keys, [*names, name])
    return config.text
