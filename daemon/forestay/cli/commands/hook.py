import click

from forestay.agents.known import HOOKED
from forestay.base.home import Home
from forestay.edge.hook import run


@click.command("hook")
@click.argument("client", type=click.Choice(HOOKED))
def command(client: str) -> None:
    """Answer one of an editor's hooks: payload on stdin, reply on stdout.

    `forestay setup` installs a quicker entry point to the same code.
    """
    home = Home.find()
    run(client, str(home.state), str(home.config))
