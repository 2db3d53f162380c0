"""What Forestay needs to know about an editor. Each editor overrides what it does differently."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forestay.agents.hooks.model import Hook, Moment, Reply
from forestay.agents.notices import Notices
from forestay.agents.tools import ToolCall, Tools, plain_text
from forestay.agents.transcripts.fields import Record, string
from forestay.base.limits import RESULT_CHARS
from forestay.base.text import compact_json

if TYPE_CHECKING:
    from forestay.agents.transcripts.lines import Line
    from forestay.agents.transcripts.reader import Reader

StoredSession = Callable[[], Iterator["Line"]]

USUAL_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PreCompact": "before_compaction",
    "PostCompact": "after_compaction",
    "SubagentStart": "start",
    "SubagentStop": "stop",
    "Stop": "stop",
    "SessionEnd": "end",
}


class Editor:
    """An editor's vocabulary and traits. The defaults are the hook format that most share."""

    name = ""
    title = ""
    mcp_name = ""
    """How it greets an MCP server, if not by its `name`."""
    mcp_call_id = ""
    """The key in an MCP call's `_meta` that holds the id which its hooks give that call."""
    tools = Tools()
    notices = Notices()
    reader: "type[Reader] | None" = None
    side_files: tuple[str, ...] = ()
    """The names of files that only repeat what its transcripts say."""

    events: Mapping[str, Moment] = {}
    """The hook events that Forestay listens to. It has no hooks if there are none."""
    hears: tuple[Moment, ...] = ("start", "prompt", "before_tool", "after_tool")
    """When the text of a reply reaches the agent, or its summarizer."""
    briefs_subagents = True
    """Whether that holds at a subagent's start too."""
    repeats_events = False
    """Whether one event can come twice, because it also runs another editor's hooks."""
    has_call_ids = True
    """Whether its hooks name a call as its transcript does. If not, the arguments must match."""
    forks_keep_turns = True
    """Whether a fork's copies keep the ids of their turns. If not, they must keep their times."""
    reports_failures = True
    """Whether its hooks show that a command failed."""
    reports_compactions = True
    """Whether an event follows a compaction."""
    transcribes_compactions = True
    """Whether its transcript shows one. If only that does, it is read at every step."""
    compacts_in_background = False
    """Whether the agent works on between the event before a compaction and its taking effect."""
    writes_answers_late = False
    """Whether a turn's answer is only in its transcript, and not yet there at the turn's end."""
    joins_answers = False
    """Whether the answer at the end of a turn is all of the turn's texts joined."""

    asks = False
    """Whether a reply before a tool call can make it ask the user. If not, the call is denied."""
    result_chars = RESULT_CHARS
    """The longest result of an MCP tool that it shows whole."""

    def resume_command(self, prompt: str) -> list[str] | None:
        """Return the command that starts it in a terminal with a first prompt, if there is one."""
        return None

    def sent(self, payload: Record) -> bool:
        """Tell whether a payload that came through another editor's hook is this editor's."""
        return False

    def guest(self, payload: Record) -> str:
        """Name the editor that shares this one's hooks, if the payload cannot be this one's."""
        return ""

    def normalised(self, payload: Record) -> Record:
        """Return the payload with its fields under their usual names."""
        return payload

    def moment(self, event: str, fields: Record) -> Moment | None:
        """Return what an event means, or None if it says nothing that we use."""
        if event.startswith("Subagent") and not string(fields.get("agent_id")):
            return None
        return self.events.get(event)

    def call_mark(self, call: ToolCall) -> str:
        """Return what its hooks and its transcript agree on about a call that has no id."""
        return call.name + "".join(sorted(call.text.split()))

    def is_heard(self, hook: Hook) -> bool:
        """Tell whether the text of a reply to this hook reaches the agent, or its summarizer."""
        is_subagents_start = hook.moment == "start" and bool(hook.session.agent)
        return hook.moment in self.hears and (self.briefs_subagents or not is_subagents_start)

    def can_ask(self, hook: Hook) -> bool:
        """Tell whether a reply to this hook can make it ask the user about the call."""
        return self.asks

    def result(self, call: ToolCall, fields: Record) -> tuple[str, bool]:
        """Return a tool's output as the model read it, and whether the call failed."""
        response = fields.get("tool_response")
        if fields.get("hook_event_name") == "PostToolUseFailure":
            return plain_text(fields.get("error")), True
        if not isinstance(response, dict):
            return plain_text(response), False
        shown: object = response
        if "content" in response:
            shown = response["content"] or response.get("structuredContent")
        return plain_text(shown), bool(response.get("isError"))

    def reply(self, hook: Hook, reply: Reply) -> str:
        """Return what the hook prints."""
        fields = {"additionalContext": reply.text}
        if reply.denies or reply.asks:
            decision = "ask" if reply.asks else "deny"
            fields = {"permissionDecision": decision, "permissionDecisionReason": reply.text}
        # Some editors discard the whole output if it holds a key that they do not know.
        return compact_json({"hookSpecificOutput": {"hookEventName": hook.name, **fields}})

    def approval(self, hook: Hook) -> str:
        """Return what the hook prints before a call when there is nothing to say about it."""
        return ""

    def mcp_project(self, meta: Mapping[str, Any]) -> str | None:
        """Return the folder that an MCP call's `_meta` names."""
        return None

    def tables_read(self, filled: set[str]) -> set[str]:
        """Name those of a database's tables with rows that `stored_sessions` takes in."""
        return set()

    def stored_sessions(self, path: Path) -> list[StoredSession]:
        """List a way to read each session in a SQLite file. Another editor's file holds none."""
        return []
