"""Qwen Code."""

from forestay.agents.editor import USUAL_EVENTS, Editor
from forestay.agents.hooks.model import Moment
from forestay.agents.notices import Notices
from forestay.agents.qwen.transcript import QwenReader, tool_output, typed_part
from forestay.agents.tools import ToolCall, Tools
from forestay.agents.transcripts.fields import Record, mapping, string


class Qwen(Editor):
    name = "qwen"
    title = "Qwen Code"
    mcp_name = "qwen-cli-mcp-client-forestay"
    tools = Tools(
        {
            "run_shell_command": "shell",
            "monitor": "shell",
            "read_many_files": "read",
            "notebook_edit": "edit",
            "replace": "edit",
            "task_create": "todo",
            "task_update": "todo",
        },
        {"absolute_path": "path", "notebook_path": "path", "new_source": "added"},
    )
    notices = Notices(
        wrappers=("qwen:user-prompt-submit-context", "qwen:session-start-context"),
        boilerplate=("This is the Qwen Code. We are setting up the context",),
        openings=("<task-notification", "System: "),
        approvals=(r"User approved\.",),
        answers=("User has provided the following answers:(?!\\s*No valid answers)(.*)",),
    )
    reader = QwenReader
    events = USUAL_EVENTS | {"PostToolUseFailure": "after_tool"}
    hears = ("start", "prompt", "after_tool", "before_compaction")
    briefs_subagents = False
    asks = True
    result_chars = 25_000

    def resume_command(self, prompt: str) -> list[str]:
        return ["qwen", "--prompt-interactive", prompt]

    def normalised(self, payload: Record) -> Record:
        fields = payload | {
            "tool_use_id": payload.get("tool_call_id") or payload.get("tool_use_id"),
            "prompt": typed_part(string(payload.get("prompt"))),
        }
        if payload.get("agent_id"):  # Both paths name the parent's file.
            return fields | {"transcript_path": "", "agent_transcript_path": ""}
        return fields

    def moment(self, event: str, fields: Record) -> Moment | None:
        if event == "UserPromptSubmit" and not self.notices.user_turn(fields["prompt"]).text:
            return None  # It also fires after each tool's result.
        return super().moment(event, fields)

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        response = mapping(fields.get("tool_response"))
        error = fields.get("error") or response.get("error")
        content = response.get("llmContent") or error or fields.get("tool_response")
        output, bad_exit = tool_output(content, call, self.notices)
        return output, bad_exit or bool(error)
