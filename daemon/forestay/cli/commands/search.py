from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.cli import semantic
from forestay.cli.common import (
    call,
    json_option,
    local_time,
    print_json,
    printable,
    project_option,
    warn,
)

# About a minute's work. With more to index, a search goes ahead and says so.
_WORTH_WAITING_FOR = 5000


# Unknown options are words to look for, as in `forestay search rm -rf`.
@click.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--from",
    "speaker",
    type=click.Choice(["user", "agent", "tool"]),
    help="Only this speaker's messages.",
)
@click.option("--editor", metavar="NAME", help="Only this editor's sessions.")
@click.option("--since", metavar="AGE", help="Only since an age or a date: 12h, 7d, 2026-01-31.")
@click.option("--session", "session_id", metavar="ID", help="Only this session and its subagents.")
@click.option("--all-projects", is_flag=True, help="Search every project.")
@click.option("--limit", metavar="N", type=click.IntRange(1), default=10, show_default=True)
@project_option
@json_option
def command(
    query: tuple[str, ...], limit: int, project: Path, as_json: bool, **filters: object
) -> None:
    """Search messages, plans, rules, decisions, notes, handoffs and denied calls."""

    def search(cursor: int = 0) -> dict[str, Any]:
        arguments = {"query": " ".join(query), "limit": limit - cursor, "cursor": cursor}
        return call("context_search", arguments | filters, project=project)

    result = search()
    if _prepare_meaning(result):
        result = search()
    while result["next_cursor"] and len(result["hits"]) < limit:
        page = search(result["next_cursor"])
        result = page | {"hits": result["hits"] + page["hits"]}
    if note := result.get("note"):
        click.echo(printable(note), err=True)
    if as_json:
        print_json(result)
    else:
        _print(result, "any project" if filters["all_projects"] else result["project"])


def _prepare_meaning(result: dict[str, Any]) -> bool:
    """Fetch a missing model and wait for a short backlog. True if a new search would do better."""
    waiting = result.get("unindexed", 0)
    is_missing = result["meaning"] == "not_downloaded"
    if is_missing:
        try:
            semantic.download(Home.find(), call("semantic_status")["model"])
        except ForestayError as error:
            warn([error.message])
            return False
    if is_missing or waiting:
        waiting = call("semantic_status")["unindexed"]
        if waiting <= _WORTH_WAITING_FOR:
            with suppress(KeyboardInterrupt):
                semantic.wait_until_indexed()
        return True
    return False


def _print(result: dict[str, Any], place: str) -> None:
    hits = result["hits"]
    for hit in hits:
        states = [state for state in ("cut", "undone") if hit[state]]
        what = hit["speaker"] if hit["kind"] == "message" else hit["kind"]
        what = ", ".join([f"{hit['source']} {what}" if "source" in hit else what, *states])
        title = hit["session_title"] and f"“{hit['session_title']}”"
        facts = "  ".join(filter(None, (hit["editor"], local_time(hit["ts"]), title)))
        name = click.style(printable(hit["id"]), bold=True)
        click.echo(f"{name}  {what}  {click.style(printable(facts), dim=True)}")
        click.echo(f"  {printable(hit['excerpt'])}")
    if not hits:
        click.echo(f"Nothing found in {place}.")
    elif result["total"] > len(hits):
        total = "over " * result.get("more_than_total", False) + f"{result['total']:,}"
        more = "Raise --limit for more" if result["next_cursor"] else "Add a word or a filter"
        click.echo(
            f"\nThese are the best {len(hits):,} of {total}. {more}. "
            "`forestay show ID` prints a message in its place."
        )
