"""Qwen Code: one record a line, each naming its parent, with a message in Gemini's parts."""

import re

from forestay.agents.events import digest
from forestay.agents.notices import Notices
from forestay.agents.tools import ToolCall, plain_text
from forestay.agents.transcripts.fields import Record, mapping, mappings, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, with_exit_code

_REFERENCED_FILES = "--- Content from referenced files ---"
_SHELL_OUTPUT, _SHELL_ERROR = "\nOutput: ", "\nError: "
_SHELL_ENDING = re.compile(
    r"(.*)\nExit Code: (\S+)\nSignal: [^\n]*\nProcess Group PGID: \S+(.*)", re.S
)
_NO_PARENT = "root"


class QwenReader(Reader):
    @staticmethod
    def recognises(record: Record) -> bool:
        has_own_shape = "parts" in mapping(record.get("message")) or "systemPayload" in record
        return has_own_shape and "sessionId" in record

    def read(self, record: Record) -> bool:
        kind, state = record.get("type"), self.state
        name = string(record.get("uuid")) or digest(record)
        parent = string(record.get("parentUuid")) or _NO_PARENT
        state.session = string(record.get("sessionId")) or state.session or digest(name)
        state.agent = string(record.get("agentId"))
        state.folder = state.folder or string(record.get("cwd"))
        self._time = timestamp(record.get("timestamp"))
        parts = mappings(mapping(record.get("message")).get("parts"))
        self._check_shape(parts)
        if kind == "system":
            self._system(name, parent, record)
        elif kind == "user":
            typed = record.get("provenance") not in ("system", "goal_runtime", "goal_control")
            said = [typed_part("\n".join(texts(parts)))]
            self._user(name, said, typed=typed, parent=parent)
        elif kind == "assistant":
            self._answer(name, texts(parts))
        for part in parts:
            self._tool_part(name, part, mapping(record.get("toolCallResult")))
        self._link(name)
        has_parts = "parts" in mapping(record.get("message"))
        return kind == "system" or (kind in ("user", "assistant", "tool_result") and has_parts)

    def _system(self, name: str, parent: str, record: Record) -> None:
        if record.get("subtype") == "rewind":
            self._rewind_to(parent)
        history = mappings(mapping(record.get("systemPayload")).get("compressedHistory"))
        if record.get("subtype") == "chat_compression" and history:
            self._emit("summary", name, "\n".join(texts(history[0].get("parts"))))

    def _tool_part(self, name: str, part: Record, outcome: Record) -> None:
        if made := mapping(part.get("functionCall")):
            tool, arguments = string(made.get("name")), made.get("args")
            if tool == "tool_call":  # It passes on a call of a tool that the model searched for.
                inner = mapping(arguments)
                tool, arguments = string(inner.get("name")), inner.get("arguments")
            call_id = string(made.get("id"))
            self._call(name + call_id, call_id, self.editor.tools.call(tool, arguments))
        elif answered := mapping(part.get("functionResponse")):
            call_id, response = string(answered.get("id")), mapping(answered.get("response"))
            output, failed = tool_output(response, self._calls.get(call_id), self.editor.notices)
            failed = failed or "error" in response or outcome.get("status") == "cancelled"
            self._result(name + call_id, call_id, output, failed)


def typed_part(prompt: str) -> str:
    """Leave out the contents of the files that a prompt names with `@`."""
    return prompt.partition(_REFERENCED_FILES)[0]


def tool_output(content: object, call: ToolCall | None, notices: Notices) -> tuple[str, bool]:
    """Return a tool's own output, and whether it reports a failed command."""
    text = notices.without_injections(plain_text(content))
    if not (call and call.action == "shell" and text.startswith("Command: ")):
        return text, False
    # The command is repeated first, and may hold what it wrote to a .env file.
    repeated = f"Command: {call.command}"
    output, _, ending = (
        text.removeprefix(repeated).partition(_SHELL_OUTPUT)[2].rpartition(_SHELL_ERROR)
    )
    if not (found := _SHELL_ENDING.fullmatch(ending)):
        return text.removeprefix(repeated).lstrip("\n"), False
    error, code, notes = found.groups()
    told = (
        each for each in (output, error, notes.strip()) if each not in ("", "(none)", "(empty)")
    )
    return with_exit_code("\n".join(told), int(code) if re.fullmatch(r"-?\d{1,10}", code) else None)
