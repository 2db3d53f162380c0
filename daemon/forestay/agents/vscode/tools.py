"""The tools of VS Code's own agent."""

import shlex
from dataclasses import replace

from forestay.agents.tools import Action, ToolCall, Tools, decoded
from forestay.agents.transcripts.fields import Record, mapping, mappings, string
from forestay.base.text import one_line
from forestay.shell.files import FileChange

CALL_SUFFIX = "__vscode-"

OWN_TOOLS: dict[str, Action] = {
    "run_in_terminal": "shell",
    "send_to_terminal": "shell",
    "runTerminalCommand": "shell",
    "create_and_run_task": "shell",
    "replace_string_in_file": "edit",
    "multi_replace_string_in_file": "edit",
    "insert_edit_into_file": "edit",
    "edit_notebook_file": "edit",
    "editFiles": "edit",
    "semantic_search": "search",
    "file_search": "search",
    "fetch_webpage": "fetch",
    "runSubagent": "delegate",
    "manage_todo_list": "todo",
    "vscode_askQuestions": "ask",
    "ask_questions": "ask",
}
_STATES = {"not-started": "pending", "in-progress": "in_progress"}


class VSCodeTools(Tools):
    def __init__(self) -> None:
        super().__init__(
            OWN_TOOLS,
            {
                "dirPath": "path",
                "workspaceFolder": "folder",
                "startLine": "range",
                "code": "added",
                "newCode": "added",
                "replacements": "edits",
            },
        )

    def call(self, name: str, arguments: object) -> ToolCall:
        fields = mapping(decoded(arguments))
        if name == "manage_todo_list":
            return _todo_call(name, fields)
        if name == "create_and_run_task":
            arguments = fields | {"command": _task_command(mapping(fields.get("task")))}
        call = super().call(name, arguments)
        if name == "editFiles" and isinstance(files := fields.get("files"), list):
            paths = tuple(filter(None, map(string, files)))
            return replace(call, paths=paths, changes=tuple(FileChange(p, "update") for p in paths))
        return call


def call_id(given: object) -> str:
    """Drop the counter that VS Code adds to the model's id in some places."""
    return string(given).partition(CALL_SUFFIX)[0]


def _task_command(task: Record) -> str:
    words = task.get("args")
    arguments = shlex.join(map(str, words)) if isinstance(words, list) else ""
    return f"{string(task.get('command'))} {arguments}".strip()


def _todo_call(name: str, fields: Record) -> ToolCall:
    """Word the list with the states that other editors use."""
    lines = []
    for task in mappings(fields.get("todoList")):
        state = string(task.get("status"))
        lines += [_STATES.get(state, state), one_line(string(task.get("title")))]
    return ToolCall(name, "todo" if "todoList" in fields else "other", "\n".join(lines))
