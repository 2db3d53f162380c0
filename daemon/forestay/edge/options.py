"""The home and the project of a program that an editor starts, with an environment of its own."""

import argparse
import os
from pathlib import Path
from urllib.parse import quote

from forestay.base.home import Home
from forestay.base.roots import upwards

PROJECT_HEADER = "X-Forestay-Project"


def home_options(home: Home) -> list[str]:
    config = [] if home.config == home.state else ["--config", str(home.config)]
    return ["--state", str(home.state), *config]


def add_home_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--state", type=Path, help="Forestay's state folder")
    parser.add_argument("--config", type=Path, help="the folder of config.toml, if it is another")


def chosen_home(options: argparse.Namespace) -> Home:
    if options.state is None:
        return Home.find()
    return Home(options.state.absolute(), (options.config or options.state).absolute())


def project_header(named: str | None = None) -> dict[str, str]:
    """Names the given folder, or else the working one, unless that cannot be a project."""
    # An editor with no folder open leaves its variable empty, or unexpanded.
    if not named or named.startswith("${"):
        named = "."
    try:
        folder = os.path.realpath(os.path.expanduser(named))
    except FileNotFoundError:  # The working folder was deleted.
        return {}
    return {PROJECT_HEADER: quote(os.fsencode(folder))} if any(upwards(folder)) else {}
