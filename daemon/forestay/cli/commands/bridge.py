import click

from forestay.base.home import Home
from forestay.edge.bridge import serve


@click.command("bridge")
@click.option("--project", metavar="DIR", help="The project. Default: the current folder.")
@click.option("--tools", type=click.Choice(["all", "core"]), help="`core` lists only eight.")
@click.option("--client", metavar="NAME", help="The editor's name, recorded with each write.")
def command(project: str | None, tools: str | None, client: str | None) -> None:
    """Speak MCP over stdio, starting the daemon if need be."""
    serve(Home.find(), project, tools, client)
