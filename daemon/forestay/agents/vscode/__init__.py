"""VS Code's own agent. Its "Copilot" sessions are Copilot CLI's."""

import os

from forestay.agents.editor import Editor
from forestay.agents.hooks.model import Moment
from forestay.agents.notices import Notices
from forestay.agents.transcripts.fields import Record, string
from forestay.agents.vscode.tools import CALL_SUFFIX, OWN_TOOLS, VSCodeTools, call_id
from forestay.agents.vscode.transcript import VSCodeReader

_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PreCompact": "before_compaction",
    "SubagentStart": "start",
    "SubagentStop": "stop",
    "Stop": "stop",
}


class VSCode(Editor):
    name = "vscode"
    title = "VS Code"
    tools = VSCodeTools()
    notices = Notices(openings=(r"\[Terminal \S+ notification", "@agent (?:Continue|Try Again)"))
    reader = VSCodeReader
    events = _EVENTS
    hears = ("start", "before_tool", "after_tool")
    reports_failures = False
    reports_compactions = False
    transcribes_compactions = False
    repeats_events = True
    asks = True

    def sent(self, payload: Record) -> bool:
        # With `chat.useClaudeHooks`, it also runs the hooks in Claude Code's settings.
        return (
            "/github.copilot-chat/" in string(payload.get("transcript_path")).lower()
            or CALL_SUFFIX in string(payload.get("tool_use_id"))
            or ("timestamp" in payload and string(payload.get("tool_name")) in OWN_TOOLS)
        )

    def normalised(self, payload: Record) -> Record:
        # It leaves out what it does not know, and a call must be guarded all the same.
        folder = string(payload.get("cwd")) or self._folder_of_file(payload)
        fields = payload | {
            "hook_event_name": payload.get("hook_event_name") or payload.get("hookEventName"),
            "session_id": payload.get("session_id") or payload.get("sessionId") or folder,
            "tool_use_id": call_id(payload.get("tool_use_id")),
            "cwd": folder,
        }
        return fields | {"transcript_path": ""} if payload.get("agent_id") else fields

    def _folder_of_file(self, payload: Record) -> str:
        call = self.tools.call(string(payload.get("tool_name")), payload.get("tool_input"))
        folder = os.path.dirname(next(iter(call.paths), ""))
        return folder if os.path.isabs(folder) else ""
