from pathlib import Path

import click

from forestay.cli.common import call, json_option, print_json, printable, project_option


@click.command()
@click.option("--session", metavar="ID", help="Whose brief. Default: the latest session's work.")
@project_option
@json_option
def command(session: str | None, project: Path, as_json: bool) -> None:
    """Print what an agent is told at a start or after a compaction."""
    brief = call("get_brief", {"session_id": session}, project=project)
    if as_json:
        print_json(brief)
    else:
        click.echo(printable(brief["text"]))
