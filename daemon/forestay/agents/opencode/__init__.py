"""OpenCode. It has no command hooks, so `plugin.js` sends its events in the usual format."""

from pathlib import Path

from forestay.agents.editor import USUAL_EVENTS, Editor, StoredSession
from forestay.agents.notices import Notices
from forestay.agents.opencode.transcript import OpenCodeReader
from forestay.agents.tools import ToolCall, Tools
from forestay.agents.transcripts.fields import Record
from forestay.agents.transcripts.reader import with_exit_code


class OpenCode(Editor):
    name = "opencode"
    title = "OpenCode"
    tools = Tools({"plan_exit": "plan"}, {"patchText": "patch"})
    notices = Notices(
        boilerplate=("Continue if you have next steps",),
        approvals=("User approved switching to build agent",),
        answers=(r"User has answered your questions: (.*?)(?:\. You can now continue|\Z)",),
        refusals=("(?:Error: )?The user rejected permission .{0,80}following feedback:(.*)",),
    )
    reader = OpenCodeReader
    events = USUAL_EVENTS | {"PostToolUseFailure": "after_tool", "AssistantMessage": "answer"}
    hears = (*Editor.hears, "before_compaction")
    forks_keep_turns = False

    def resume_command(self, prompt: str) -> list[str]:
        return ["opencode", "--prompt", prompt]

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        output, failed = super().result(call, fields)
        output, bad_exit = with_exit_code(output, fields.get("exit_code"))
        return output, failed or bad_exit

    def tables_read(self, filled: set[str]) -> set[str]:
        first = {"message", "part"} if {"message", "part"} <= filled else set()
        return first | ({"session_message", "session_v2"} if "session_message" in filled else set())

    def stored_sessions(self, path: Path) -> list[StoredSession]:
        from forestay.agents.opencode import database  # A hook should not wait for sqlite3.

        return database.stored_sessions(path, self.tables_read)
