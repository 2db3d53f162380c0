"""Cursor's tools, as its hooks, its transcripts and its database name them."""

import re
from dataclasses import replace

from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.agents.tools import ToolCall, Tools, decoded, plain_text
from forestay.agents.transcripts.fields import Record, mapping, mappings, string
from forestay.agents.transcripts.reader import with_exit_code
from forestay.base.text import one_line

ANSWERED = "User questions responses:"
_ANSWER = re.compile(r"(?m)^Question (\S+): (Selected option\(s\) )?(.*)")


class CursorTools(Tools):
    def __init__(self) -> None:
        super().__init__(
            {
                "run_terminal_cmd": "shell",
                "run_terminal_command_v2": "shell",
                "read_file_v2": "read",
                "MultiEdit": "edit",
                "MultiStrReplace": "edit",
                "EditNotebook": "edit",
                "edit_file": "edit",
                "edit_file_v2": "edit",
                "search_replace": "edit",
                "Delete": "edit",
                "delete_file": "edit",
                "SemanticSearch": "search",
                "codebase_search": "search",
                "ripgrep_raw_search": "search",
                "glob_file_search": "search",
                "rg": "search",
                "Subagent": "delegate",
                "task_v2": "delegate",
                "AskQuestion": "ask",
                "CreatePlan": "plan",
            },
            {
                "target_file": "path",
                "targetFile": "path",
                "target_notebook": "path",
                "relativeWorkspacePath": "path",
                "working_directory": "folder",
                "contents": "added",
                "code_edit": "added",
                "streamingContent": "added",
                "prompt": "question",
            },
        )

    def call(self, name: str, arguments: object) -> ToolCall:
        fields = mapping(decoded(arguments))
        if name == "CallMcpTool":
            server = string(fields.get("server")).removeprefix("user-")
            name, arguments = f"mcp__{server}__{fields.get('toolName')}", fields.get("arguments")
        elif name.startswith("MCP:") and name[4:] in EVERYDAY_TOOLS + DESTRUCTIVE_TOOLS:
            name = f"mcp__forestay__{name[4:]}"  # Its hooks do not say whose tool it is.
        call = super().call(name, arguments)
        if name in ("Delete", "delete_file"):
            return replace(call, changes=tuple(replace(c, kind="delete") for c in call.changes))
        return replace(call, text=_todo_text(fields)) if call.action == "todo" else call


def _todo_text(fields: Record) -> str:
    """Word each task with its id, since a call that merges names only the tasks that change."""
    lines = ["Updated tasks:" if fields.get("merge") else "Tasks:"]
    for number, task in enumerate(mappings(fields.get("todos"))):
        state = string(task.get("status")).lower().removeprefix("todo_status_") or "pending"
        key = one_line(str(task.get("id", number)))
        lines.append(f"[{key}] {state}: {one_line(string(task.get('content')))}")
    return "\n".join(lines)


def _spelt_out(answers: str, call: ToolCall) -> str:
    """Put the words of each question and option in place of its id, which they follow in a call."""
    lines = call.text.split("\n")

    def words(key: str, start: int) -> tuple[str, int]:
        if key not in lines[start:-1]:
            return key, start
        at = lines.index(key, start) + 1
        return lines[at], at

    def pair(answer: re.Match[str]) -> str:
        question, at = words(answer[1], 0)
        chosen = [words(key, at)[0] for key in answer[3].split(", ")] if answer[2] else [answer[3]]
        return f'"{question}"="{", ".join(chosen)}"'

    return _ANSWER.sub(pair, answers)


def tool_output(output: object, call: ToolCall) -> tuple[str, bool]:
    """Return the text of a result that is spelt in JSON, and whether the call failed."""
    value = decoded(output)
    fields = mapping(value)
    if call.action == "shell" and fields:
        text = plain_text([fields.get(key) for key in ("output", "stdout", "stderr")])
        return with_exit_code(text, fields.get("exitCode", fields.get("exit_code")))
    text = plain_text(value)
    return _spelt_out(text, call) if call.action == "ask" else text, bool(fields.get("isError"))
