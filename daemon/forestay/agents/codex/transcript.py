"""Codex: a rollout of what went to the model (response items) and to the screen (events).

Most things are written once for each. Current models call tools from a script, so only the
events say which tools ran.
"""

import re

from forestay.agents.events import digest
from forestay.agents.tools import ToolCall, Tools, decoded, plain_text, tool_call
from forestay.agents.transcripts.fields import Record, blocks, mapping, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, with_exit_code

_BOOKKEEPING = frozenset(
    {"turn_context", "world_state", "token_usage_record", "inter_agent_communication_metadata"}
)
_SILENT_ITEMS = frozenset(
    {"reasoning", "additional_tools", "configuration_update", "ghost_snapshot", "compaction"}
    | {"tool_search_call", "tool_search_output", "image_generation_call"}
)
_SCRIPT_TOOLS = ("exec", "wait")
_HEADER = re.compile(r"(?:Chunk ID|Exit code|Wall time):.*\n(?:.*\n){0,5}?Output:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")
_IMAGE_LABEL = re.compile(r"</?image\b[^>]*>")
_ECHOES_REMEMBERED = 8


class CodexReader(Reader):
    @staticmethod
    def recognises(record: Record) -> bool:
        wrapped = isinstance(record.get("payload"), dict) and "type" in record
        return wrapped or _is_bare_header(record)

    def read(self, record: Record) -> bool:
        kind, payload = string(record.get("type")), mapping(record.get("payload"))
        if kind == "session_meta" or _is_bare_header(record):
            self._session(payload or record)
            return True
        ordinal = record.get("ordinal")
        if "record_type" in record or (isinstance(ordinal, int) and ordinal < self.state.start):
            return True
        self.state.session = self.state.session or digest(record)
        self._time = timestamp(record.get("timestamp"))
        turn = string(payload.get("turn_id"))
        starts_turn = kind == "turn_context" or payload.get("type") == "task_started"
        if starts_turn and turn and turn != self.state.turn:
            self.state.turn, self.state.chain, self.state.echoes = turn, turn, ""
        if kind == "event_msg":
            self._event(payload)
        elif kind == "compacted":
            text = string(payload.get("message"))
            self._emit("summary", self._chained(text), text)
        elif kind == "response_item" or not payload:
            is_summary = mapping(record.get("metadata")).get("compaction_output")
            return bool(is_summary) or self._response_item(payload or record)
        return kind in ("event_msg", "compacted") or kind in _BOOKKEEPING

    def _session(self, meta: Record) -> None:
        """The first header names the file's session. A later one leads a copy of another's."""
        state, thread = self.state, string(meta.get("id"))
        if not state.session:
            source = mapping(meta.get("source"))
            spawn = mapping(mapping(source.get("subagent")).get("thread_spawn"))
            state.unattended = not spawn and not source.keys().isdisjoint(("subagent", "internal"))
            parent = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
            state.session = (string(meta.get("session_id")) or parent) if parent else thread
            state.agent = thread if parent else ""
            state.folder = string(meta.get("cwd"))
            state.forked_from = "" if parent else string(meta.get("forked_from_id"))
            git = mapping(meta.get("git"))
            state.branch, state.commit = string(git.get("branch")), string(git.get("commit_hash"))
            start = meta.get("subagent_history_start_ordinal")
            state.start = start if isinstance(start, int) else 0
        if not state.chain or state.chain == (state.agent or state.session):
            state.chain = thread

    def _event(self, event: Record) -> None:
        kind, item = event.get("type"), mapping(event.get("item"))
        if kind in ("user_message", "agent_message"):
            role = "user" if kind == "user_message" else "assistant"
            self._message("event", role, texts(event.get("message")))
        elif kind == "thread_rolled_back" and isinstance(event.get("num_turns"), int):
            self._undo(event["num_turns"])
        elif kind != "item_completed":
            return
        elif item.get("type") in ("UserMessage", "AgentMessage"):
            role = "user" if item["type"] == "UserMessage" else "assistant"
            self._message("event", role, texts(item.get("content")))
        elif item.get("type") == "Plan":  # The screen's copy of the message leaves it out.
            plan = f"<proposed_plan>\n{string(item.get('text')).strip()}\n</proposed_plan>"
            self._message("event", "assistant", [plan])
        elif run := _tool_run(item):
            call, output, failed = run
            call_id = string(item.get("id"))
            self._call(self._named(call_id), call_id, call)
            self._result(self._named(call_id), call_id, output, failed)

    def _response_item(self, item: Record) -> bool:
        kind, call_id = string(item.get("type")), string(item.get("call_id") or item.get("id"))
        if kind == "message":
            self._check_shape(item.get("content"), required=True)
            self._message("model", string(item.get("role")), _own_texts(item))
        elif kind == "agent_message":
            said = texts(item.get("content"))
            self._user(self._chained(said), said, typed=False)
        elif kind == "web_search_call":
            call = tool_call("web_search", item.get("action"))
            self._emit("call", self._chained(call.text), call.text, call_id, call)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            call = _requested_call(self.editor.tools, item)
            if call.name not in _SCRIPT_TOOLS:
                self._call(self._named(call_id), call_id, call)
            else:
                self._calls[call_id] = call
                self._unanswered.add(call_id)
        elif kind.endswith("_call_output"):
            if call_id in self._calls and self._calls[call_id].name in _SCRIPT_TOOLS:
                del self._calls[call_id]
                self._unanswered.discard(call_id)
            else:
                self._result(self._named(call_id), call_id, *tool_output(item.get("output")))
        else:
            return kind in _SILENT_ITEMS
        return True

    def _message(self, source: str, role: str, said: list[str]) -> None:
        said = [text for text in said if not _IMAGE_LABEL.fullmatch(text)]
        if not said or role not in ("user", "assistant"):
            return
        # The two copies can differ towards the end, where citations are appended.
        opening = "".join("".join(said).split())[:60]
        echoes, own = self.state.echoes.split(), digest(source, role, opening)
        if own in echoes:
            echoes.remove(own)
            self.state.echoes = " ".join(echoes)
            return
        echoes.append(digest("model" if source == "event" else "event", role, opening))
        self.state.echoes = " ".join(echoes[-_ECHOES_REMEMBERED:])
        if role == "user":
            self._user(self._chained(said), said)
        else:
            self._answer(self._chained(said), said)

    def _named(self, call_id: str) -> str:
        """Some providers number their calls from one, again and again."""
        return digest(self.state.turn or self.state.chain, call_id)

    def _chained(self, content: object) -> str:
        self.state.chain = digest(self.state.chain or self.state.session, content)
        return self.state.chain


def tool_output(output: object) -> tuple[str, bool]:
    """A tool's own output, out of the envelope that Codex puts it in, and whether it failed."""
    envelope = mapping(decoded(output))
    if "output" in envelope and "metadata" in envelope:
        code = mapping(envelope["metadata"]).get("exit_code")
        return with_exit_code(string(envelope["output"]), code)
    text = plain_text(output)
    if header := _HEADER.match(text):
        code = _EXIT_CODE.search(header[0])
        return with_exit_code(text[header.end() :], int(code[1]) if code else None)
    return text, text.startswith("apply_patch verification failed")


def _is_bare_header(record: Record) -> bool:
    """The earliest rollouts have a header and then response items, with no wrapper."""
    return {"id", "timestamp", "instructions"} <= record.keys()


def _own_texts(message: Record) -> list[str]:
    """Leave out blocks that Codex labels as its own additions to the user's turn."""
    content = blocks(message.get("content"))
    labels = mapping(message.get("internal_chat_message_metadata_passthrough"))
    kinds = labels.get("content_item_kinds")
    if message.get("role") == "user" and isinstance(kinds, list) and len(kinds) == len(content):
        labelled = zip(content, map(string, kinds), strict=True)
        content = [block for block, kind in labelled if kind.startswith(("user.", "unknown"))]
    return texts(content)


def _requested_call(tools: Tools, item: Record) -> ToolCall:
    name, namespace = string(item.get("name")) or "shell", string(item.get("namespace"))
    if namespace.startswith("mcp__"):
        name = f"{namespace.rstrip('_')}__{name}"
    return tools.call(name, item.get("arguments") or item.get("input") or item.get("action"))


def _tool_run(item: Record) -> tuple[ToolCall, str, bool] | None:
    """A finished item's call and output, named as the hooks name them, and whether it failed."""
    kind, failed = item.get("type"), item.get("status") in ("failed", "declined")
    if kind == "CommandExecution":
        output = string(item.get("aggregated_output")) or _streams(item)
        output, nonzero = with_exit_code(output, item.get("exit_code"))
        return tool_call("Bash", {"command": item.get("command")}), output, failed or nonzero
    if kind == "FileChange":
        return (
            tool_call("apply_patch", _patch(mapping(item.get("changes")))),
            _streams(item),
            failed,
        )
    if kind == "McpToolCall":
        name = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
        result = mapping(item.get("result"))
        output = plain_text(result.get("content") or item.get("error"))
        return tool_call(name, item.get("arguments")), output, failed or bool(result.get("isError"))
    return None


def _streams(item: Record) -> str:
    return plain_text([item.get("stdout"), item.get("stderr")])


def _patch(changes: Record) -> str:
    """The patch that the model must have written to make these changes."""
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        change = mapping(change)
        lines.append(f"*** {string(change.get('type')).title()} File: {path}")
        if target := string(change.get("move_path")):
            lines.append(f"*** Move to: {target}")
        if change.get("type") == "add":
            lines += ["+" + line for line in string(change.get("content")).splitlines()]
        lines += string(change.get("unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch"])
