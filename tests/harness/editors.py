"""An editor as its hooks show it: payloads in each client's own shape."""

import itertools
import json
import os
import subprocess
from contextlib import suppress

from forestay.agents.hooks.installation import hook_command

_GEMINI_NAMES = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "PreCompact": "PreCompress",
    "Stop": "AfterAgent",
}
_SHELLS = {
    "gemini": "run_shell_command",
    "qwen": "run_shell_command",
    "opencode": "bash",
    "cursor": "Shell",
    "vscode": "run_in_terminal",
}
_TURNS = {"claude": "prompt_id", "qwen": "prompt_id", "cursor": "generation_id"}
_numbers = itertools.count(1)


ANSWER_ONLY_IN_TRANSCRIPT = ("copilot", "vscode")


def _stamped(payload):
    return {"timestamp": f"2026-03-02T12:00:00.{next(_numbers):06}Z"} | payload


def _as_copilot(payload):
    payload.pop("tool_use_id", None)
    if "tool_response" in payload:
        text = payload.pop("tool_response")
        payload["tool_result"] = {"result_type": "success", "text_result_for_llm": text}
    return _stamped(payload)


def _as_vscode(payload):
    if "tool_use_id" in payload:
        payload["tool_use_id"] += "__vscode-1"
    return _stamped(
        {"transcript_path": "/nowhere/GitHub.copilot-chat/transcripts/a.jsonl"} | payload
    )


def _as_cursor(payload):
    name = payload["hook_event_name"].replace("UserPromptSubmit", "beforeSubmitPrompt")
    if "tool_response" in payload:
        payload["tool_output"] = json.dumps({"output": payload.pop("tool_response")})
    own = {"conversation_id": payload.pop("session_id"), "workspace_roots": [payload.pop("cwd")]}
    return own | payload | {"hook_event_name": name[0].lower() + name[1:], "cursor_version": "3.2"}


_DIALECTS = {"copilot": _as_copilot, "vscode": _as_vscode, "cursor": _as_cursor}


class Payloads:
    """Each method builds one event and hands it to `send`."""

    def __init__(self, client, folder, session=None, hook=None, **always):
        self.client, self.folder, self.always = client, folder, always
        self.hook = hook or client  # whose hook it runs
        self.session = session or f"session-{next(_numbers)}"
        self.turn = None

    def send(self, payload):
        return payload

    def event(self, name, **fields):
        if self.client == "gemini":
            name = _GEMINI_NAMES.get(name, name)
            fields.pop("tool_use_id", None)
        elif self.turn and self.client not in ("copilot", "vscode"):
            fields[_TURNS.get(self.client, "turn_id")] = self.turn
        common = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.folder)}
        respell = _DIALECTS.get(self.client, dict)
        return self.send(respell(common | self.always | fields))

    def start(self, source="startup", **more):
        return self.event("SessionStart", source=source, **more)

    def prompt(self, text, **more):
        self.turn = f"turn-{next(_numbers)}"
        return self.event("UserPromptSubmit", prompt=text, **more)

    def before(self, tool, arguments, call_id=None, **more):
        call = {"tool_name": tool, "tool_input": arguments}
        return self.event("PreToolUse", **call, tool_use_id=call_id or f"c{next(_numbers)}", **more)

    def after(self, tool, arguments, output="", call_id=None, **more):
        shapes = {client: {"llmContent": output} for client in ("gemini", "qwen")}
        shapes["opencode"] = {"content": output}
        call = {"tool_name": tool, "tool_input": arguments}
        call["tool_response"] = shapes.get(self.client, output)
        return self.event(
            "PostToolUse", **call, tool_use_id=call_id or f"c{next(_numbers)}", **more
        )

    def will_run(self, command, **more):
        return self.before(_SHELLS.get(self.client, "Bash"), {"command": command}, **more)

    def ran(self, command, output="", **more):
        return self.after(_SHELLS.get(self.client, "Bash"), {"command": command}, output, **more)

    def failed(self, command, output):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        error = f"Exit code 1\n{output}"
        return self.event(
            "PostToolUseFailure", **call, tool_use_id=f"c{next(_numbers)}", error=error
        )

    def stop(self, answer="Done.", **more):
        if self.client == "cursor":
            return self.event("afterAgentResponse", text=answer, **more)
        if self.client in ANSWER_ONLY_IN_TRANSCRIPT:
            return self.event("Stop", **more)
        key = "prompt_response" if self.client == "gemini" else "last_assistant_message"
        return self.event("Stop", **{key: answer}, **more)

    def end(self):
        return self.event("SessionEnd", reason="other")


class Editor(Payloads):
    """Posts to the in-process daemon. Each event gives the text that the model would get."""

    def __init__(self, app, *arguments, **options):
        super().__init__(*arguments, **options)
        self.app, self.reply = app, None

    async def send(self, payload):
        async with self.app.http() as http:
            response = await http.post(f"/hook/{self.hook}", content=json.dumps(payload))
        assert response.status_code == 200, response.text
        self.reply = response.json() if response.text.startswith("{") else None
        return text_of(response.text)

    async def compact(self, summary="Some work was done."):
        """In Claude Code's order. Gives what follows the compaction."""
        answer = f"<analysis>Thinking aloud.</analysis>\n<summary>{summary}</summary>"
        await self.event("PreCompact", trigger="auto")
        await self.event("SubagentStop", agent_id="a", agent_type="", last_assistant_message=answer)
        told = await self.start("compact")
        assert await self.event("PostCompact", trigger="auto", compact_summary=answer) == ""
        return told

    async def messages(self, folder=None):
        """The role and the text of all that is stored for the session."""
        page = await self.app.call("context_get", folder or self.folder, session_id=self.session)
        return [(message["role"], message["content"]) for message in page["messages"]]


class InstalledEditor(Payloads):
    """Runs the command that `setup` installs, as a client does."""

    def __init__(self, home, *arguments, variables=None, **options):
        super().__init__(*arguments, **options)
        self.home, self.variables = home, variables or {}

    def send(self, payload):
        done = subprocess.run(
            hook_command(self.hook, self.home),
            shell=True,
            input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
            env=os.environ | self.variables,
            capture_output=True,
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return text_of(done.stdout.decode())


def text_of(printed):
    if not printed.startswith("{"):
        return printed
    reply = json.loads(printed)
    fields = reply.get("hookSpecificOutput", reply)
    keys = ("additionalContext", "permissionDecisionReason", "reason")
    keys += ("additional_context", "agent_message")
    return next((fields[key] for key in keys if key in fields), "")


def verdict_of(reply):
    fields = (reply or {}).get("hookSpecificOutput", reply or {})
    return fields.get("permissionDecision") or fields.get("decision") or fields.get("permission")


def files_holding(text, *folders):
    while True:
        paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        with suppress(FileNotFoundError):  # The daemon renamed a draft meanwhile: look again.
            return [path.name for path in paths if text.encode() in path.read_bytes()]
