import click

from forestay.base.home import Home
from forestay.base.token import ensure_token, rotate_token
from forestay.cli.common import json_option, print_json


@click.command("token")
@click.option("--rotate", is_flag=True, help="Replace it. The old one stops working at once.")
@json_option
def command(rotate: bool, as_json: bool) -> None:
    """Print the token for connecting by URL."""
    token = (rotate_token if rotate else ensure_token)(Home.find())
    if as_json:
        print_json({"token": token})
    else:
        click.echo(token)
    if rotate:
        click.echo(
            "Editors that `forestay setup` configured read the new token when they next connect. "
            "Update any place where you pasted the old one.",
            err=True,
        )
