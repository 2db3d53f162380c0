import json
import os
import webbrowser

import click

from forestay.base import client, platform
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.cli.common import call


@click.command()
@click.option("--print", "only_print", is_flag=True, help="Print the link, and open nothing.")
def command(only_print: bool) -> None:
    """Open the dashboard in a browser, by a link that signs in once."""
    call("daemon_status")  # Replaces a daemon of another version, or says how to start one.
    reply = client.request(Home.find(), "POST", "/login/link")
    if reply.status != 200:
        raise ForestayError(
            "no_reply", f"The daemon answered {reply.status} with no link. Run `forestay doctor`."
        )
    link = json.loads(reply.body)["url"]
    if only_print:
        click.echo(link)
    elif _has_desktop() and webbrowser.open(link):
        click.echo(f"Opened {link.partition('login?')[0]} in your browser.")
    else:
        click.echo("No browser was found. This link works once, within 10 minutes:", err=True)
        click.echo(link)


def _has_desktop() -> bool:
    """Tell whether there is a desktop. Without one, `webbrowser` would start a text browser."""
    return platform.is_macos() or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
