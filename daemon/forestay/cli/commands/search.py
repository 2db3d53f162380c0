from pathlib import Path

import click

from forestay.cli.common import call, json_option, print_json, printable, project_option


# Unknown options are words to look for, as in `forestay search rm -rf`.
@click.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 50), default=10, show_default=True)
@click.option("--session", metavar="ID", help="Search only this session's messages.")
@project_option
@json_option
def command(
    query: tuple[str, ...], limit: int, session: str | None, project: Path, as_json: bool
) -> None:
    """Search messages, decisions, notes, handoffs and checkpoints."""
    arguments = {"query": " ".join(query), "limit": limit, "session_id": session}
    result = call("context_search", arguments, project=project)
    if as_json:
        return print_json(result)
    for hit in result["hits"]:
        kind = f"{hit['kind']}, cut" if hit["cut"] else hit["kind"]
        click.echo(f"{click.style(hit['id'], bold=True)}  {kind}  {hit['ts'][:10]}")
        click.echo(f"  {printable(hit['excerpt'])}")
    if not result["hits"]:
        click.echo(f"Nothing found in {result['project']}.")
    return None
