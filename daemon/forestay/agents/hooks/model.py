"""One run of a hook, and the answer to it, in the same terms whichever client ran it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from forestay.agents.events import AgentSession, Event
from forestay.agents.tools import ToolCall
from forestay.guards.model import Hit

Moment = Literal[
    "start",
    "prompt",
    "before_tool",
    "after_tool",
    "answer",  # Text in the middle of a turn
    "before_compaction",
    "helper_stop",  # One of the editor's own agents, such as the summarizer
    "after_compaction",
    "stop",  # The end of a turn, or of a subagent
    "end",
]


@dataclass(frozen=True, slots=True)
class Hook:
    name: str
    """The client's name for the event."""
    moment: Moment
    session: AgentSession
    delivery: str
    """Unique to this run of the hook. The spool keeps it, so that a repeat can be told."""
    folder: str
    transcript: str = ""
    source: str = ""
    """Why a session starts: `startup`, `resume`, `compact` and so on."""
    agent_type: str = ""
    summary: str = ""
    call: ToolCall | None = None
    call_id: str = ""
    events: tuple[Event, ...] = ()
    via: str = ""
    """The other editor whose hook carried the event, if any."""
    is_echo: bool = False
    """Whether another hook has already reported this same event."""
    checkout: tuple[str, ...] = ()
    """Set for the spool: the folder's checkout and project, which may be gone by the replay."""
    hits: tuple[Hit, ...] = ()
    """Set for the spool: what the hook's own check found."""
    workspace: str = ""
    """The folder that is open in the editor's window, if a call's `folder` can lie outside it."""

    @property
    def folders(self) -> tuple[str, ...]:
        """The hook does nothing if any of these is excluded."""
        return (self.folder, self.workspace) if self.workspace else (self.folder,)

    @property
    def follows_compaction(self) -> bool:
        return self.moment == "start" and self.source == "compact"


class Reply(NamedTuple):
    text: str = ""
    denies: bool = False
    """Whether `text` is the reason for refusing a tool call."""
    asks: bool = False
    """Whether `text` is the reason for asking the user about a tool call."""
