"""Claude Code."""

from forestay.agents.claude.transcript import ClaudeReader
from forestay.agents.editor import USUAL_EVENTS, Editor
from forestay.agents.hooks.model import Hook, Moment, Reply
from forestay.agents.notices import Notices
from forestay.agents.tools import ToolCall, Tools, plain_text
from forestay.agents.transcripts.fields import Record, mapping, string

_OWN_COMMANDS = (
    "add-dir agents clear color compact config context copy cost doctor effort exit export fast "
    "feedback help hooks ide login logout mcp memory model output-style permissions plugin quit "
    "release-notes reload-plugins rename resume rewind sandbox skills stats status tasks theme "
    "todos upgrade usage vim"
)


def _typed_command(text: str) -> str:
    """Return a slash command as it was typed. A person's whole task can sit in its arguments."""
    name = text.partition("<command-name>")[2].partition("</command-name>")[0].removeprefix("/")
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"/{name} {arguments}".strip() if name else ""


class Claude(Editor):
    name = "claude"
    title = "Claude Code"
    mcp_name = "claude-code"
    mcp_call_id = "claudecode/toolUseId"
    tools = Tools(
        {
            "NotebookRead": "read",
            "MultiEdit": "edit",
            "NotebookEdit": "edit",
            "Monitor": "shell",
            "PowerShell": "shell",
            "TaskCreate": "todo",
            "TaskUpdate": "todo",
        },
        {"notebook_path": "path", "new_source": "added", "pages": "range"},
    )
    notices = Notices(
        wrappers=(
            "user-prompt-submit-hook",
            "session-start-hook",
            "local-command-caveat",
            "ide_opened_file",
            "ide_selection",
        ),
        boilerplate=("Caveat: The messages below were generated",),
        openings=(
            "<(?:local-command-|bash-|task-notification|agent-notification|teammate-message)",
            r"\[Request interrupted",
            r"\w+(?::\w+)? hook (?:feedback|blocking error|additional context)",
            "Implement the following plan:",
            # Runs that the editor and its memory plugins start for themselves.
            r"Warmup\Z|\[SUGGESTION MODE|Context: This summary will be shown in a list",
            "You are a Claude-Mem|Hello memory agent|<observed_from_primary_session>",
        ),
        commands=tuple(_OWN_COMMANDS.split()),
        plans=(
            "Implement the following plan:",
            r"User has approved (?:.{0,2000}?\n## Approved Plan[^\n]*\n(.*))?",
        ),
        approvals=("User has approved ",),
        answers=(
            r"(?:User has answered your questions|Your questions have been answered|The user "
            r"answered): (.*?)(?:\.\s(?:You can now continue|Read the answers carefully)|\Z)",
        ),
        refusals=(
            r"(?:The user doesn't want to|Permission for this tool use was denied).{0,400}?"
            r"(?:the user said|reason for the rejection):(.*?)(?:\n\nNote: The user's next|\Z)",
        ),
        envelopes={"<command-": _typed_command},
    )
    reader = ClaudeReader
    side_files = ("journal.jsonl",)
    events = USUAL_EVENTS | {"PostToolUseFailure": "after_tool"}
    hears = (*Editor.hears, "before_compaction")

    asks = True

    def resume_command(self, prompt: str) -> list[str]:
        return ["claude", prompt]

    def normalised(self, payload: Record) -> Record:
        if payload.get("agent_id") and not _is_helper(payload):
            return payload | {"transcript_path": ""}  # It names the parent's file.
        return payload

    def moment(self, event: str, fields: Record) -> Moment | None:
        return "helper_stop" if _is_helper(fields) else super().moment(event, fields)

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        # The response holds much that the model never sees, such as the file before an edit.
        response = mapping(fields.get("tool_response"))
        if "stdout" in response:
            return "" if response.get("isImage") else _joined(response, "stdout", "stderr"), False
        if "file" in response:
            return _joined(mapping(response["file"]), "content", "cells"), False
        if call.changes and not response.keys().isdisjoint(("structuredPatch", "originalFile")):
            verb = "Created" if response.get("type") == "create" else "Updated"
            return f"{verb} {string(response.get('filePath')) or call.changes[0].path}", False
        if worded := _as_the_model_reads_it(call, response):
            return worded, False
        return super().result(call, fields)

    def reply(self, hook: Hook, reply: Reply) -> str:
        if hook.moment == "before_compaction":
            return reply.text  # Plain output joins the summarizer's prompt; JSON is refused.
        return super().reply(hook, reply)


def _is_helper(fields: Record) -> bool:
    """Tell whether one of its own nameless agents, such as the summarizer, has stopped."""
    return fields.get("hook_event_name") == "SubagentStop" and fields.get("agent_type") == ""


def _as_the_model_reads_it(call: ToolCall, response: Record) -> str:
    """Word a structured result as the transcript does, so that one reader serves both."""
    if call.action == "todo" and (task := mapping(response.get("task"))):
        return f"Task #{task.get('id')} created successfully: {string(task.get('subject'))}"
    if call.action == "plan" and "plan" in response:
        return f"User has approved your plan.\n\n## Approved Plan:\n{string(response['plan'])}"
    if call.action == "ask" and (answers := mapping(response.get("answers"))):
        pairs = (f'"{question}"="{plain_text(answer)}"' for question, answer in answers.items())
        return f"User has answered your questions: {', '.join(pairs)}"
    return ""


def _joined(parts: Record, *keys: str) -> str:
    return plain_text([parts.get(key) for key in keys])
