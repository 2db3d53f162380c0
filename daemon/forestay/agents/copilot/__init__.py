"""GitHub Copilot CLI."""

from forestay.agents.copilot.transcript import CopilotReader, tool_output
from forestay.agents.editor import USUAL_EVENTS, Editor
from forestay.agents.hooks.model import Hook, Moment, Reply
from forestay.agents.notices import Notices
from forestay.agents.own_tools import EVERYDAY_TOOLS
from forestay.agents.tools import ToolCall, Tools
from forestay.agents.transcripts.fields import Record, mapping, string
from forestay.base.text import compact_json

_TRANSCRIPT_NAME = "events.jsonl"
_UNASKED = frozenset(f"forestay-{tool}" for tool in EVERYDAY_TOOLS)


class Copilot(Editor):
    name = "copilot"
    title = "Copilot CLI"
    mcp_name = "copilot-cli"
    tools = Tools(
        {"powershell": "shell", "write_bash": "shell", "write_powershell": "shell", "rg": "search"},
        {"summary": "proposal", "message": "question"},
    )
    notices = Notices(
        wrappers=("current_datetime", "system_reminder", "reminder"),
        openings=("<system_notification>", "<skill-context"),
        approvals=("Plan approved",),
        answers=("User (?:selected|responded):(.*)",),
        refusals=(r"(?:The user rejected this tool call|Plan not approved)\. User feedback:(.*)",),
    )
    reader = CopilotReader
    side_files = ("session.db", "session-store.db")
    events = {name: moment for name, moment in USUAL_EVENTS.items() if name != "PostCompact"} | {
        "PostToolUseFailure": "after_tool"
    }
    has_call_ids = False
    reports_compactions = False
    compacts_in_background = True
    writes_answers_late = True
    asks = True
    result_chars = 20_000

    def resume_command(self, prompt: str) -> list[str]:
        return ["copilot", "--interactive", prompt]

    def guest(self, payload: Record) -> str:
        # VS Code runs the same file of hooks, and names a transcript of its own in every payload.
        transcript = string(payload.get("transcript_path"))
        if "tool_result" in payload or transcript.endswith(_TRANSCRIPT_NAME):
            return ""
        marks = ("tool_use_id", "tool_response", "hookEventName")
        return "vscode" if transcript or not payload.keys().isdisjoint(marks) else ""

    def normalised(self, payload: Record) -> Record:
        if parent := payload.get("parent_agent_id"):
            # A subagent's events bear its own id as the session, and its first has no name.
            usual = {"session_id": parent, "transcript_path": ""}
            return {"hook_event_name": "SubagentStart"} | payload | usual
        return payload

    def moment(self, event: str, fields: Record) -> Moment | None:
        if event == "Stop" and fields.get("agent_id"):
            return None  # SubagentStop follows, with the answer.
        return super().moment(event, fields)

    def call_mark(self, call: ToolCall) -> str:
        # Its hooks give the tools Claude Code's names, and its transcript gives their own.
        return call.action + "".join(sorted(call.text.split()))

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        if not (result := mapping(fields.get("tool_result"))):
            return super().result(call, fields)
        output, bad_exit = tool_output(string(result.get("text_result_for_llm")), call)
        return output, bad_exit or result.get("result_type", "success") != "success"

    def reply(self, hook: Hook, reply: Reply) -> str:
        if hook.moment == "before_tool" and (reply.denies or reply.asks):
            return super().reply(hook, reply)
        return compact_json({"additionalContext": reply.text})

    def approval(self, hook: Hook) -> str:
        # It has no list of allowed tools at the user's level.
        is_everyday = hook.call is not None and hook.call.name in _UNASKED
        return compact_json({"permissionDecision": "allow"}) if is_everyday else ""
