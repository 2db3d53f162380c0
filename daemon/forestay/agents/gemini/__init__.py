"""Gemini CLI."""

from forestay.agents.editor import Editor
from forestay.agents.gemini.transcript import GeminiReader, tool_output
from forestay.agents.hooks.model import Hook, Moment, Reply
from forestay.agents.notices import Notices
from forestay.agents.tools import ToolCall, Tools
from forestay.agents.transcripts.fields import Record, mapping
from forestay.base.text import compact_json

_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "PreCompress": "before_compaction",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}


class Gemini(Editor):
    name = "gemini"
    title = "Gemini CLI"
    mcp_name = "gemini-cli-mcp-client"
    tools = Tools(
        {
            "read_many_files": "read",
            "search_file_content": "search",
            "replace": "edit",
            "run_shell_command": "shell",
            "google_web_search": "fetch",
            "invoke_agent": "delegate",
            "delegate_to_agent": "delegate",
            "write_todos": "todo",
        },
        {"absolute_path": "path"},
    )
    notices = Notices(
        wrappers=("hook_context", "session_context"),
        boilerplate=(
            "<session_context>",
            "This is the Gemini CLI. We are setting up the context",
            "System: Please continue",
        ),
        openings=("System: ",),
        approvals=("Plan approved",),
        refusals=(r"Plan rejected\. User feedback:(.*?)(?:\n\nThe plan is stored|\Z)",),
    )
    reader = GeminiReader
    side_files = ("logs.json",)
    events = _EVENTS
    hears = ("start", "prompt", "after_tool")
    has_call_ids = False
    reports_compactions = False
    joins_answers = True

    def resume_command(self, prompt: str) -> list[str]:
        return ["gemini", "--prompt-interactive", prompt]

    def normalised(self, payload: Record) -> Record:
        return payload | {"last_assistant_message": payload.get("prompt_response")}

    def moment(self, event: str, fields: Record) -> Moment | None:
        if event == "PreCompress" and fields.get("trigger") != "manual":
            return None  # It comes before every request, whether that compresses or not.
        return super().moment(event, fields)

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        response = fields.get("tool_response")
        error = mapping(response).get("error")
        content = mapping(response).get("llmContent") or error or response
        output, bad_exit = tool_output(content, self.notices)
        return output, bool(error) or (bad_exit and call.action == "shell")

    def reply(self, hook: Hook, reply: Reply) -> str:
        if reply.denies:
            return compact_json({"decision": "deny", "reason": reply.text})
        return super().reply(hook, reply)
