import click

from forestay.base.text import plural
from forestay.cli.common import call, confirm, json_option, print_json, warn, yes_option


@click.command("redact")
@yes_option
@json_option
def command(yes: bool, as_json: bool) -> None:
    """Remove secrets that an earlier version stored, in every project and backup."""
    confirm("Redact all stored text with today's patterns? This cannot be undone.", yes)
    result = call("redact_stored_secrets")
    warn(result["warnings"])
    if as_json:
        print_json(result)
    else:
        click.echo(f"Redacted {plural(result['found'], 'stored text')}, and checked the backups.")
