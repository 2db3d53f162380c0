import json
import sys
from pathlib import Path

import click

from forestay.base.errors import ForestayError
from forestay.cli.common import call, print_json, project_option


@click.command("call")
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@project_option
@click.option("--json", is_flag=True, expose_value=False, help="The result is always JSON.")
def command(tool: str, arguments: str, project: Path) -> None:
    """Call any tool and print its JSON result.

    With `-` for JSON, the arguments are read from standard input.
    """
    if not tool or "/" in tool:
        raise click.UsageError(f"TOOL is a name such as get_current_focus, not {tool!r}.")
    try:
        parsed = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"The arguments are not JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise click.UsageError('The arguments must be a JSON object, such as \'{"tag": "todo"}\'.')
    try:
        print_json(call(tool, parsed, project=project))
    except ForestayError as error:
        if not sys.stdout.isatty():
            print_json(error.as_json())
        raise
