from pathlib import Path

import click

from forestay.base.text import plural
from forestay.cli.common import absolute, call, confirm, json_option, print_json, project_option


@click.command("export")
@click.argument("file", callback=absolute)
@project_option
@json_option
def command(file: Path, project: Path, as_json: bool) -> None:
    """Write one project as JSON, which `forestay import` reads at any path or machine."""
    if file.is_file():
        confirm(f"Replace {file}?")
    result = call("export_project", {"path": str(file)}, project=project)
    if as_json:
        print_json(result)
    else:
        size = plural(result["bytes"], "byte")
        click.echo(f"Exported {result['project']} to {result['path']} ({size}).")
