"""OpenCode's own SQLite file, read as the records that `opencode export` would print.

Its first layout keeps a message's parts in a table of their own. The second keeps each message
whole in `session_message`. A database that was migrated holds a session's start in both.
"""

import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from forestay.agents.editor import StoredSession
from forestay.agents.transcripts.databases import object_in, opened, tables_of
from forestay.agents.transcripts.fields import Record, mapping, mappings
from forestay.agents.transcripts.lines import Line

_SESSION_TABLES = ("session_v2", "session")
_BOOKKEEPING = (
    "agent-switched",
    "model-switched",
    "location-switched",
    "system",
    "synthetic",
    "idle",
    "skill",
)


def stored_sessions(path: Path, readable: Callable[[set[str]], set[str]]) -> list[StoredSession]:
    """List its sessions, oldest first. A fork's copies keep their times, but get later ids."""
    filled, sessions = tables_of(path), dict[str, None]()
    tables = readable(filled) | (filled & set(_SESSION_TABLES))
    with opened(path) as database:
        for table in sorted(tables & {"message", "session_message"}):
            query = f"SELECT session_id FROM {table} GROUP BY 1 ORDER BY min(time_created), min(id)"
            sessions |= dict.fromkeys(session for (session,) in database.execute(query))
    return [partial(_read_session, path, tables, session) for session in sessions]


def _read_session(path: Path, tables: set[str], session: str) -> Iterator[Line]:
    with opened(path) as database:
        database.row_factory = sqlite3.Row
        yield Line(0, 0, [{"info": _about(database, tables, session)}])
        for number, record in enumerate(_messages(database, tables, session), 1):
            yield Line(number, 0, [record])


def _about(database: sqlite3.Connection, tables: set[str], session: str) -> Record:
    queries = (
        f"SELECT * FROM {table} WHERE id = ?" for table in _SESSION_TABLES if table in tables
    )
    row = dict(next((row for each in queries for row in database.execute(each, (session,))), {}))
    about = {"parentID": row.get("parent_id"), "revert": object_in(row.get("revert"))}
    return about | {"id": session, "directory": row.get("directory")}


def _messages(database: sqlite3.Connection, tables: set[str], session: str) -> Iterator[Record]:
    migrated_until = -1
    if "message" in tables:
        query = "SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id"
        for row in database.execute(query, (session,)):
            query = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
            parts = [object_in(data) for (data,) in database.execute(query, (row["id"],))]
            migrated_until = row["time_created"]
            yield {"info": object_in(row["data"]) | {"id": row["id"]}, "parts": parts}
    if "session_message" in tables:
        columns = {row["name"] for row in database.execute("PRAGMA table_info(session_message)")}
        query = (
            "SELECT id, type, time_created, data FROM session_message WHERE session_id = ?"
            f" AND time_created > ? ORDER BY {'seq' if 'seq' in columns else 'time_created, id'}"
        )
        for message, kind, created, data in database.execute(query, (session, migrated_until)):
            if kind not in _BOOKKEEPING:
                info = {"id": message, "time": {"created": created}}
                yield _in_first_layout(info, kind, object_in(data))


def _in_first_layout(info: Record, kind: str, data: Record) -> Record:
    """Respell a message. One of an unknown shape gets no role, so that it is counted as unread."""
    match kind, data:
        case "user", {"text": str(text)}:
            return {"info": info | {"role": kind}, "parts": [{"type": "text", "text": text}]}
        case "assistant", {"content": list(content)}:
            return {"info": info | {"role": kind}, "parts": list(map(_part, mappings(content)))}
        case "compaction", _:
            parts = [{"type": "text", "text": data.get("summary")}]
            return {"info": info | {"role": "assistant", "summary": True}, "parts": parts}
        case "shell", {"command": str(command)}:
            run = {
                "status": "completed",
                "input": {"command": command},
                "output": data.get("output"),
            }
            part = {"type": "tool", "tool": "bash", "callID": info["id"], "state": run}
            return {"info": info | {"role": "assistant"}, "parts": [part]}
    return {
        "info": info,
        "parts": [],
        "role": "user" if "text" in data or "parts" in data else kind,
    }


def _part(part: Record) -> Record:
    if part.get("type") != "tool":
        return part
    run = mapping(part.get("state"))
    outcome = {"output": run.get("content"), "metadata": run.get("metadata", run.get("structured"))}
    return {
        "type": "tool",
        "tool": part.get("name"),
        "callID": part.get("id"),
        "state": outcome | run,
    }
