"""Checks that the SQLite which this Python uses can open Forestay's database."""

import sqlite3

OLDEST = (3, 37)  # The first with STRICT tables. An older one calls the schema malformed.

REPAIR = (
    "Install Forestay with a Python that brings a newer SQLite, such as one from "
    "`uv python install` or from conda-forge. Your data needs no change."
)


def problem() -> str | None:
    if sqlite3.sqlite_version_info >= OLDEST:
        return None
    found, needed = (".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, OLDEST))
    return f"This Python uses SQLite {found}, and Forestay needs {needed} or later."
