"""Gemini CLI: one document, or in newer versions lines in which a repeated id is an update."""

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from forestay.agents.editor import Editor
from forestay.agents.events import digest
from forestay.agents.notices import Notices
from forestay.agents.tools import plain_text
from forestay.agents.transcripts.fields import Record, mapping, mappings, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, State

# A compression writes its summary as a user's turn, then this reply, then the turns that it kept.
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_REWRITE_SECONDS = 1.0
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: \S+$")


class GeminiReader(Reader):
    def __init__(self, editor: Editor, state: State) -> None:
        super().__init__(editor, state)
        self._held: Record | None = None
        self._rewriting_until: float | None = None

    @staticmethod
    def recognises(record: Record) -> bool:
        if "projectHash" in record or {"sessionId", "startTime"} <= record.keys():
            return "type" not in record
        return record.get("type") in ("user", "gemini") and {"id", "content"} <= record.keys()

    @property
    def settled(self) -> bool:
        return self._held is None and self._rewriting_until is None

    def read(self, record: Record) -> bool:
        if "type" in record:
            return self._message(record)
        fields = mapping(record.get("$set")) or record
        self.state.session = self.state.session or string(fields.get("sessionId"))
        self.state.folder_hash = self.state.folder_hash or string(fields.get("projectHash"))
        if fields.get("kind") == "subagent":
            self.state.agent = self.state.session
        for message in mappings(fields.get("messages")):
            self._message(message)
        self.finish()
        if rewound := record.get("$rewindTo"):
            self._undo_from(self._named({"id": rewound}))
        self._rewriting_until = None
        return not record.keys().isdisjoint(("$set", "$patch", "$rewindTo", "sessionId"))

    def folder(self, path: Path, known: list[str]) -> str:
        # The records hold only a hash of the folder. A file beside `chats` may name it.
        with suppress(OSError):
            marker = path.parent.parent / ".project_root"
            known = [*known, marker.read_text("utf-8", "replace").strip()]
        wanted = self.state.folder_hash
        return next((each for each in known if sha256(each.encode()).hexdigest() == wanted), "")

    def finish(self) -> None:
        if held := self._release():
            name, said = held
            if said and said[0].lstrip().startswith("<state_snapshot>"):
                self._emit("summary", name, "\n".join(said))
            else:
                self._user(name, said)

    def _message(self, message: Record) -> bool:
        kind, said = message.get("type"), texts(message.get("content"))
        time = timestamp(message.get("timestamp"))
        if kind in ("user", "gemini"):
            self._check_shape(message.get("content"), required=kind == "user")
        self.state.session = self.state.session or digest(message.get("id"))
        if said == [_ACKNOWLEDGEMENT] and (held := self._release()):
            self._emit("summary", held[0], _without_reasoning("\n".join(held[1])))
            self._rewriting_until = (time or 0) + _REWRITE_SECONDS
            return True
        if self._rewriting_until and time and time < self._rewriting_until:
            return True
        self.finish()
        self._rewriting_until, self._time = None, time
        if kind == "user":
            self._held = message
        elif kind == "gemini":
            self._answer(self._named(message), said)
            for call in mappings(message.get("toolCalls")):
                self._finished_call(self._named(message), call)
        return kind in ("user", "gemini", "info", "warning", "error")

    def _release(self) -> tuple[str, list[str]] | None:
        held, self._held = self._held, None
        if held is None:
            return None
        # What is displayed is what was typed, before `@file` references were expanded.
        return self._named(held), texts(held.get("displayContent") or held.get("content"))

    def _finished_call(self, message_name: str, call: Record) -> None:
        status, call_id = call.get("status"), string(call.get("id"))
        if status not in ("success", "error", "cancelled") and not call.get("result"):
            return
        responses = [mapping(part.get("functionResponse")) for part in mappings(call.get("result"))]
        content = [response.get("response") for response in responses]
        output, failed = tool_output(content, self.editor.notices)
        made = self.editor.tools.call(string(call.get("name")), call.get("args"))
        failed = status in ("error", "cancelled") or (failed and made.action == "shell")
        self._call(message_name + call_id, call_id, made)
        self._result(message_name + call_id, call_id, output, failed)

    def _named(self, message: Record) -> str:
        return digest(self.state.session, message.get("id") or message)


def tool_output(content: object, notices: Notices) -> tuple[str, bool]:
    """A tool's own output, and whether it reports a failed command."""
    text = notices.without_injections(plain_text(content))
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    return _PROCESS_GROUP.sub("", text), bool(_EXIT_CODE.search(text))


def _without_reasoning(summary: str) -> str:
    return summary.rpartition("</scratchpad>")[2].strip()
