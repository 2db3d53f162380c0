import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from forestay.base.text import one_line, plural, shorten
from forestay.cli.common import call, json_option, local_time, print_json, printable, project_option

Record = dict[str, Any]

_LINE_CHARS = 100
_STATES = ("failed", "undone", "pinned", "cut", "trimmed")
_NAMES = {
    ("prompt", "choice"): "User, choosing",
    ("prompt", "refusal"): "User, refusing a call",
    ("prompt", "queued"): "User, while the agent worked",
    ("notice", "plan"): "Approved plan",
}
_KINDS = {
    "notice": "Notice",
    "call": "Tool call",
    "result": "Tool result",
    "summary": "Compaction summary",
    "checkpoint": "Checkpoint",
}


@click.command("show")
@click.argument("item_id", metavar="ID")
@click.option("--tools", is_flag=True, help="Print tool calls and their results in full.")
@click.option(
    "--around",
    metavar="N",
    type=click.IntRange(0, 1000),
    default=6,
    show_default=True,
    help="How many messages to print on each side of one.",
)
@project_option
@json_option
def command(item_id: str, tools: bool, around: int, project: Path, as_json: bool) -> None:
    """Print a session from its start, or a message among its neighbours."""

    def read(cursor: str | None) -> Record:
        arguments = {"id": item_id, "around": around, "cursor": cursor}
        return call("read_session", arguments, project=project)

    def messages(page: Record) -> Iterator[Record]:
        yield from page["messages"]
        while page["next_cursor"]:
            page = read(page["next_cursor"])
            yield from page["messages"]

    first = read(None)
    if as_json:
        print_json(first | {"messages": list(messages(first)), "next_cursor": None})
        return
    lines = (f"{line}\n" for line in _lines(first, messages(first), tools))
    if sys.stdout.isatty() and not first["message_id"]:
        click.echo_via_pager(lines)
        return
    for line in lines:
        click.echo(line, nl=False)


def _lines(first: Record, messages: Iterator[Record], tools: bool) -> Iterator[str]:
    session = first["session"]
    yield from _heading(session)
    if first["has_earlier"]:
        yield _dim(f"\n… `forestay show {session['session_id']}` starts at the beginning.")
    calls, was_folded = set(), False
    for message in messages:
        is_wanted = message["message_id"] == first["message_id"]
        if is_wanted or tools or message["speaker"] != "tool":
            yield f"\n{_byline(message, is_wanted)}\n{printable(message['content']).rstrip()}"
            was_folded = False
        elif message["kind"] != "result" or message["failed"] or message["call_id"] not in calls:
            yield "\n" * (not was_folded) + _folded(message)
            was_folded = True
        if message["kind"] == "call" and message["call_id"]:
            calls.add(message["call_id"])
    if first["has_later"]:
        yield _dim("\n… The session goes on. Raise --around for more.")


def _heading(session: Record) -> Iterator[str]:
    yield click.style(printable(shorten(session["title"], _LINE_CHARS)), bold=True)
    facts = (
        session["session_id"],
        session["editor"],
        session["branch"],
        local_time(session["started"]),
        plural(session["messages"], "message"),
    )
    yield _dim("  ".join(filter(None, facts)))
    if session["parent_id"]:
        yield _dim(f"A subagent of {session['parent_id']}")
    if session["subagent_ids"]:
        yield _dim(f"Subagents: {', '.join(session['subagent_ids'])}")


def _byline(message: Record, is_wanted: bool) -> str:
    kind = message["kind"]
    name = _NAMES.get((kind, message["action"])) or _KINDS.get(kind, message["speaker"].title())
    name += f": {printable(message['tool'])}" if message["tool"] else ""
    colour = "cyan" if message["speaker"] == "user" else None
    styled = click.style("> " * is_wanted + name, bold=True, fg=colour, reverse=is_wanted or None)
    return f"{styled}{_states(message)}  " + _dim(
        f"{local_time(message['ts'])}  {message['message_id']}"
    )


def _folded(message: Record) -> str:
    name, text = message["tool"] or _KINDS[message["kind"]], message["content"]
    if message["kind"] == "call" and message["subject"] != message["tool"]:
        text = message["subject"]
    line = shorten(one_line(f"{name}{_states(message)}: {text[: 4 * _LINE_CHARS]}"), _LINE_CHARS)
    return _dim(f"  {line}  {message['message_id']}")


def _states(message: Record) -> str:
    states = [state for state in _STATES if message[state]]
    return f" ({', '.join(states)})" if states else ""


def _dim(text: str) -> str:
    return click.style(printable(text), dim=True)
