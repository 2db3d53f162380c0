from pathlib import Path
from typing import Any

import click

from forestay.base.text import shorten
from forestay.cli.common import call, json_option, local_time, print_json, project_option, table

_SHOWN = 20
_PAGE = 1000


@click.command("sessions")
@click.option("--editor", metavar="NAME", help="Only this editor's.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), help=f"Default: {_SHOWN}, or all with --json."
)
@project_option
@json_option
def command(editor: str | None, limit: int | None, project: Path, as_json: bool) -> None:
    """List the project's sessions, most recently active first."""
    listed = _read(editor, limit or (None if as_json else _SHOWN), project)
    if as_json:
        print_json(listed)
        return
    if not listed["sessions"]:
        click.echo(f"No sessions in {listed['project']}. `forestay import` reads earlier ones.")
        return
    rows = [
        (
            session["session_id"],
            session["editor"] or "-",
            session["branch"] or "-",
            local_time(session["active"]),
            f"{session['messages']:,}",
            f"{session['tokens']:,}",
            shorten(session["first_request"] or session["title"], 60),
        )
        for session in listed["sessions"]
    ]
    table(("Session", "Editor", "Branch", "Active", "Messages", "Tokens", "First request"), rows)
    more = f" These are {len(rows)} of {listed['total']:,}: raise --limit for more."
    click.echo(f"\nRead one with `forestay show SESSION`.{more if listed['next_cursor'] else ''}")


def _read(editor: str | None, limit: int | None, project: Path) -> dict[str, Any]:
    sessions: list[object] = []
    while True:
        wanted = min(limit - len(sessions), _PAGE) if limit else _PAGE
        arguments = {"editor": editor, "limit": wanted, "cursor": len(sessions)}
        page = call("list_sessions", arguments, project=project)
        sessions += page["sessions"]
        if not page["next_cursor"] or len(sessions) == limit:
            return page | {"sessions": sessions}
