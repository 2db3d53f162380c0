"""Cursor's `state.vscdb`, which holds the chats of its window, read as a transcript's records."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from forestay.agents.editor import StoredSession
from forestay.agents.transcripts.databases import object_in, opened, tables_of
from forestay.agents.transcripts.fields import Record, mapping, mappings, string
from forestay.agents.transcripts.lines import Line

_CHAT = "composerData:"
_ROLES = {"1": "user", "2": "assistant"}


def stored_sessions(path: Path) -> list[StoredSession]:
    if "cursorDiskKV" not in tables_of(path):
        return []
    with opened(path) as database:
        query = "SELECT key FROM cursorDiskKV WHERE key GLOB ? ORDER BY rowid"
        keys = [key for (key,) in database.execute(query, (f"{_CHAT}*",))]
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
        for number, bubble in enumerate(bubbles, 1):
            yield Line(number, 0, [_record(bubble, about)])


def _value(database: sqlite3.Connection, key: str) -> Record:
    row = database.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
    return object_in(row[0]) if row else {}


def _folder(about: Record) -> str:
    workspace = mapping(mapping(about.get("workspaceIdentifier")).get("uri")).get("fsPath")
    repositories = (each.get("repoPath") for each in mappings(about.get("trackedGitRepos")))
    return string(workspace or next(repositories, ""))


def _record(bubble: Record, about: Record) -> Record:
    content: list[Record] = [{"type": "text", "text": bubble.get("text")}]
    if (tool := mapping(bubble.get("toolFormerData"))).get("name"):
        arguments = tool.get("rawArgs") or tool.get("params")
        outcome = {"output": tool.get("result"), "is_error": tool.get("status") == "error"}
        content.append({"type": "tool_use", "name": tool["name"], "input": arguments} | outcome)
    return {
        "role": _ROLES.get(str(bubble.get("type"))),
        "message": {"content": content},
        "timestamp": bubble.get("createdAt") or about.get("createdAt"),
    }
