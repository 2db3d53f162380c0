from pathlib import Path

import click

from forestay.cli.common import absolute, call, confirm, json_option, print_json, yes_option


@click.command("backup")
@click.argument("file", callback=absolute)
@yes_option
@json_option
def command(file: Path, yes: bool, as_json: bool) -> None:
    """Copy the whole database to FILE, while the daemon runs."""
    if file.is_file():
        confirm(f"Replace {file}?", yes)
    result = call("backup", {"path": str(file)})
    if as_json:
        print_json(result)
    else:
        click.echo(f"Backed up to {result['path']} ({result['bytes'] / 2**20:.1f} MiB).")
