import os
import shlex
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
    before = call("project_summary", project=project)
    root = Path(call("register_project", {"folder": str(project)})["root"])
    click.echo(f"{root} is a project.")
    if before["summary"] and Path(before["project"]) != root:
        undo = shlex.join(["forestay", "projects", "remove", str(root)])
        click.echo(
            f"The plan and rules of {before['project']} no longer apply in it. Undo: `{undo}`"
        )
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
