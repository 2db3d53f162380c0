"""Cursor's `state.vscdb`, which holds the chats of its window, read as a transcript's records."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from forestay.agents.editor import StoredSession
from forestay.agents.transcripts.databases import object_in, opened, tables_of
from forestay.agents.transcripts.fields import Record, mapping, mappings, string
from forestay.agents.transcripts.lines import Line
from forestay.base.errors import ForestayError

_CHAT = "composerData:"
_ROLES = {"1": "user", "2": "assistant"}


def stored_sessions(path: Path) -> list[StoredSession]:
    if "cursorDiskKV" not in tables_of(path):
        return []
    with opened(path) as database:
        query = "SELECT key FROM cursorDiskKV WHERE key GLOB ? ORDER BY rowid"
        keys = [key for (key,) in database.execute(query, (f"{_CHAT}*",))]
        if not keys and _any_filled(database, "bubbleId:"):
            raise ForestayError("invalid", f"{path}: the layout of its chats is unknown.")
    return [partial(_read_chat, path, key.removeprefix(_CHAT)) for key in keys]


def _read_chat(path: Path, chat: str) -> Iterator[Line]:
    with opened(path) as database:
        about = _value(database, f"{_CHAT}{chat}")
        parent = string(mapping(about.get("subagentInfo")).get("parentComposerId"))
        header = {"composerId": parent or chat, "agent": parent and chat, "folder": _folder(about)}
        yield Line(0, 0, [header])
        # Older versions keep the messages in the chat's own row, and newer ones only their ids.
        heads = mappings(about.get("fullConversationHeadersOnly"))
        stored = (_value(database, f"bubbleId:{chat}:{head.get('bubbleId')}") for head in heads)
        bubbles = filter(None, stored) if heads else mappings(about.get("conversation"))
        number = 0
        for number, bubble in enumerate(bubbles, 1):
            yield Line(number, 0, [_record(bubble, about)])
        if number or not about:
            return
        filled = _any_filled(database, f"bubbleId:{chat}:")
        if filled or (heads and filled is None):
            # The chat has messages, but not where we look. A record with no content is unread.
            yield Line(1, 0, [{"role": "user"}])


def _any_filled(database: sqlite3.Connection, prefix: str) -> bool | None:
    """Tell whether any such row has a value, as Cursor leaves empty ones. None without rows."""
    query = "SELECT max(ifnull(length(value), 0)) FROM cursorDiskKV WHERE key >= ? AND key < ?"
    (longest,) = database.execute(query, (prefix, f"{prefix}\U0010ffff")).fetchone()
    return None if longest is None else longest > 0


def _value(database: sqlite3.Connection, key: str) -> Record:
    row = database.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
    return object_in(row[0]) if row else {}


def _folder(about: Record) -> str:
    workspace = mapping(mapping(about.get("workspaceIdentifier")).get("uri")).get("fsPath")
    repositories = (each.get("repoPath") for each in mappings(about.get("trackedGitRepos")))
    return string(workspace or next(repositories, ""))


def _record(bubble: Record, about: Record) -> Record:
    role = _ROLES.get(str(bubble.get("type")))
    text = bubble.get("text") if role == "user" else bubble.get("text") or ""
    content: list[Record] = [{"type": "text", "text": text}]
    if (tool := mapping(bubble.get("toolFormerData"))).get("name"):
        arguments = tool.get("rawArgs") or tool.get("params")
        outcome = {"output": tool.get("result"), "is_error": tool.get("status") == "error"}
        content.append({"type": "tool_use", "name": tool["name"], "input": arguments} | outcome)
    return {
        "role": role,
        "message": {"content": content},
        "timestamp": bubble.get("createdAt") or about.get("createdAt"),
    }
