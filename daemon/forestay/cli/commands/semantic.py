import click

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.cli import semantic
from forestay.cli.common import call, json_option, print_json


@click.command("semantic")
@json_option
def command(as_json: bool) -> None:
    """Download the model for search by meaning, and wait until everything is indexed."""
    home, status = Home.find(), call("semantic_status")
    if status["state"] == "off":
        raise ForestayError(
            "config",
            f"Search by meaning is off. Put `semantic_search = true` in {home.config_file}, "
            "and restart the daemon.",
        )
    if status["state"] == "not_downloaded":
        semantic.download(home, status["model"])
    status = semantic.wait_until_indexed()
    if status["note"]:
        raise ForestayError("not_ready", status["note"])
    if as_json:
        print_json(status)
    else:
        click.echo(f"Search by meaning is ready, with {status['model']}.")
