from pathlib import Path
from typing import Any

import click

from forestay.cli.common import (
    absolute,
    call,
    confirm,
    json_option,
    local_time,
    print_json,
    table,
    yes_option,
)


@click.group("projects", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, relink or delete projects."""
    if context.invoked_subcommand:
        return
    page = call("list_projects")
    projects = page["projects"]
    while page["next_cursor"]:
        page = call("list_projects", {"cursor": page["next_cursor"]})
        projects += page["projects"]
    if as_json:
        print_json({"projects": projects})
    elif projects:
        table(["PROJECT", "PROGRESS", "LAST ACTIVITY", "CONTEXT.md"], map(_row, projects))
    else:
        click.echo("No projects yet. One appears as soon as an agent records something in it.")


@command.command()
@click.argument("old", callback=absolute)
@click.argument("new", callback=absolute)
def move(old: Path, new: Path) -> None:
    """Give the state of the project at OLD to the folder NEW."""
    moved = call("move_project", {"old": str(old), "new": str(new)})
    click.echo(f"The project is now at {moved['root']}.")


@command.command()
@click.argument("folder", metavar="DIR", callback=absolute)
@yes_option
def remove(folder: Path, yes: bool) -> None:
    """Delete all that is stored about a project. Its folder is not touched."""
    confirm(f"Delete the plan, rules, decisions and messages of {folder}?", yes)
    root = call("remove_project", {"folder": str(folder)})["root"]
    click.echo(f"Deleted what was stored about {root}. The folder is untouched.")


@command.command("clear-worktree")
@click.argument("folder", metavar="DIR", callback=absolute)
def clear_worktree(folder: Path) -> None:
    """Archive the plan that a removed worktree had to itself."""
    click.echo(call("clear_worktree", {"folder": str(folder)})["message"])


def _row(project: dict[str, Any]) -> list[str]:
    return [
        project["root"] + ("" if project["exists"] else " (gone)"),
        "no plan" if project["progress"] is None else f"{project['progress']}%",
        local_time(project["last_activity"]) if project["last_activity"] else "never",
        "stale" if project["stale"] else project["context_file_state"],
    ]
