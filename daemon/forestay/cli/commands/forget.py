from pathlib import Path

import click

from forestay.cli.common import (
    call,
    confirm,
    json_option,
    print_json,
    project_option,
    warn,
    yes_option,
)


@click.command("forget")
@click.argument("item_id", metavar="ID")
@project_option
@yes_option
@json_option
def command(item_id: str, project: Path, yes: bool, as_json: bool) -> None:
    """Erase a message, checkpoint, decision, note, handoff or guard hit for good."""
    confirm(f"Erase {item_id} from the database, its backups and CONTEXT.md?", yes)
    result = call("forget", {"id": item_id}, project=project)
    warn(result["warnings"])
    if as_json:
        print_json(result)
    else:
        click.echo(f"Erased the {result['kind']} {item_id}.")
