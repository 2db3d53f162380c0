"""VS Code: the log of events that its hooks name, and the chat sessions that it saves.

A saved session is one document, or lines of changes to one. The log and the saved session share
only the ids of calls, so a message is named by what was said since the last call.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from forestay.agents.events import digest
from forestay.agents.tools import plain_text
from forestay.agents.transcripts.event_log import EventLogReader
from forestay.agents.transcripts.fields import Record, mapping, mappings, string, texts, timestamp
from forestay.agents.transcripts.lines import parse_line
from forestay.agents.vscode.tools import call_id

_WHOLE, _SET, _APPEND, _DELETE = range(4)


class VSCodeReader(EventLogReader):
    _saved: Record | None = None

    @staticmethod
    def recognises(record: Record) -> bool:
        return "vscodeVersion" in mapping(record.get("data")) or _saved_session(record) is not None

    @property
    def settled(self) -> bool:
        return super().settled and self._saved is None

    def read(self, record: Record) -> bool:
        if (saved := _saved_session(record)) is not None:
            self._saved = saved
            return True
        if self._saved is None:
            return super().read(record)
        return _apply(self._saved, record)

    def finish(self) -> None:
        if self._saved is not None:
            self.state.session = string(self._saved.get("sessionId")) or self.path.stem
            for request in mappings(self._saved.get("requests")):
                self._request(request)

    def folder(self, path: Path, known: list[str]) -> str:
        # Each workspace has a folder for its data, in which a file says what was opened.
        for storage in [] if self.state.folder else path.parents[1:3]:
            with suppress(OSError):
                values, _ = parse_line((storage / "workspace.json").read_bytes())
                opened = mapping(next(iter(values), None))
                if address := string(opened.get("folder")):
                    return unquote(urlsplit(address).path)
        return self.state.folder

    def _user_message(self, name: str, data: Record) -> None:
        text = string(data.get("content"))
        self._user(self._named(text), [text])

    def _assistant_message(self, name: str, data: Record) -> None:
        self._reply(string(data.get("content")), self._requests(data))

    def _tool_result(self, data: Record) -> None:
        text = string(mapping(data.get("result")).get("content"))
        self._finished(data.get("toolCallId"), text, failed=data.get("success") is False)

    def _request(self, request: Record) -> None:
        self._time = timestamp(request.get("timestamp"))
        message = request.get("message")
        self._check_shape(message, required=True)
        self._user_message("", {"content": "\n".join(texts(message))})
        about = mapping(mapping(request.get("result")).get("metadata"))
        rounds, results = mappings(about.get("toolCallRounds")), about.get("toolCallResults")
        for each in rounds:
            listed = mappings(each.get("toolCalls"))
            calls = [
                (string(c.get("id")), string(c.get("name")), c.get("arguments")) for c in listed
            ]
            self._reply(string(each.get("response")), calls)
            for made, _, _ in calls:
                self._finished(made, _result_text(mapping(mapping(results).get(made))))
        if not rounds:
            self._reply("".join(map(_shown, mappings(request.get("response")))), [])

    def _reply(self, text: str, calls: list[tuple[str, str, object]]) -> None:
        if text.strip():
            self._answer(self._named(text), [text])
        for given, tool, arguments in calls:
            made = call_id(given)
            name = self.state.chain = digest(self.state.session, made)
            self._call(name, made, self.editor.tools.call(tool, arguments))

    def _finished(self, given: object, text: str, failed: bool = False) -> None:
        made = call_id(given)
        if text or failed:  # The log leaves out most results, which the hooks carry.
            self._result(digest(self.state.session, made), made, text, failed)
        self._unanswered.discard(made)

    def _named(self, text: str) -> str:
        self.state.chain = digest(self.state.chain or self.state.session, *text.split())
        return self.state.chain


def _saved_session(record: Record) -> Record | None:
    saved = mapping(record.get("v")) if record.get("kind") == _WHOLE else record
    has_mark = not saved.keys().isdisjoint(("responderUsername", "creationDate", "sessionId"))
    return saved if has_mark and isinstance(saved.get("requests"), list) else None


def _apply(saved: Record, change: Record) -> bool:
    """Make one change, whose `k` is a path into the session. Tell whether it fitted."""
    try:
        *parents, key = change["k"]
        holder: Any = saved
        for each in parents:
            holder = holder[each]
        if change["kind"] == _APPEND:
            before = holder.get(key, []) if isinstance(holder, dict) else holder[key]
            holder[key] = before[: change.get("i")] + change.get("v", [])
        elif change["kind"] in (_SET, _DELETE):
            holder[key] = change.get("v")
        else:
            return False
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _shown(part: Record) -> str:
    """Return the prose in a part of a reply. A link to a file or a symbol is a part of its own."""
    if part.get("kind") == "inlineReference":
        target = mapping(part.get("inlineReference"))
        return string(part.get("name") or target.get("name") or target.get("path"))
    return string(part.get("value")) if part.get("kind") is None else ""


def _result_text(result: Record) -> str:
    values = (part.get("value") for part in mappings(result.get("content")))
    return plain_text([_rendered(mapping(each).get("node")) or string(each) for each in values])


def _rendered(node: object) -> str:
    """Join the texts in a tree of prompt elements."""
    pending, found = [mapping(node)], []
    while pending:
        each = pending.pop()
        found.append(("\n" if each.get("lineBreakBefore") else "") + string(each.get("text")))
        pending += reversed(mappings(each.get("children")))
    return "".join(found).lstrip("\n")
