from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from forestay.base.errors import ForestayError
from forestay.base.text import one_line, plural, shorten
from forestay.cli.common import call, json_option, print_json, printable, project_option

Line = tuple[str, str]

_QUOTE_CHARS = 160


@click.command("status")
@project_option
@json_option
@click.pass_context
def command(context: click.Context, project: Path, as_json: bool) -> None:
    """Show the daemon's state, and this project's latest compactions and guard hits."""
    status = call("daemon_status")
    try:
        status |= call("capture_status", project=project)
        status["summary"] = call("project_summary", project=project)["summary"]
    except ForestayError as error:
        # The daemon's own state is worth showing from anywhere, and most of all when it is failing.
        named = context.get_parameter_source("project") is click.core.ParameterSource.COMMANDLINE
        if error.code not in ("bad_project", "storage", "damaged") or named:
            raise
        with suppress(ForestayError):
            status |= call("capture_health")
    if as_json:
        return print_json(status)
    for label, text in (*_daemon(status), *_project(status), *_events(status)):
        click.echo(f"{click.style(label.ljust(11), bold=True)} {printable(text)}")
    return None


def _daemon(status: dict[str, Any]) -> Iterator[Line]:
    health = status["health"]
    yield "Daemon", f"{health['status']}, version {status['version']}, process {status['pid']}"
    for part, word in health.items():
        if part not in ("status", "version", "uptime_seconds") and word != "ok":
            yield "", f"{part}: {word}. Run `forestay doctor`."
    if status["storage_fault"]:
        yield "", status["storage_fault"]
    yield "MCP", f"http://127.0.0.1:{status['port']}/mcp"
    yield "State", f"{status['state']} ({status['database_bytes'] / 2**20:.1f} MiB)"
    if status["next_purge"]:
        yield "Next purge", _when(status["next_purge"])
    for client in status.get("clients", []):
        last = (
            f"last captured {_when(client['last_good'])}" if client["last_good"] else "nothing yet"
        )
        yield "Capture", f"{client['client']}: {client['problem'] or last}"
    if status.get("spooled"):
        yield "Capture", f"{plural(status['spooled'], 'event')} waiting in the spool"
    for loss in status.get("losses", []):
        label = "Unchecked" if loss["kind"] == "unchecked" else "Lost"
        yield label, f"{loss['text']} Last at {_when(loss['last_at'])}."


def _project(status: dict[str, Any]) -> Iterator[Line]:
    if not status["project"]:
        return
    if not (summary := status.get("summary")):
        yield "Project", f"{status['project']} (nothing recorded yet)"
        return
    yield "Project", status["project"]
    plan = "none" if summary["progress"] is None else f"{summary['progress']}% done"
    if summary["current_milestone"]:
        plan += f", now at: {_quote(summary['current_milestone'])}"
    yield "Plan", plan
    if saved := status.get("tokens_saved"):
        yield "Saved", f"{plural(saved, 'token')} left out of requests to the model"
    yield "CONTEXT.md", "stale" if summary["stale"] else summary["context_file_state"]


def _events(status: dict[str, Any]) -> Iterator[Line]:
    for problem in status.get("rule_problems", []):
        yield "Rules", problem
    for rule in status.get("waived", []):
        yield "Waived", f"until {_when(rule['waivedUntil'])}: {_quote(rule['description'])}"
    for receipt in status.get("receipts", []):
        outcome = f"its summary kept {receipt['kept']} and dropped {len(receipt['dropped'])}"
        if not receipt["summary_read"]:
            outcome = "its summary could not be read"
        yield "Compaction", f"{_when(receipt['ts'])}, {receipt['client']}: {outcome}"
        for item in receipt["dropped"]:
            yield "", f"  dropped {item['kind']}: {_quote(item['text'])}"
    for hit in status.get("hits", []):
        what = f"{hit['outcome']} {_quote(hit['target'])}"
        yield "Guard", f"{_when(hit['ts'])}, {hit['client']}: {what}"
        yield "", f"  {_quote(hit['boundary'])}"


def _when(iso: str) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC"


def _quote(text: str) -> str:
    return shorten(one_line(text), _QUOTE_CHARS)
