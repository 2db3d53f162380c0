import os
from contextlib import nullcontext

import click

from forestay.agents.hooks.installation import launcher_path
from forestay.agents.known import EDITORS
from forestay.base.home import Home
from forestay.base.settings import Settings
from forestay.edge.holder import lock_holder, stop_daemon
from forestay.edge.launch import was_started_on_demand
from forestay.install.connections import Report, disconnect
from forestay.install.editors import setup_of
from forestay.install.editors.setup import Daemon
from forestay.install.receipt import Receipt
from forestay.install.service import platform_service


@click.command("uninstall")
@click.argument("clients", nargs=-1, type=click.Choice(list(EDITORS)), metavar="[CLIENT]...")
@click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
def command(clients: tuple[str, ...], dry_run: bool) -> None:
    """Take back what `setup` did, and keep the data.

    With a CLIENT, only that editor is disconnected and the service stays.
    """
    home = Home.find()
    report = Report(click.echo, dry_run)
    # Entries are removed whichever port they name, so a broken config.toml is no obstacle.
    daemon = Daemon(home, Settings().port)

    with nullcontext(Receipt(home)) if dry_run else Receipt.locked(home) as receipt:
        staying = [
            setup_of(name)(os.environ) for name in EDITORS if clients and name not in clients
        ]
        for name in clients or EDITORS:
            editor = setup_of(name)(os.environ)
            outcomes = disconnect(editor, daemon, receipt, write=not dry_run, staying=staying)
            if outcomes or clients:
                report.section(editor.title, [(outcome, "") for outcome in outcomes])

    if not clients:
        _remove_service(home, dry_run)
        if not dry_run:
            launcher_path(home).unlink(missing_ok=True)
            _stop_background_daemon(home, report)
    click.echo(f"Your data stays in {home.state}.")
    report.finish()


def _remove_service(home: Home, dry_run: bool) -> None:
    service = platform_service(home)
    if other := service.other_home():
        click.echo(f"Service: left alone, since it serves {other.state}")
    elif service.installed():
        if not dry_run:
            service.uninstall()
        click.echo(f"Service: {'would remove' if dry_run else 'removed'} {service.path}")


def _stop_background_daemon(home: Home, report: Report) -> None:
    if was_started_on_demand(home):
        stop_daemon(home)
        click.echo("Stopped the daemon.")
    elif lock_holder(home):
        report.steps.append("`forestay serve` is still running. `forestay service stop` ends it.")
