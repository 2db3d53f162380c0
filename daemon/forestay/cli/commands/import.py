"""`forestay import`."""  # noqa: N999 - a command's module bears its name

import os
import sys
from pathlib import Path
from typing import Any

import click

from forestay.agents.known import EDITORS
from forestay.base.text import plural
from forestay.cli.common import absolute, call, json_option, print_json, printable
from forestay.install.editors import setup_of

_REASONS = {
    "excluded": "from excluded folders, or made with Forestay turned off",
    "other_project": "of other projects",
    "no_project": "with no project here. `forestay import PATH --project DIR` takes one in",
}


@click.command("import")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--project",
    metavar="DIR",
    help="The project. Default: the folder that a transcript records, else the current folder. "
    "With no PATH, only this project's sessions are imported.",
)
@json_option
def command(paths: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Import transcripts or folders of them, a .north-star folder, or an export.

    With no PATH, it reads every editor's own transcripts on this machine. Formats are told by
    content. Importing the same thing again adds nothing.
    """
    chosen = [Path(path).expanduser().absolute() for path in paths] or _editors_transcripts()
    report = call(
        "import_files",
        {
            "paths": list(map(str, chosen)),
            "folder": str(absolute(None, None, project)),
            "prefer_recorded": project is None,
            "everything": not paths,
        },
    )
    while report["ticket"]:
        _show_progress(report)
        report = call("import_files", {"ticket": report["ticket"]})
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", nl=False, err=True)
    for label, notes in (("Warning", report["warnings"]), ("Error", report["errors"])):
        for note in notes:
            lead = "" if note.startswith("Unread: ") else f"{label}: "
            click.echo(f"{lead}{printable(note)}", err=True)
    if as_json:
        print_json({k: v for k, v in report.items() if k not in ("ticket", "percent", "project")})
    elif report["imported"] or report["unread"] or not paths:
        click.echo(printable(_summary(report)))
    if report["failed"] or report["unread"]:
        sys.exit(1)


def _editors_transcripts() -> list[Path]:
    places = (path for name in EDITORS for path in setup_of(name)(os.environ).transcripts())
    return [path for path in dict.fromkeys(places) if path.exists()]


def _show_progress(report: dict[str, Any]) -> None:
    line = f"Importing: {report['percent']}%, {plural(report['messages'], 'new message')}"
    on_terminal = sys.stderr.isatty()
    click.echo(f"\r{line}" if on_terminal else line, nl=not on_terminal, err=True)


def _summary(report: dict[str, Any]) -> str:
    counts = report["records"] | {"messages": report["messages"]}
    added = [plural(count, kind.removesuffix("s")) for kind, count in counts.items() if count]
    projects = report["projects"]
    where = projects[0] if len(projects) == 1 else plural(len(projects), "project")
    is_whole = not (report["unread"] or report["failed"] or report["left_out"].get("no_project"))
    nothing = "Nothing new to add." if is_whole else "Added nothing."
    lines = [f"Added {', '.join(added)} to {where}." if added else nothing]
    if not (report["imported"] or report["left_out"]) and is_whole:
        lines = ["No editor has transcripts in its usual place. Name a file or a folder."]
    if report["sessions"]:
        lines[0] += f" Read {plural(len(report['sessions']), 'session')}."
    passed = {
        "unknown record": report["unknown_records"],
        "other file": report["skipped"],
    }
    if skipped := [plural(count, noun) for noun, count in passed.items() if count]:
        lines.append(f"Skipped {' and '.join(skipped)}.")
    for reason, count in report["left_out"].items():
        lines.append(f"Left out {plural(count, 'transcript')} {_REASONS[reason]}.")
    if report["unread"]:
        lines.append(f"Left {plural(report['unread'], 'file')} unread, wholly or in part.")
    if report["damaged_lines"]:
        lines.append(f"{plural(report['damaged_lines'], 'line')} could not be read whole.")
    if report["failed"]:
        lines.append(f"{plural(report['failed'], 'file')} could not be imported.")
    return "\n".join(lines)
