import os
from typing import Any

import click

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.settings import load_settings
from forestay.cli.common import json_option, print_json, printable, warn
from forestay.edge.holder import lock_holder, stop_daemon
from forestay.edge.launch import ensure_daemon, health
from forestay.install.service import NO_SERVICE_MANAGER, Service, find_service, platform_service
from forestay.install.service.logs import last_lines, last_start_errors


@click.group("service")
def command() -> None:
    """Run the daemon at login, under systemd or launchd."""


@command.command()
def install() -> None:
    """Start the daemon now and at every login."""
    service = find_service(Home.find())
    if service is None:
        raise ForestayError(
            "no_service_manager", f"{NO_SERVICE_MANAGER} `forestay service start` starts it now."
        )
    warn(service.warnings())
    done = "Installed" if service.install() else "Already installed:"
    click.echo(f"{done} {service.path}. The daemon is running, and starts at login.")


@command.command()
def uninstall() -> None:
    """Stop and remove the service. The data stays."""
    service = platform_service(Home.find())
    if service.uninstall():
        click.echo(f"Removed {service.path}. Your data is still in {service.home.state}.")
    else:
        click.echo("The service is not installed.")


@command.command()
def start() -> None:
    """Start the daemon: as the service if that is installed, or else in the background."""
    _start(Home.find(), again=False)


@command.command()
def restart() -> None:
    """Start the daemon anew, as after a change to config.toml."""
    _start(Home.find(), again=True)


@command.command()
def stop() -> None:
    """Stop the daemon, however it was started."""
    home = Home.find()
    was_running = lock_holder(home)
    if service := _installed_service(home):
        service.stop()
    else:
        stop_daemon(home)
    click.echo("Stopped the daemon." if was_running else "The daemon is not running.")


@command.command()
@json_option
def status(as_json: bool) -> None:
    """Show the service and its process. Exits 1 unless the daemon answers."""
    state = _state(platform_service(Home.find()))
    if as_json:
        print_json(state)
    else:
        click.echo(f"Service  {_describe_service(state)}\nDaemon   {_describe_daemon(state)}")
    if not state["running"]:
        raise SystemExit(1)


@command.command()
@click.option("--lines", "-n", type=click.IntRange(0), default=100, show_default=True)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new lines.")
def logs(lines: int, follow: bool) -> None:
    """Print the end of the daemon's log."""
    home = Home.find()
    for line in last_lines(home, lines):
        click.echo(printable(line))
    if said := last_start_errors(home):
        click.echo(f"Standard error, from {home.start_log}:\n{printable(said)}", err=True)
    if follow:
        os.execvp("tail", ["tail", "-n", "0", "-F", str(home.log_file)])
    if not home.log_file.exists():
        click.echo(f"Nothing is logged yet in {home.log_file}.", err=True)


def _installed_service(home: Home) -> Service | None:
    service = platform_service(home)
    is_ours = service.installed() and not service.other_home()
    return service if is_ours and service.available() else None


def _start(home: Home, *, again: bool) -> None:
    load_settings(home)  # A daemon that works is not stopped for one that cannot start.
    if service := _installed_service(home):
        (service.restart if again else service.start)()
        click.echo(f"The daemon is running under {service.manager}.")
        return
    if again:
        stop_daemon(home)
    ensure_daemon(home)
    click.echo("The daemon is running. No service runs it, so it does not start at login.")


def _state(service: Service) -> dict[str, Any]:
    managed, installed = service.available(), service.installed() and not service.other_home()
    report, pid = health(service.home, timeout=5), lock_holder(service.home)
    return {
        "manager": service.manager if managed else None,
        "unit": str(service.path),
        "installed": installed,
        "enabled": managed and installed and service.enabled(),
        "running": report is not None,
        "supervised": managed and pid is not None and pid == service.pid(),
        "pid": pid,
        "version": report and report["version"],
    }


def _describe_service(state: dict[str, Any]) -> str:
    if not state["manager"]:
        return "no service manager here; editors start the daemon on demand"
    if not state["installed"]:
        return "not installed; run `forestay service install`"
    return f"{state['unit']} ({'starts at login' if state['enabled'] else 'disabled'})"


def _describe_daemon(state: dict[str, Any]) -> str:
    if state["running"]:
        how = f"under {state['manager']}" if state["supervised"] else "outside any service"
        return f"running {how}, version {state['version']}, pid {state['pid']}"
    if state["pid"]:
        return f"not answering, pid {state['pid']}; run `forestay service restart`"
    return "not running; run `forestay service start`"
