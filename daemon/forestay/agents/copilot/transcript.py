"""Copilot CLI: a log of events that its subagents share, beside a database with its to-do list."""

import re
from contextlib import suppress

from forestay.agents.tools import ToolCall
from forestay.agents.transcripts.event_log import EventLogReader
from forestay.agents.transcripts.fields import Record, mapping, string
from forestay.agents.transcripts.reader import with_exit_code
from forestay.base.errors import ForestayError

_FROM_HOOKS = re.compile(
    r'\n\n(?:Tool "[^"\n]*" \w+\. )?Additional guidance from \w+ hooks:\n.*', re.S
)
_EXIT = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_CHANGES_TODOS = re.compile(r"(?i)\b(?:into|update|delete\s+from)\s+todos\b")


class CopilotReader(EventLogReader):
    rewinds_by_rewriting = True
    _todos_changed_by = ""

    @staticmethod
    def recognises(record: Record) -> bool:
        is_log = EventLogReader.recognises(record)
        return is_log and "vscodeVersion" not in record["data"]

    def _user_message(self, name: str, data: Record) -> None:
        source = string(data.get("source"))
        is_given = source in ("", "user") or source.startswith("command-") or bool(self.state.agent)
        typed = is_given and not data.get("isAutopilotContinuation")
        self._user(name, [string(data.get("content"))], typed=typed)

    def _assistant_message(self, name: str, data: Record) -> None:
        self._answer(name, [string(data.get("content"))])
        for call_id, tool, arguments in self._requests(data):
            self._call(name + call_id, call_id, self.editor.tools.call(tool, arguments))

    def _tool_result(self, data: Record) -> None:
        call_id, error = string(data.get("toolCallId")), mapping(data.get("error"))
        text = string(mapping(data.get("result")).get("content") or error.get("message"))
        output, bad_exit = tool_output(text, call := self._calls.get(call_id))
        name = f"{self.state.session}{self._time}{call_id}"
        self._result(name, call_id, output, bad_exit or data.get("success") is False)
        if (
            call
            and call.name == "sql"
            and not self.state.agent
            and _CHANGES_TODOS.search(call.text)
        ):
            self._todos_changed_by = name

    def _other(self, kind: str, name: str, data: Record) -> None:
        if kind == "session.compaction_complete" and data.get("success") is not False:
            self._emit("summary", name, string(data.get("summaryContent")))

    def finish(self) -> None:
        """Add the to-do list as it now stands, if a query changed it."""
        if self._todos_changed_by and (listed := self._todos()):
            self.state.agent, name = "", f"todos{self._todos_changed_by}"
            self._emit("call", name, listed, name, ToolCall("todos", "todo", listed))

    def _todos(self) -> str:
        from forestay.agents.transcripts.databases import opened  # A hook must not load sqlite3.

        with suppress(ForestayError), opened(self.path.with_name("session.db")) as database:
            rows = database.execute("SELECT status, title FROM todos ORDER BY rowid LIMIT 200")
            states = {"done": "completed"}
            lines = (f"{states.get(s, s)}\n{' '.join(str(title).split())}" for s, title in rows)
            return "\n".join(lines)
        return ""


def tool_output(text: str, call: ToolCall | None) -> tuple[str, bool]:
    """Return a tool's own output, and whether it reports a failed command."""
    if "Additional guidance from" in text:
        text = _FROM_HOOKS.sub("", text)
    ending = _EXIT.search(text) if call and call.action == "shell" else None
    return with_exit_code(text[: ending.start()], int(ending[1])) if ending else (text, False)
