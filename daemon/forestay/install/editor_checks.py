"""Checks each editor's settings, for `forestay doctor`."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from forestay.agents.hooks.installation import launcher_path, launcher_source
from forestay.agents.known import EDITORS, HOOKED
from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.install.connections import connect, is_connected
from forestay.install.editors import setup_of
from forestay.install.editors.setup import Daemon, EditorSetup
from forestay.install.files.edits import Edit, Refusal, Target, read_setting
from forestay.install.findings import Finding, failure, ok, warning
from forestay.install.receipt import Receipt


def check_editors(home: Home, port: int, environ: Mapping[str, str] = os.environ) -> list[Finding]:
    try:
        receipt = Receipt(home)
    except ForestayError:
        detail = f"{Receipt.file(home)} is damaged."
        return [failure("editors", detail, "Delete it, then run `forestay setup`.")]

    daemon = Daemon(home, port)
    findings, absent = [], []
    for kind in map(setup_of, EDITORS):
        for editor in _installations(kind, receipt, environ):
            if is_connected(editor, daemon, receipt):
                healthy = ok(editor.name, f"{editor.title} is connected by {editor.route}.")
                findings += list(_problems(editor, daemon, receipt)) or [healthy]
            elif editor.is_installed():
                findings.append(
                    warning(editor.name, f"{editor.title} is not set up.", _setup(editor))
                )
            else:
                absent.append(editor.name)
    if absent:
        repair = "If you use one, run `forestay setup NAME`."
        findings.append(warning("editors", f"Not found: {', '.join(absent)}.", repair))
    return findings


def _installations(
    kind: type[EditorSetup], receipt: Receipt, environ: Mapping[str, str]
) -> list[EditorSetup]:
    """Find the editor in each folder where it was set up, or else where this shell would."""
    unmoved = {name: value for name, value in environ.items() if name not in kind.moved_by}
    editors = [
        kind(unmoved | record.variables) for record in receipt.files_of(kind.editor.name).values()
    ]
    return list({editor.folder: editor for editor in editors}.values()) or [kind(environ)]


def _problems(editor: EditorSetup, daemon: Daemon, receipt: Receipt) -> Iterator[Finding]:
    repair = _setup(editor)
    for target, outcome in connect(editor, daemon, receipt, write=False):
        if isinstance(outcome, Refusal):
            detail = f"{outcome.path} cannot be read: {outcome.reason}."
            yield failure(editor.name, detail, f"Mend the file. {repair}")
        elif fault := _server_fault(editor, target, outcome, daemon):
            yield failure(editor.name, f"{target.path} {fault}.", repair)
        elif target.server and editor.is_switched_off(
            read_setting(target.path, *target.server.keys)
        ):
            detail = f"Forestay is switched off in {target.path}."
            yield warning(editor.name, detail, "Switch it on there, or in the editor.")
        elif outcome.changes:
            detail = f"{target.path} is missing or out of date ({target.purpose})."
            yield warning(editor.name, detail, repair)

    if editor.name in HOOKED and (fault := _launcher_fault(daemon.home)):
        yield failure(editor.name, f"The hooks' launcher {fault}.", repair)
    for switch in thrown_switches(editor):
        yield warning(editor.name, switch, "If you did not mean that, remove the setting.")
    if step := editor.step_left():
        yield warning(editor.name, f"{editor.title} needs a step from you.", step)


def thrown_switches(editor: EditorSetup) -> list[str]:
    """Describe each setting that keeps the editor from using Forestay, here or everywhere."""
    try:
        here = os.getcwd()
    except FileNotFoundError:
        here = str(editor.user)
    project = Path(roots.repository_of(here) or here)
    described = (
        f"{editor.title} {switch.effect}, because of {'.'.join(switch.keys)} in {switch.path}."
        for switch in editor.switches(project)
        if switch.is_thrown
    )
    return list(dict.fromkeys(described))


def _server_fault(editor: EditorSetup, target: Target, edit: Edit, daemon: Daemon) -> str | None:
    """Say why this file keeps the editor from reaching the daemon."""
    if (entry := target.server) is None:
        return "is gone" if target.vital and edit.file.text is None else None
    present = read_setting(target.path, *entry.keys)
    if not isinstance(present, dict):
        return "no longer names Forestay"
    if "url" in entry.value and (url := str(present.get("url")).partition("?")[0]) != daemon.url:
        return f"has the old URL {url}, in place of {daemon.url}"
    if (program := _program(present, editor.helper_key)) and not shutil.which(program):
        return f"runs {program}, which is gone"
    return None


def _program(server: dict[str, Any], helper_key: str) -> str | None:
    if helper := server.get(helper_key):
        try:
            return next(iter(shlex.split(str(helper))), None)
        except ValueError:
            return str(helper)
    return str(server.get("command", "")) or None


def _launcher_fault(home: Home) -> str | None:
    path = launcher_path(home)
    if not path.is_file():
        return f"{path} is gone"
    if path.read_text(errors="surrogateescape") != launcher_source(home):
        return f"{path} runs another Python or another copy of Forestay"
    return None


def _setup(editor: EditorSetup) -> str:
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in editor.variables.items())
    return f"Run `{variables}forestay setup {editor.name}`."
