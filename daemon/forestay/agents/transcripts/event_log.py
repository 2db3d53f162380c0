"""The log of typed events that Copilot CLI and VS Code both write, one to a line."""

from abc import abstractmethod

from forestay.agents.events import digest
from forestay.agents.transcripts.fields import Record, mapping, mappings, string, timestamp
from forestay.agents.transcripts.reader import Reader

# An event's type is `FAMILY.NAME`. New names come often, and few of them hold conversation.
_BOOKKEEPING = frozenset(
    {"abort", "agent", "assistant", "auto_mode_switch", "capabilities", "command", "commands"}
    | {"elicitation", "exit_plan_mode", "external_tool", "hook", "human_response", "mcp", "mcp_app"}
    | {"model", "pending_messages", "permission", "prompt_cache_break", "sampling", "sandbox"}
    | {"session", "skill", "subagent", "system", "tool", "tool_search", "ui", "user_input"}
    | {"session_limits_exhausted", "workflow"}
)


class EventLogReader(Reader):
    @staticmethod
    def recognises(record: Record) -> bool:
        kinds = ("session.start", "user.message", "assistant.message")
        return record.get("type") in kinds and isinstance(record.get("data"), dict)

    def read(self, record: Record) -> bool:
        kind, data, state = string(record.get("type")), mapping(record.get("data")), self.state
        name = string(record.get("id")) or digest(record)
        if kind == "session.start":
            state.folder = string(mapping(data.get("context")).get("cwd"))
        state.session = state.session or string(data.get("sessionId")) or digest(name)
        state.agent, self._time = string(record.get("agentId")), timestamp(record.get("timestamp"))
        if kind == "user.message":
            self._user_message(name, data)
        elif kind == "assistant.message":
            self._assistant_message(name, data)
        elif kind == "tool.execution_complete":
            self._tool_result(data)
        else:
            self._other(kind, name, data)
            return kind.partition(".")[0] in _BOOKKEEPING
        return kind.startswith("tool") or isinstance(data.get("content"), str)

    @abstractmethod
    def _user_message(self, name: str, data: Record) -> None: ...

    @abstractmethod
    def _assistant_message(self, name: str, data: Record) -> None: ...

    @abstractmethod
    def _tool_result(self, data: Record) -> None: ...

    def _other(self, kind: str, name: str, data: Record) -> None:
        """Read an event that only one of the two editors writes."""

    def _requests(self, data: Record) -> list[tuple[str, str, object]]:
        """List the id, the tool and the arguments of each call in a reply."""
        calls = mappings(data.get("toolRequests"))
        return [
            (string(c.get("toolCallId")), string(c.get("name")), c.get("arguments")) for c in calls
        ]
