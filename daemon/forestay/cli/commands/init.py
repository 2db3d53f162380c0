import os
from pathlib import Path

import click

from forestay.agents.known import EDITORS
from forestay.cli.common import call, project_option
from forestay.install.connections import Report
from forestay.install.editors import setup_of
from forestay.install.links import make_link


@click.command("init")
@project_option
@click.option("--gitignore", is_flag=True, help="List CONTEXT.md in .gitignore.")
@click.option("--link", is_flag=True, help="Make each client load CONTEXT.md without hooks.")
def command(project: Path, gitignore: bool, link: bool) -> None:
    """Make a folder a project of its own, even inside a repository."""
    registered = call("register_project", {"folder": str(project)})
    root = Path(registered["root"])
    click.echo("\n".join([f"{root} is a project.", *registered["warnings"]]))
    if gitignore:
        result = call("ignore_context_file", {}, project=root)
        state = "now lists" if result["changed"] else "already lists"
        click.echo(f"{result['gitignore']} {state} the context file.")
    if link:
        _link(root, call("context_file_name", {}, project=root)["name"])


def _link(root: Path, name: str) -> None:
    report = Report(click.echo)
    for editor in (setup_of(each)(os.environ) for each in EDITORS):
        link = editor.link(root, name)
        if link and report.section(editor.title, [(make_link(link, root), "")]) and link.caveat:
            click.echo(f"  {link.caveat}")
    report.finish()
