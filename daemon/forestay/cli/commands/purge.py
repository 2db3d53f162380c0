from pathlib import Path

import click

from forestay.base.settings import parse_duration
from forestay.base.text import plural
from forestay.cli.common import (
    call,
    confirm,
    json_option,
    print_json,
    project_option,
    warn,
    yes_option,
)


@click.command("purge")
@click.option("--older-than", metavar="AGE", help="Purge this project's cuts early, such as 7d.")
@project_option
@yes_option
@json_option
def command(older_than: str | None, project: Path, yes: bool, as_json: bool) -> None:
    """Erase cuts that are past their retention, in every project."""
    if older_than is None:
        result = call("purge")
    else:
        try:
            seconds = parse_duration(older_than)
        except ValueError as expected:
            raise click.UsageError(f"--older-than must be {expected}.") from None
        confirm(f"Erase the text of this project's cuts older than {older_than}?", yes)
        result = call("purge_early", {"older_than_seconds": seconds}, project=project)
    warn(result["warnings"])
    if as_json:
        print_json(result)
    else:
        click.echo(f"Purged {plural(result['purged'], 'cut')}.")
