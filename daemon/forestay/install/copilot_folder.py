"""The files in ~/.copilot that both Copilot CLI and VS Code read."""

import json
from dataclasses import replace
from pathlib import Path

from forestay.agents.editor import USUAL_EVENTS
from forestay.agents.hooks.installation import hook_command
from forestay.install.editors.setup import SERVER, Daemon, own_file, skill
from forestay.install.files.edits import SIGNATURE, Target

_EVENTS = [*(event for event in USUAL_EVENTS if event != "PostCompact"), "PostToolUseFailure"]


def hooks_file(folder: Path) -> Path:
    return folder / "hooks" / f"{SERVER}.json"


def shared_files(folder: Path, daemon: Daemon, client: str) -> list[Target]:
    """Each editor runs every file of hooks, so one file serves both. A payload shows its sender."""
    handler = {"type": "command", "command": hook_command(client, daemon.home), "timeout": 5}
    content = {"version": 1, "description": SIGNATURE, "hooks": {e: [handler] for e in _EVENTS}}
    hooks = own_file(hooks_file(folder), "hooks", json.dumps(content, indent=2) + "\n")
    return [replace(target, shared=True) for target in (hooks, skill(folder))]
