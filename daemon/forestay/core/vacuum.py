"""Measures the database's file, and rebuilds it without the traces of deleted rows."""

import sqlite3

from forestay.base.errors import ForestayError

_CHECKPOINT_TRIES = 6


def used_bytes(connection: sqlite3.Connection) -> int:
    used: int = connection.execute(
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()[0]
    return used


def file_bytes(connection: sqlite3.Connection) -> int:
    """Give the file's size once the write-ahead log is folded into it."""
    size: int = connection.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()[0]
    return size


def rebuild_file(connection: sqlite3.Connection) -> None:
    """Rewrite the file. `secure_delete` alone misses the copies that a moved row leaves."""
    # The scratch copy is as large as the database, and holds no deleted row.
    connection.execute("PRAGMA temp_store = FILE")
    try:
        connection.execute("VACUUM")
    finally:
        connection.execute("PRAGMA temp_store = MEMORY")
    # Each try waits some seconds for readers to leave the write-ahead log.
    for _ in range(_CHECKPOINT_TRIES):
        if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return
    raise ForestayError(
        "storage", "Another program is reading the database. Close it, and run `forestay purge`."
    )
