"""The options, the daemon call and the output that commands share."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from forestay.base import client
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.settings import load_settings
from forestay.base.text import one_line
from forestay.edge.launch import replace_if_outdated

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def absolute(_: object, __: object, given: str | None) -> Path:
    """Make a path argument absolute, since the daemon does not know the current folder."""
    if given and given.startswith("file://"):
        from forestay.base.roots import absolute_path

        return Path(absolute_path(given))
    try:
        return Path(os.path.expanduser(given or ".")).absolute()
    except FileNotFoundError:
        raise ForestayError(
            "bad_project", "The current folder no longer exists. Change folder, or pass --project."
        ) from None


project_option = click.option(
    "--project", metavar="DIR", callback=absolute, help="The project. Default: the current folder."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


def call(
    operation: str, arguments: Mapping[str, object] | None = None, *, project: Path | None = None
) -> dict[str, Any]:
    home = Home.find()
    try:
        replace_if_outdated(home)
        result = client.call(home, operation, arguments, project=project)
    except client.NotRunning:
        load_settings(home)  # If a broken config.toml is why, that is the better message.
        raise
    if notice := result.get("notice"):
        click.echo(notice, err=True)
    return result


def confirm(question: str, yes: bool = False) -> None:
    """Ask a person to confirm. A script is not asked."""
    if not yes and sys.stdin.isatty():
        click.confirm(question, abort=True)


def warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        click.echo(f"Warning: {printable(sentence)}", err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))


def printable(text: str) -> str:
    """Replace control characters, so that stored text cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text.replace("\r\n", "\n"))


def local_time(iso: str) -> str:
    return datetime.fromisoformat(iso).astimezone().strftime("%Y-%m-%d %H:%M")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[printable(one_line(str(cell))) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        click.secho(line.rstrip(), bold=number == 0)
