"""OpenCode's own SQLite file, read as the records that `opencode export` would print."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from forestay.agents.transcripts.fields import Record, mapping
from forestay.agents.transcripts.lines import Line, parse_line
from forestay.base.errors import ForestayError

_SQLITE_MARK = b"SQLite format 3\0"


def stored_sessions(path: Path) -> list[str]:
    """The ids of its sessions, oldest first. None at all if it is some other file."""
    with path.open("rb") as file:
        if file.read(len(_SQLITE_MARK)) != _SQLITE_MARK:
            return []
    with _opened(path) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not {"session", "message", "part"} <= tables:
            return []
        return [id for (id,) in database.execute("SELECT id FROM session ORDER BY time_created")]


def read_session(path: Path, session: str) -> Iterator[Line]:
    with _opened(path) as database:
        found = database.execute("SELECT * FROM session WHERE id = ?", (session,))
        row = dict(
            zip([each[0] for each in found.description], found.fetchone() or (), strict=False)
        )
        about = {"parentID": row.get("parent_id"), "revert": _decoded(row.get("revert"))}
        yield Line(0, 0, [{"info": about | {"id": session, "directory": row.get("directory")}}])
        query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        for number, (message, info) in enumerate(database.execute(query, (session,)), 1):
            query = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
            parts = [_decoded(data) for (data,) in database.execute(query, (message,))]
            yield Line(number, 0, [{"info": _decoded(info) | {"id": message}, "parts": parts}])


def _decoded(data: object) -> Record:
    return mapping(next(iter(parse_line(str(data).encode())[0]), None))


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    # Unless OpenCode has it open, even a reader would leave files beside it.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        # Each batch may be read on another thread, though never two at once.
        database = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False)
        with closing(database):
            yield database
    except sqlite3.Error as error:
        raise ForestayError(
            "invalid",
            f"{path} cannot be read as OpenCode's database ({error}). "
            "Import what `opencode export` prints instead.",
        ) from None
