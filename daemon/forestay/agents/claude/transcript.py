"""Claude Code: one record a line, each with a uuid that a fork's copy keeps."""

import math
from dataclasses import dataclass, replace

from forestay.agents.editor import Editor
from forestay.agents.events import Event, digest
from forestay.agents.transcripts.fields import Record, blocks, mapping, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, State

_BOOKKEEPING = frozenset(
    {"system", "summary", "progress", "file-history-snapshot", "queue-operation", "pr-link"}
    | {"api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch"}
    | {"call-started", "cost-state", "last-prompt", "mode", "permission-mode", "tools-used"}
    | {"ai-title", "custom-title", "agent-name"}
)
_SUMMARY_OPENING = "This session is being continued from a previous conversation"


@dataclass(eq=False)
class _Queued:
    name: str
    text: str
    time: float
    taken: bool = False
    """Whether the editor has handed it to the agent."""


class ClaudeReader(Reader):
    def __init__(self, editor: Editor, state: State) -> None:
        super().__init__(editor, state)
        self._agent_of: dict[str, str] = {}
        self._queued: list[_Queued] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = string(record.get("type"))
        if "systemPayload" in record or "parts" in mapping(record.get("message")):
            return False  # Qwen Code's records are otherwise alike.
        if kind in ("user", "assistant"):
            return isinstance(record.get("message"), dict)
        return kind == "attachment" or (kind in _BOOKKEEPING and "role" not in record)

    def read(self, record: Record) -> bool:
        known = self._read(record)
        if not record.get("isSidechain") and (uuid := string(record.get("uuid"))):
            self._link(uuid)
        return known

    @property
    def settled(self) -> bool:
        return super().settled and not self._queued

    def finish(self) -> None:
        self._release(self._queued)

    def _read(self, record: Record) -> bool:
        kind, state = string(record.get("type")), self.state
        agent = self._agent(record)
        if kind == "queue-operation":
            self._queue_operation(record)
        if kind not in ("user", "assistant", "attachment"):
            return kind in _BOOKKEEPING
        if agent.startswith("acompact"):  # The summarizer, whose answer the main file holds.
            return True
        name = string(record.get("uuid")) or self._chained(record)
        state.agent = agent
        state.session = string(record.get("sessionId")) or state.session or digest(name)
        state.folder = state.folder or string(record.get("cwd"))
        state.branch = string(record.get("gitBranch")) or state.branch
        self._time = timestamp(record.get("timestamp"))
        if kind == "attachment":
            self._attachment(name, mapping(record.get("attachment")))
            return True
        message = mapping(record.get("message"))
        content = blocks(message.get("content"))
        self._check_shape(content)
        if kind == "user":
            self._tool_blocks(name, content)
            self._user_record(name, record, texts(content))
        elif message.get("model") != "<synthetic>" and not record.get("isApiErrorMessage"):
            # A fork copies older answers in between a prompt's place in the queue and its record.
            now = self._time or math.inf
            self._release([q for q in self._queued if q.taken and q.time <= now and not agent])
            self._answer(name, texts(content))
            self._tool_blocks(name, content)
        return "content" in message

    def _user_record(self, name: str, record: Record, said: list[str]) -> None:
        if not said or record.get("repeatsCompactSummary"):
            return
        if record.get("isCompactSummary") or said[0].startswith(_SUMMARY_OPENING):
            self._emit("summary", name, "\n".join(said))
            return
        # A fork rewrites the promptId of what it copies, but not the turnPromptId.
        self.state.turn = string(record.get("turnPromptId") or record.get("promptId"))
        parent = string(record.get("parentUuid"))
        self._delivered(self._user(name, said, typed=_is_typed(record), parent=parent))

    def _attachment(self, name: str, attachment: Record) -> None:
        """What is typed while the agent works is attached to the running turn."""
        if attachment.get("type") == "queued_command":
            self.state.turn = ""
            typed = attachment.get("commandMode", "prompt") == "prompt" and _is_typed(attachment)
            self._delivered(self._user(name, texts(attachment.get("prompt")), typed=typed))

    def _queue_operation(self, record: Record) -> None:
        """Follow what was typed ahead. Some versions keep no other record of it."""
        operation, content = record.get("operation"), "\n".join(texts(record.get("content")))
        turn = self.editor.notices.user_turn(content)
        waiting = [each for each in self._queued if not each.taken]
        named = [each for each in waiting if each.text == turn.text] if content else waiting
        self.state.session = self.state.session or string(record.get("sessionId"))
        if operation == "enqueue" and turn.kind == "prompt" and turn.text and self.state.session:
            at = record.get("timestamp")
            self._queued.append(_Queued(digest(at, turn.text), turn.text, timestamp(at) or 0))
        elif operation in ("popAll", "popOne") or record.get("reason") == "pulled_back":
            for each in named if operation == "popAll" else named[-1:]:
                self._queued.remove(each)
                alias = self._key("prompt", each.name)
                self._emit("prompt", "", "", undone=True, origin="queued", alias=alias)
        elif operation in ("remove", "dequeue") and named:
            named[0].taken = True

    def _delivered(self, prompt: Event | None) -> None:
        """Join a prompt to its copy in the queue, which an earlier reading may have stored."""
        for each in [each for each in self._queued if prompt and each.text in prompt.text][:1]:
            self._queued.remove(each)
            self.events[-1] = replace(self.events[-1], alias=self._key("prompt", each.name))

    def _release(self, queued: list[_Queued]) -> None:
        agent, self.state.agent = self.state.agent, ""
        for each in list(queued):
            self._queued.remove(each)
            self._emit("prompt", each.name, each.text, origin="queued")
            self.events[-1] = replace(self.events[-1], turn="")
        self.state.agent = agent

    def _agent(self, record: Record) -> str:
        """Older files hold their subagents inline, each a chain of records without an id."""
        if not record.get("isSidechain"):
            return ""
        if agent := string(record.get("agentId")):
            return agent
        uuid = string(record.get("uuid"))
        agent = self._agent_of.get(string(record.get("parentUuid"))) or uuid or "sidechain"
        self._agent_of[uuid] = agent
        return agent

    def _chained(self, record: Record) -> str:
        self.state.chain = digest(self.state.chain, record.get("sessionId"), record.get("message"))
        return self.state.chain


def _is_typed(record: Record) -> bool:
    origin = mapping(record.get("origin")).get("kind", "human")
    return origin in ("human", "user") and not record.get("isMeta")
