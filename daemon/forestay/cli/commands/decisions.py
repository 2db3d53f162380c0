from pathlib import Path

import click

from forestay.cli.common import call, json_option, local_time, print_json, printable, project_option


@click.command("decisions")
@project_option
@json_option
def command(project: Path, as_json: bool) -> None:
    """List the decisions that stand, newest first."""
    listed = call("standing_decisions", project=project)
    if as_json:
        print_json(listed)
        return
    for each in listed["decisions"]:
        click.secho(f"{each['id']}  {local_time(each['timestamp'])}", bold=True)
        lines = (each["question"], f"→ {each['decision']}", each["rationale"])
        click.echo(printable("\n".join(f"  {line}" for line in lines if line)))
    if not listed["decisions"]:
        click.echo("No decisions yet. An agent logs one with log_decision.")
