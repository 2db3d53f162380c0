"""Claude Code: one record a line, each with a uuid that a fork's copy keeps."""

from forestay.agents.editor import Editor
from forestay.agents.events import digest
from forestay.agents.transcripts.fields import Record, blocks, mapping, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, State

_BOOKKEEPING = frozenset(
    {"system", "summary", "progress", "file-history-snapshot", "queue-operation", "pr-link"}
    | {"api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch"}
    | {"call-started", "cost-state", "last-prompt", "mode", "permission-mode", "tools-used"}
    | {"ai-title", "custom-title", "agent-name"}
)
_SUMMARY_OPENING = "This session is being continued from a previous conversation"


class ClaudeReader(Reader):
    def __init__(self, editor: Editor, state: State) -> None:
        super().__init__(editor, state)
        self._agent_of: dict[str, str] = {}

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = string(record.get("type"))
        if kind in ("user", "assistant"):
            return isinstance(record.get("message"), dict)
        return kind == "attachment" or (kind in _BOOKKEEPING and "role" not in record)

    def read(self, record: Record) -> bool:
        kind, state = string(record.get("type")), self.state
        agent = self._agent(record)
        if kind not in ("user", "assistant", "attachment"):
            return kind in _BOOKKEEPING
        if agent.startswith("acompact"):  # The summarizer, whose answer the main file holds.
            return True
        name = string(record.get("uuid")) or self._chained(record)
        state.agent = agent
        state.session = string(record.get("sessionId")) or state.session or digest(name)
        state.folder = state.folder or string(record.get("cwd"))
        self._time = timestamp(record.get("timestamp"))
        if kind == "attachment":
            self._attachment(name, mapping(record.get("attachment")))
            return True
        message = mapping(record.get("message"))
        content = blocks(message.get("content"))
        if kind == "user":
            self._tool_blocks(name, content)
            self._user_record(name, record, texts(content))
        elif message.get("model") != "<synthetic>" and not record.get("isApiErrorMessage"):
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
        self._user(name, said, typed=_is_typed(record))

    def _attachment(self, name: str, attachment: Record) -> None:
        """What is typed while the agent works is attached to the running turn."""
        if attachment.get("type") == "queued_command":
            self.state.turn = ""
            typed = attachment.get("commandMode", "prompt") == "prompt" and _is_typed(attachment)
            self._user(name, texts(attachment.get("prompt")), typed=typed)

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
