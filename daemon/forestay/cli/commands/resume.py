import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import click

from forestay.agents.known import EDITORS
from forestay.agents.resuming import opening_prompt
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.cli.common import call, json_option, print_json, printable, project_option, warn

_IN_A_TERMINAL = [name for name, editor in EDITORS.items() if editor.resume_command("")]


@click.command("resume")
@click.argument("session", required=False)
@click.option(
    "--tokens",
    metavar="N",
    type=click.IntRange(500, 200_000),
    default=10_000,
    help="Default: 10000.",
)
@click.option("--in", "editor", type=click.Choice(_IN_A_TERMINAL), help="Start this editor on it.")
@project_option
@json_option
def command(
    session: str | None, tokens: int, editor: str | None, project: Path, as_json: bool
) -> None:
    """Print the handover of a session, or carry on with it in another editor.

    SESSION is an id or an editor's name. The default is this checkout's latest session.
    """
    handover = call(
        "get_handover", {"session_id": session, "budget_tokens": tokens}, project=project
    )
    warn(filter(None, [handover.get("warning")]))
    if editor:
        raise SystemExit(_start(editor, handover, tokens))
    if as_json:
        print_json(handover)
    else:
        click.echo(printable(handover["text"]))


def _start(editor: str, handover: dict[str, str], tokens: int) -> int:
    """Run the editor until it ends. The text goes by a private file, since others can read `ps`."""
    folder = handover["project"]
    with tempfile.NamedTemporaryFile(
        dir=Home.find().state, prefix="handover-", suffix=".md"
    ) as file:
        file.write(handover["text"].encode())
        file.flush()
        prompt = opening_prompt(handover["session_id"], tokens, Path(file.name))
        program, *arguments = EDITORS[editor].resume_command(prompt) or [editor]
        if not (path := shutil.which(program)):
            raise ForestayError(
                "not_found",
                f"{EDITORS[editor].title} is not installed: there is no `{program}` on the PATH. "
                "Install it, or print the handover with `forestay resume`.",
            )
        # Ctrl-C is the editor's to handle. A closed terminal must still let the file be deleted.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)
        return subprocess.call([path, *arguments], cwd=folder, env=os.environ | {"PWD": folder})
