from pathlib import Path

import click

from forestay.cli.common import call, json_option, print_json, project_option


@click.command("restore")
@click.argument("cut_id")
@project_option
@json_option
def command(cut_id: str, project: Path, as_json: bool) -> None:
    """Bring back a message that was cut or trimmed."""
    restored = call("context_restore", {"cut_id": cut_id}, project=project)
    if as_json:
        print_json(restored)
    else:
        click.echo(f"Restored {restored['message_id']}. No rule will cut it again.")
