import os
from contextlib import nullcontext

import click

from forestay.agents.hooks.installation import write_launcher
from forestay.agents.known import EDITORS, HOOKED
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.token import ensure_token
from forestay.cli.common import warn
from forestay.edge.holder import lock_holder
from forestay.edge.launch import ensure_daemon
from forestay.install.connections import Report, connect
from forestay.install.editor_checks import thrown_switches
from forestay.install.editors import setup_of
from forestay.install.editors.setup import Daemon, EditorSetup
from forestay.install.files.edits import Refusal, diff
from forestay.install.port import choose_port
from forestay.install.receipt import Receipt
from forestay.install.service import NO_SERVICE_MANAGER, find_service


@click.command("setup", epilog=f"CLIENT is one of {', '.join(EDITORS)}.")
@click.argument("clients", nargs=-1, type=click.Choice(list(EDITORS)), metavar="[CLIENT]...")
@click.option("--no-service", is_flag=True, help="Leave it to the editors to start the daemon.")
@click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
def command(clients: tuple[str, ...], no_service: bool, dry_run: bool) -> None:
    """Connect your editors and start the daemon at login.

    With no CLIENT, each editor that is found is connected.
    """
    home = Home.find()
    report = Report(click.echo, dry_run)
    editors = _choose_editors(clients, report)

    with nullcontext(Receipt(home)) if dry_run else Receipt.locked(home) as receipt:
        daemon = Daemon(home, _settle_port(home, report))
        if not dry_run:
            ensure_token(home)
            if any(editor.name in HOOKED for editor in editors):
                write_launcher(home)
        changed = [editor.title for editor in editors if _connect(editor, daemon, receipt, report)]
    if changed:
        report.steps.insert(0, f"Restart any open session of {', '.join(changed)}.")

    try:
        if not no_service:
            _install_service(home, dry_run)
        # With --no-service too, one that runs may be of an older version, or on the old port.
        if not dry_run and (not no_service or lock_holder(home)):
            ensure_daemon(home, port=daemon.port)
            click.echo(f"The daemon is running at {daemon.url}.")
    except ForestayError as error:
        report.failures.append(error.message)
    report.finish()
    if not dry_run:
        click.echo("\nTo bring in your editors' earlier sessions, run `forestay import`.")


def _choose_editors(names: tuple[str, ...], report: Report) -> list[EditorSetup]:
    if names:
        return [setup_of(name)(os.environ) for name in dict.fromkeys(names)]
    editors = [setup_of(name)(os.environ) for name in EDITORS]
    found = [editor for editor in editors if editor.is_installed()]
    absent = ", ".join(editor.name for editor in editors if editor not in found)
    if not found:
        click.echo(f"No editor was found. Looked for: {absent}.")
        report.steps.append(
            "Run `forestay setup` again once an editor is installed, or name one to connect it "
            "anyway. Any other MCP client can run `forestay bridge` as its server."
        )
    elif absent:
        click.echo(f"Not found: {absent}. Name one to connect it anyway.")
    return found


def _settle_port(home: Home, report: Report) -> int:
    port, taken, record = choose_port(home)
    if taken:
        click.echo(f"Another program holds port {taken}, so Forestay will use {port}.")
    if record:
        if not report.dry_run:
            record.file.write(record.text)
        report.section("Port", [(record, f"port = {port}")])
    if os.environ.get("FORESTAY_PORT", str(port)) != str(port):
        del os.environ["FORESTAY_PORT"]
        report.steps.append(f"Unset FORESTAY_PORT, which overrides port {port}.")
    return port


def _connect(editor: EditorSetup, daemon: Daemon, receipt: Receipt, report: Report) -> bool:
    outcomes = connect(editor, daemon, receipt, write=not report.dry_run)
    title = f"{editor.title}, by {editor.route}"
    changed = report.section(title, [(outcome, target.purpose) for target, outcome in outcomes])
    if any(isinstance(outcome, Refusal) for _, outcome in outcomes):
        return False  # The step that is left is to mend the file.
    report.steps += (f"{each} Remove that setting." for each in thrown_switches(editor))
    if step := editor.step_left() or (changed and editor.advice()):
        report.steps.append(step)
    return changed


def _install_service(home: Home, dry_run: bool) -> None:
    service = find_service(home)
    warn(service.warnings() if service else [])
    if service is None:
        click.echo(NO_SERVICE_MANAGER)
    elif dry_run:
        present = service.path.read_text() if service.installed() else None
        changes = diff(service.path, present, service.render())
        click.echo(f"Service:\n{changes}" if changes else "Service: nothing to change")
    elif service.install():
        click.echo(f"Service: installed {service.path}. It starts at login.")
    else:
        click.echo("Service: nothing to change")
