from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from forestay.base.text import one_line, plural
from forestay.cli.common import call, json_option, local_time, print_json, printable, project_option

Json = dict[str, Any]

_COLOURS = {"done": "green", "in progress": "cyan", "blocked": "red", "waiting": "yellow"}
_STATE_WIDTH = max(map(len, _COLOURS))


@click.command("plan")
@project_option
@json_option
def command(project: Path, as_json: bool) -> None:
    """Show the plan with its progress and claims, and which milestones are ready."""
    read = call("read_plan", project=project)
    plan, progress = read["plan"], read["progress"]
    if as_json:
        print_json(read)
        return
    if plan is None:
        click.echo("No plan yet. Ask your agent for one, or make it with `forestay open`.")
        return
    total = plural(progress["totalMilestones"], "milestone")
    done = f"{progress['completedMilestones']} of {total} done ({progress['progressPercentage']}%)"
    click.secho(f"{_line(plan['name'])}: {done}", bold=True)
    if read["own"]:
        click.echo("This worktree's own plan.")
    click.echo(printable(plan["vision"]))
    for criterion in plan["successCriteria"]:
        click.echo(f"Success: {_line(criterion)}")
    titles = {m["id"]: m["description"] for phase in plan["phases"] for m in phase["milestones"]}
    for phase in plan["phases"]:
        click.secho(
            f"\n{_line(phase['name'])} ({phase['status']}, {_line(phase['id'])})", bold=True
        )
        for milestone in phase["milestones"]:
            _show(milestone, read["waiting"].get(milestone["id"], []), titles)
        if not phase["milestones"]:
            click.echo("  No milestones.")


def _show(milestone: Json, awaited: list[str], titles: dict[str, str]) -> None:
    state = _state(milestone, awaited)
    styled = click.style(state.ljust(_STATE_WIDTH), fg=_COLOURS.get(state))
    click.echo(f"  {styled}  {_line(milestone['id'])}  {_line(milestone['description'])}")
    for detail in _details(milestone, awaited, titles):
        click.echo(f"  {'':{_STATE_WIDTH}}  {_line(detail)}")


def _state(milestone: Json, awaited: list[str]) -> str:
    if milestone["status"] != "pending":
        return "done" if milestone["status"] == "completed" else "in progress"
    return "waiting" if awaited else "blocked" if milestone["blockers"] else "ready"


def _details(milestone: Json, awaited: list[str], titles: dict[str, str]) -> Iterator[str]:
    if claim := milestone.get("claim"):
        holder = ", ".join(claim[key] for key in ("agent", "client", "session") if key in claim)
        yield f"Claimed by {holder}, until {local_time(claim['expiresAt'])} if silent"
    for key in milestone["dependsOn"]:
        yield f"{'Waits for' if key in awaited else 'Depends on'} {key}: {titles[key]}"
    for blocker in milestone["blockers"]:
        yield f"Blocked: {blocker}"


def _line(text: str) -> str:
    return printable(one_line(text))
