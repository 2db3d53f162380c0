"""Read an editor's SQLite file without changing it or leaving files beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from forestay.agents.transcripts.fields import Record, mapping
from forestay.agents.transcripts.lines import parse_line
from forestay.base.errors import ForestayError

_SQLITE_MARK = b"SQLite format 3\0"


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    # Unless the editor has it open, even a reader would leave files beside it.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "mode=ro&immutable=1"
    try:
        # Each batch may be read on another thread, though never two at once.
        address = f"{path.absolute().as_uri()}?{mode}"
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise ForestayError(
            "invalid", f"{path} cannot be read as an editor's database ({error})."
        ) from None


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MARK)) == _SQLITE_MARK


def tables_of(path: Path) -> set[str]:
    """Name the tables that hold any rows."""
    with opened(path) as database:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
        names = [name for (name,) in database.execute(query)]
        return {name for name in names if _has_rows(database, name)}


def object_in(cell: object) -> Record:
    """Return the JSON object that a cell holds, or an empty one."""
    data = cell if isinstance(cell, bytes) else str(cell).encode()
    return mapping(next(iter(parse_line(data)[0]), None))


def _has_rows(database: sqlite3.Connection, table: str) -> bool:
    quoted = table.replace('"', '""')
    return database.execute(f'SELECT 1 FROM "{quoted}" LIMIT 1').fetchone() is not None
