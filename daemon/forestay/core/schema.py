"""Checks the database file and brings it up to this version's schema."""

import sqlite3
from contextlib import closing
from pathlib import Path

from forestay import __version__
from forestay.base import sqlite_version
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.core import faults
from forestay.core.backups import automatic_backups, check_integrity, make_automatic_backup
from forestay.core.database import connect

# Reading a larger file would delay every start. The daily backup checks it instead.
_LARGEST_CHECKED_AT_START = 256 * 2**20


def migrations() -> dict[int, Path]:
    files = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
    return {int(file.name[:4]): file for file in files}


def prepare_database(home: Home, now: float, backups_kept: int) -> None:
    """Check, back up and migrate the database. A damaged or newer file is left as it is."""
    if problem := sqlite_version.problem():
        raise ForestayError("old_sqlite", f"{problem} {sqlite_version.REPAIR}")
    try:
        version = _checked_version(home)
        if version == max(migrations()):
            return
        if version:
            _back_up(home, version, now, backups_kept)
        home.database.touch(mode=0o600)
        with closing(connect(home.database)) as connection:
            migrate(connection)
    except sqlite3.Error as error:
        raise faults.storage_fault(error, home) or error from error


def migrate(connection: sqlite3.Connection) -> None:
    for number, file in migrations().items():
        if number > schema_version(connection):
            # executescript commits what is open, so the transaction goes inside the script.
            connection.executescript(
                f"BEGIN IMMEDIATE;\n{file.read_text('utf-8')}\n"
                f"PRAGMA user_version = {number};\nCOMMIT;"
            )


def schema_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version


def _back_up(home: Home, version: int, now: float, kept: int) -> None:
    try:
        make_automatic_backup(home, f"schema-{version}", now, kept)
    except OSError as error:
        raise ForestayError(
            "storage",
            f"Cannot back up to {home.backups} before an upgrade: {error.strerror}. "
            f"{home.database} was left as it is.",
        ) from error


def _checked_version(home: Home) -> int:
    if not home.database.exists():
        if automatic_backups(home):  # Backups of a new one would soon take their place.
            raise faults.missing(home)
        return 0
    size = home.database.stat().st_size
    if size == 1:  # SQLite takes such a file for a new one.
        raise faults.damaged(home, "the file is cut short")
    if size == 0 and automatic_backups(home):
        raise faults.damaged(home, "the file is empty")
    if home.database.with_name(f"{home.database.name}-journal").exists():
        # A crash while WAL mode was first being set. Only a writer can roll that back.
        connect(home.database).close()
    with closing(connect(home.database, read_only=True)) as connection:
        version = schema_version(connection)
        if version > max(migrations()):
            raise ForestayError(
                "newer_database",
                f"{home.database} is from a newer Forestay (schema {version}; version "
                f"{__version__} knows {max(migrations())}), and was left as it is. "
                f"Upgrade Forestay, or go back to older data. {faults.recovery(home)}",
            )
        if connection.execute("SELECT 1 FROM sqlite_schema").fetchone() and not version:
            raise faults.damaged(home, "it holds tables that Forestay did not make")
        if size <= _LARGEST_CHECKED_AT_START:
            check_integrity(connection)
    return version
