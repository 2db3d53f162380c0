"""Cursor."""

from forestay.agents.editor import Editor
from forestay.agents.transcripts.fields import Record, string


class Cursor(Editor):
    name = "cursor"
    title = "Cursor"

    def sent(self, payload: Record) -> bool:
        return "cursor_version" in payload  # It also runs the hooks in Claude Code's settings.

    def normalised(self, payload: Record) -> Record:
        event, roots = string(payload.get("hook_event_name")), payload.get("workspace_roots")
        return payload | {
            "hook_event_name": event[:1].upper() + event[1:],
            "session_id": payload.get("session_id") or payload.get("conversation_id"),
            "cwd": payload.get("cwd") or (roots[0] if isinstance(roots, list) and roots else ""),
        }
