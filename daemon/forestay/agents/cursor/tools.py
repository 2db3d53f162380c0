"""Cursor's tools, as its hooks, its transcripts and its database name them."""

from dataclasses import replace

from forestay.agents.own_tools import DESTRUCTIVE_TOOLS, EVERYDAY_TOOLS
from forestay.agents.tools import ToolCall, Tools, decoded, plain_text
from forestay.agents.transcripts.fields import mapping, mappings, string
from forestay.agents.transcripts.reader import with_exit_code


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
        if call.action == "todo" and not all("content" in t for t in mappings(fields.get("todos"))):
            return replace(call, action="other")  # It updates some tasks, and is no list.
        return call


def tool_output(output: object, call: ToolCall) -> tuple[str, bool]:
    """Return the text of a result that is spelt in JSON, and whether the call failed."""
    value = decoded(output)
    fields = mapping(value)
    if call.action == "shell" and fields:
        text = plain_text([fields.get(key) for key in ("output", "stdout", "stderr")])
        return with_exit_code(text, fields.get("exitCode", fields.get("exit_code")))
    return plain_text(value), bool(fields.get("isError"))
