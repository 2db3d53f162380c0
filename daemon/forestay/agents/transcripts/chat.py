"""OpenAI-style message lists, from chat logs and from agent harnesses such as SWE-agent.

Nothing in them has an id, so a message is named by a digest of everything up to it. A list
that has grown since the last import therefore adds only its new messages.
"""

import re
from functools import reduce
from operator import or_

from forestay.agents.editor import Editor
from forestay.agents.events import digest
from forestay.agents.known import EDITORS
from forestay.agents.tools import ToolCall, plain_text, tool_call
from forestay.agents.transcripts.fields import (
    Record,
    blocks,
    mapping,
    mappings,
    string,
    texts,
    timestamp,
)
from forestay.agents.transcripts.reader import Reader, State, with_exit_code
from forestay.base.redaction import without_spans

_RETURN_CODE = re.compile(r"\s*<returncode>(-?\d{1,10})</returncode>\s*")
_OBSERVATION = ("<returncode>", "<tool_response>", "OBSERVATION:", "Observation:")
_BODIES = frozenset({"content", "tool_calls", "function_call"})
_SHELL_FENCE = re.compile(r"^```(?:bash|sh|mswea_bash_command)\n", re.MULTILINE)


class ChatReader(Reader):
    def __init__(self, editor: Editor, state: State) -> None:
        super().__init__(editor, state)
        self._opening: list[Record] = []
        self._has_harness = False
        self._answered = False
        self._last_call = ""

    @staticmethod
    def recognises(record: Record) -> bool:
        listed = mappings(record.get("messages"))[:1]
        return "trajectory_format" in record or any("role" in item for item in [record, *listed])

    @property
    def settled(self) -> bool:
        return False

    def read(self, record: Record) -> bool:
        if "role" in record or "call_id" in record:
            return self._hold_or_read(record)
        self.finish()
        self.state.session = self.state.chain = ""
        self._has_harness, self._answered = "trajectory_format" in record, False
        for message in mappings(record.get("messages")):
            self._hold_or_read(message)
        return "messages" in record or "history" in record

    def finish(self) -> None:
        opening, self._opening = self._opening, []
        if opening:
            self.state.session = digest([_substance(message) for message in opening])
        for message in opening:
            self._message(message)

    def _hold_or_read(self, message: Record) -> bool:
        """The session is named after its opening, up to the first reply: prompts alone repeat."""
        if message.get("role") in ("user", "assistant", "model") and _BODIES.isdisjoint(message):
            return False
        if self.state.session:
            return self._message(message)
        self._opening.append(message)
        if message.get("role") not in ("system", "developer", "user"):
            self.finish()
        return True

    def _message(self, message: Record) -> bool:
        role = message.get("role") or message.get("type")
        name = self.state.chain = digest(
            self.state.chain or self.state.session, _substance(message)
        )
        self._time = timestamp(message.get("timestamp"))
        content = blocks(message.get("content"))
        if message.get("is_demo") or role in ("system", "developer", "exit"):
            return True
        if role in ("user", "assistant"):
            self._check_shape(content)
        if role in ("assistant", "function_call"):
            self._reply(name, message, content)
        elif role in ("tool", "function", "function_call_output"):
            self._output(name, message)
        elif role == "user":
            self._tool_blocks(name, content)
            said = texts(content)
            is_output = self._has_harness or "".join(said).startswith(_OBSERVATION)
            if said and self._answered and is_output:
                self._has_harness = True
                self._output(name, message)
            else:
                self._request(name, said)
        else:
            return False
        return True

    def _request(self, name: str, said: list[str]) -> None:
        """A harness follows the task with its own instructions, which nobody typed."""
        task, tag, rest = "\n".join(said).partition("\n<instructions>\n")
        if self._has_harness and rest.rstrip().endswith("</instructions>"):
            self._user(name, [task])
            self._user(f"{name}instructions", [tag + rest], typed=False)
        else:
            self._user(name, said)

    def _reply(self, name: str, message: Record, content: list[Record]) -> None:
        prose = without_spans("\n".join(texts(content)), "<think>", "</think>")
        self._answer(name, [prose])
        self._tool_blocks(name, content)
        self._answered, self._last_call = True, name
        self._has_harness |= "action" in message and not message.get("tool_calls")
        single = message if "call_id" in message else message.get("function_call")
        calls = mappings(message.get("tool_calls")) or mappings([single])
        for number, call in enumerate(calls):
            function = mapping(call.get("function")) or call
            self._last_call = string(call.get("call_id") or call.get("id")) or name
            made = self.editor.tools.call(string(function.get("name")), function.get("arguments"))
            self._call(f"{name}{number}", self._last_call, made)
        if not calls and (quoted := _command_in(prose, message)):
            self._calls = {name: quoted}

    def _output(self, name: str, message: Record) -> None:
        several = message.get("tool_call_ids")
        given = several[0] if isinstance(several, list) and several else None
        call_id = string(message.get("tool_call_id") or message.get("call_id") or given)
        text, code = plain_text(message.get("content") or message.get("output")), None
        if header := _RETURN_CODE.match(text):
            text, code = text[header.end() :], int(header[1])
            if text.startswith("<output>\n"):
                text = text.removeprefix("<output>\n").removesuffix("</output>")
        self._result(name, call_id or self._last_call, *with_exit_code(text, code))


class Chat(Editor):
    """A log of unknown origin, which may use any editor's words."""

    name = "chat"
    tools = reduce(or_, (editor.tools for editor in EDITORS.values()))
    notices = reduce(or_, (editor.notices for editor in EDITORS.values()))
    reader = ChatReader


def _substance(message: Record) -> list[object]:
    return [message.get(key) for key in ("role", "content", "tool_calls", "arguments", "output")]


def _command_in(prose: str, message: Record) -> ToolCall | None:
    """A harness without tool calls runs the command that the reply quotes."""
    fenced = _SHELL_FENCE.split(prose, maxsplit=1)[1:]
    command = string(message.get("action")) or "".join(fenced).rpartition("\n```")[0]
    return tool_call("bash", {"command": command}) if command else None
