from pathlib import Path
from typing import Any

import click

from forestay.cli.common import call, json_option, local_time, print_json, project_option, table

_SHOWN = 30
_PAGE = 1000


@click.command("cuts")
@click.option("--session", metavar="ID", help="Only this session's.")
@click.option("--rule", metavar="NAME", help="Only those that this rule made.")
@click.option("--all", "undone", is_flag=True, help="Also those that were restored or replaced.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), help=f"Default: {_SHOWN}, or all with --json."
)
@project_option
@json_option
def command(
    session: str | None,
    rule: str | None,
    undone: bool,
    limit: int | None,
    project: Path,
    as_json: bool,
) -> None:
    """List what pruning cut, newest first."""
    filters = {"session_id": session, "rule": rule, "all": undone}
    log = _read(filters, limit or (None if as_json else _SHOWN), project)
    if as_json:
        print_json(log)
        return
    if not log["cuts"]:
        click.echo("No cuts.")
        return
    rows = (
        (
            cut["cut_id"],
            local_time(cut["ts"]),
            cut["message_id"],
            f"{cut['tokens']:,}",
            cut["rule"],
            cut["reason"] if cut["state"] == "active" else f"[{cut['state']}] {cut['reason']}",
        )
        for cut in log["cuts"]
    )
    table(("Cut", "When", "Message", "Tokens", "Rule", "Reason"), rows)
    more = " There are older ones: raise --limit." if log["next_cursor"] else ""
    click.echo(f"\nUndo one with `forestay restore CUT`.{more}")


def _read(filters: dict[str, Any], limit: int | None, project: Path) -> dict[str, Any]:
    cuts: list[object] = []
    cursor = None
    while True:
        wanted = min(limit - len(cuts), _PAGE) if limit else _PAGE
        page = call("list_cuts", filters | {"limit": wanted, "cursor": cursor}, project=project)
        cuts += page["cuts"]
        cursor = page["next_cursor"]
        if not cursor or len(cuts) == limit:
            return page | {"cuts": cuts}
