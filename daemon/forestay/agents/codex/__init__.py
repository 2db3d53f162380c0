"""Codex."""

from collections.abc import Mapping
from typing import Any

from forestay.agents.codex.transcript import CodexReader, tool_output
from forestay.agents.editor import USUAL_EVENTS, Editor
from forestay.agents.notices import Notices
from forestay.agents.tools import ToolCall, Tools
from forestay.agents.transcripts.fields import Record, mapping


def _request_from_ide(text: str) -> str:
    return text.rpartition("## My request for Codex:")[2].strip()


class Codex(Editor):
    name = "codex"
    title = "Codex"
    mcp_name = "codex-mcp-client"
    mcp_call_id = "callId"
    tools = Tools(
        {
            "view_image": "read",
            "grep_files": "search",
            "shell_command": "shell",
            "exec_command": "shell",
            "local_shell": "shell",
            "spawn_agent": "delegate",
            "update_plan": "todo",
            "request_user_input": "ask",
        }
    )
    notices = Notices(
        wrappers=("environment_context", "user_instructions"),
        boilerplate=("<environment_context>", "# AGENTS.md instructions"),
        openings=(
            "<(?:subagent_notification|turn_aborted|user_shell_command|user_action)",
            "<(?:hook_prompt|skill>|codex_internal_context|goal_context|recommended_plugins)",
            "The following is the Codex agent history",  # Its own review of an approval.
            "(?:PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below)",
        ),
        plans=("(?:PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below)",),
        approvals=(r"Implement the plan\.?\Z",),
        envelopes={"# Context from my IDE setup": _request_from_ide},
    )
    reader = CodexReader
    events = USUAL_EVENTS
    reports_failures = False

    def resume_command(self, prompt: str) -> list[str]:
        return ["codex", prompt]

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        response = fields.get("tool_response")
        return super().result(call, fields) if isinstance(response, dict) else tool_output(response)

    def mcp_project(self, meta: Mapping[str, Any]) -> str | None:
        return next(
            iter(mapping(mapping(meta.get("x-codex-turn-metadata")).get("workspaces"))), None
        )
