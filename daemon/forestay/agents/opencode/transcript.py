"""OpenCode: what `opencode export` prints, a session's `info` and its messages with their parts."""

from forestay.agents.events import digest
from forestay.agents.tools import plain_text
from forestay.agents.transcripts.fields import Record, mapping, mappings, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, with_exit_code


class OpenCodeReader(Reader):
    _reverted = _first_undone = ""
    _began = 0.0

    @staticmethod
    def recognises(record: Record) -> bool:
        info = mapping(record.get("info"))
        return string(info.get("id")).startswith("ses") or ("role" in info and "parts" in record)

    def read(self, record: Record) -> bool:
        info, state = mapping(record.get("info")), self.state
        if "parts" not in record:
            session, parent = string(info.get("id")), string(info.get("parentID"))
            state.session, state.agent = (parent, session) if parent else (session, "")
            state.folder = string(info.get("directory"))
            self._reverted = string(mapping(info.get("revert")).get("messageID"))
            self._began = timestamp(mapping(info.get("time")).get("created")) or 0
            return bool(session)
        state.session = state.session or string(info.get("sessionID")) or digest(info)
        state.folder = state.folder or string(mapping(info.get("path")).get("cwd"))
        created = mapping(info.get("time")).get("created")
        self._time = timestamp(created)
        parts = mappings(record["parts"])
        if info.get("summary") is not True:  # A compaction that failed has no text.
            self._check_shape(parts)
        said = list(filter(_is_finished_text, parts))
        # A fork gives its copies new ids, but keeps their times.
        name = str(created or info.get("id"))
        if info.get("role") == "user":
            state.turn = string(info.get("id"))
            typed = texts([part for part in said if not part.get("synthetic")])
            if self._time and self._time < self._began:  # Only a copy is older than its session.
                turn = self.editor.notices.user_turn("\n".join(typed))
                self._emit(turn.kind, name, turn.text, copied=True)
            if self._user(digest(name, typed), typed) and state.turn == self._reverted:
                self._first_undone = digest(name, typed)
        elif info.get("summary") is True:
            if summary := "\n".join(texts(said)):
                self._emit("summary", name, summary)
        else:
            for number, part in enumerate(parts):
                if _is_finished_text(part):
                    self._answer(digest(name, number, part.get("text")), texts(part))
                elif part.get("type") == "tool":
                    self._tool(name, part)
        return info.get("role") in ("user", "assistant")

    def finish(self) -> None:
        self._undo_from(self._first_undone)

    def _tool(self, message_name: str, part: Record) -> None:
        run, call_id = mapping(part.get("state")), string(part.get("callID"))
        if run.get("status") not in ("completed", "error"):
            return
        call = self.editor.tools.call(string(part.get("tool")), run.get("input"))
        output = plain_text(run.get("output") or run.get("error"))
        output, failed = with_exit_code(output, mapping(run.get("metadata")).get("exit"))
        name = digest(message_name, call_id, call.text)
        self._call(name, call_id, call)
        self._result(name, call_id, output, failed or run["status"] == "error")


def _is_finished_text(part: Record) -> bool:
    time = mapping(part.get("time"))
    is_streaming = "start" in time and "end" not in time
    return part.get("type") == "text" and not part.get("ignored") and not is_streaming
