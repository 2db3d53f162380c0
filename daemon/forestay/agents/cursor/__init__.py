"""Cursor."""

import os
from pathlib import Path

from forestay.agents.cursor.tools import ANSWERED, CursorTools, tool_output
from forestay.agents.cursor.transcript import CursorReader
from forestay.agents.editor import Editor, StoredSession
from forestay.agents.hooks.model import Hook, Moment, Reply
from forestay.agents.notices import Notices
from forestay.agents.tools import ToolCall
from forestay.agents.transcripts.fields import Record, string
from forestay.base.text import compact_json

_PROMPT_EVENT, _SHELL_EVENT = "beforeSubmitPrompt", "beforeShellExecution"
# One name that a version of Cursor does not know voids the whole file, so these are long-standing.
_EVENTS: dict[str, Moment] = {
    "sessionStart": "start",
    _PROMPT_EVENT: "prompt",
    "preToolUse": "before_tool",
    _SHELL_EVENT: "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "afterAgentResponse": "answer",
    "preCompact": "before_compaction",
    "stop": "stop",
    "sessionEnd": "end",
}


class Cursor(Editor):
    name = "cursor"
    title = "Cursor"
    tools = CursorTools()
    notices = Notices(
        wrappers=("system_reminder",),
        openings=(r"(?:[^\n]*\n+)?Implement the plan as specified, it is attached",),
        answers=(f"{ANSWERED}(.*)",),
        approvals=(r"(?:[^\n]*\n+)?Implement the plan as specified, it is attached",),
    )
    reader = CursorReader
    events = _EVENTS
    hears = ("start", "after_tool")
    has_call_ids = False
    reports_compactions = False
    transcribes_compactions = False
    repeats_events = True

    def resume_command(self, prompt: str) -> list[str]:
        return ["cursor-agent", prompt]

    def sent(self, payload: Record) -> bool:
        return "cursor_version" in payload  # It also runs the hooks in Claude Code's settings.

    def normalised(self, payload: Record) -> Record:
        event = string(payload.get("hook_event_name")).replace("UserPromptSubmit", _PROMPT_EVENT)
        fields = payload | {
            "hook_event_name": event[:1].lower() + event[1:],
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            "turn_id": payload.get("generation_id"),
            "transcript_path": "",  # It has no results, and adds nothing to what the hooks carry.
        }
        if event == _SHELL_EVENT:
            fields |= {"tool_name": "Shell", "tool_input": {"command": payload.get("command")}}
        # Only a tool's events have a `cwd`: the folder that it runs in, or else nothing.
        workspace, folder = self._workspace(fields), string(payload.get("cwd"))
        folder = os.path.join(workspace, folder) if folder else workspace
        return fields | {"cwd": folder, "workspace_root": workspace}

    def _workspace(self, fields: Record) -> str:
        """Choose the window's first folder, unless the call works in another of them."""
        listed = fields.get("workspace_roots")
        roots = list(filter(None, map(string, listed))) if isinstance(listed, list) else []
        if len(roots) > 1:
            call = self.tools.call(string(fields.get("tool_name")), fields.get("tool_input"))
            place = next(iter(call.paths), call.folder) or string(fields.get("cwd"))
            named = os.path.join(place, "")
            roots.sort(key=lambda root: not named.startswith(os.path.join(root, "")))
        return next(iter(roots), "")

    def call_mark(self, call: ToolCall) -> str:
        # Its hooks and its transcript spell one call with other names and other arguments.
        target = call.command or next(iter(call.paths), "")
        return f"{'edit' if call.changes else call.action} {target}"

    def is_heard(self, hook: Hook) -> bool:
        return super().is_heard(hook) and hook.name != "postToolUseFailure"

    def can_ask(self, hook: Hook) -> bool:
        # Only the event before a shell command can, and Claude Code's hooks do not get that one.
        return bool(hook.call and hook.call.action == "shell") and not hook.via

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        if fields.get("hook_event_name") == "postToolUseFailure":
            return string(fields.get("error_message")), True
        return tool_output(fields.get("tool_output"), call)

    def reply(self, hook: Hook, reply: Reply) -> str:
        if hook.moment != "before_tool":
            return compact_json({"additional_context": reply.text})
        if reply.asks and hook.name != _SHELL_EVENT:
            return ""  # Only the event that follows can ask.
        reason = reply.text.removeprefix("<forestay>\n").removesuffix("\n</forestay>")
        permission = "ask" if reply.asks else "deny"
        return compact_json(
            {"permission": permission, "user_message": reason, "agent_message": reply.text}
        )

    def tables_read(self, filled: set[str]) -> set[str]:
        return filled & {"cursorDiskKV"}

    def stored_sessions(self, path: Path) -> list[StoredSession]:
        from forestay.agents.cursor import database  # A hook must not load sqlite3.

        return database.stored_sessions(path)
