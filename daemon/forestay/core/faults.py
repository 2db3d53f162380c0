"""Explains faults of the storage, such as a full disk, and how to repair them."""

import shlex
import sqlite3

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.core.backups import automatic_backups

NOTHING_STORED = "Nothing was stored."

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk refused it. Check for free space and disk errors",
    sqlite3.SQLITE_READONLY: "it is read-only. Make it and its folder writable",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Make it and its folder writable",
    sqlite3.SQLITE_BUSY: "another program has locked it. Close that program",
}


def storage_fault(error: Exception, home: Home) -> ForestayError | None:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in _DAMAGED:
        return damaged(home, str(error))
    if code in _CAUSES:
        return ForestayError(
            "storage",
            f"Cannot use {home.database}: {_CAUSES[code]}, then try again. {NOTHING_STORED}",
        )
    return None


def damaged(home: Home, detail: str) -> ForestayError:
    return ForestayError(
        "damaged", f"{home.database} is damaged ({detail}), and was left as it is. {recovery(home)}"
    )


def missing(home: Home) -> ForestayError:
    return ForestayError(
        "damaged",
        f"{home.database} is gone. To start afresh, move {home.backups} away. {recovery(home)}",
    )


def recovery(home: Home) -> str:
    """Give the steps that restore a backup. The log moves too, or SQLite would replay it."""
    name = home.database.name
    touch = "" if home.database.exists() else f"touch {name} && "  # Or `mv` could find nothing.
    aside = f'cd {shlex.quote(str(home.state))} && {touch}mv {name}* "$(mktemp -d set-aside.XXXX)"'
    backups = automatic_backups(home)
    if not backups:
        return f"There is no backup in {home.backups}. To start afresh, run: {aside}"
    return (
        f"The latest backup is {backups[-1]}. To restore it, stop the daemon and run: "
        f"{aside} && cp {backups[-1].relative_to(home.state)} {name}"
    )
