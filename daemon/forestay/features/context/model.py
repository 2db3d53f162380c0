"""Sessions, messages, cuts and checkpoints."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

# A prompt is a person's own words. A notice arrives in the user's role, but nobody typed it.
# A summary is the client's, from a compaction; a checkpoint is ours.
Kind = Literal["prompt", "notice", "answer", "call", "result", "summary", "checkpoint"]
Role = Literal["user", "assistant", "tool", "system"]
Status = Literal["live", "keep", "candidate", "dead"]
CutState = Literal["active", "restored", "replaced"]

Span = tuple[int, int]
"""Start and end, in characters of a message's original."""

UNDONE = "undone"
"""The rule of a message that the user took back in the editor."""

ROLES: dict[Kind, Role] = {
    "prompt": "user",
    "notice": "system",
    "answer": "assistant",
    "call": "assistant",
    "result": "tool",
    "summary": "system",
    "checkpoint": "system",
}


class Session(NamedTuple):
    id: int
    project_id: int
    checkout_id: int
    public_id: str
    client: str
    client_id: str | None
    """The client's own id for it, or for the subagent. None unless it is captured."""
    parent_id: int | None
    label: str
    started_at: float
    active_at: float
    ended_at: float | None
    last_position: int
    messages: int
    live_messages: int
    prompts: int
    checkpoints: int
    cuts: int
    tokens: int
    live_tokens: int
    noise_tokens: int
    continues_id: int | None
    """The session that this one was resumed or forked from."""
    forked_at: int | None
    """For a fork, the position of the last message that it shares with that session."""
    branch: str | None
    commit_id: str | None

    @property
    def noise_percent(self) -> float:
        return 100 * self.noise_tokens / self.live_tokens if self.live_tokens else 0.0

    @property
    def end(self) -> tuple[int, int]:
        """The place that follows its last message."""
        return self.last_position + 1, 0


@dataclass(frozen=True, slots=True)
class NewMessage:
    kind: Kind
    text: str
    source_key: str | None = None
    """Unique in the project: the same key again stores nothing. None unless it is captured."""
    ts: float | None = None
    tool: str = ""
    call_id: str = ""
    action: str = ""
    """What a call does, such as read, edit or shell. For the user's words, their origin."""
    paths: tuple[str, ...] = ()
    command: str = ""
    partial: bool = False
    """Whether a read asked for only part of its file."""
    failed: bool | None = None
    """A result's outcome, or None when the client does not say."""


class Message(NamedTuple):
    id: int
    session_id: int
    public_id: str
    position: int
    ts: float
    kind: Kind
    status: Status
    rule: str | None
    """The rule that gave it its status."""
    tokens: int
    live_tokens: int
    content: str
    """The original. `trimming.live_text` gives what no cut covers."""
    tool: str = ""
    call_id: str = ""
    action: str = ""
    target: str = ""
    command: str = ""
    failed: bool | None = None
    fixed: bool = False
    """Whether a later attempt succeeded."""
    cut_id: str | None = None
    cut_rule: str | None = None
    cut_ranges: tuple[Span, ...] | None = None
    """What the cut covers, when it does not cover everything."""

    @property
    def role(self) -> Role:
        return ROLES[self.kind]

    @property
    def paths(self) -> list[str]:
        return self.target.split("\n") if self.target else []

    @property
    def subject(self) -> str:
        """What a call, or the call behind a result, was about. Of a path, the telling end."""
        ends = ("/".join(path.split("/")[-3:]).lstrip("/") for path in self.paths)
        return self.command or ", ".join(ends) or self.tool

    @property
    def is_cut(self) -> bool:
        return self.cut_id is not None and self.cut_ranges is None

    @property
    def is_undone(self) -> bool:
        return self.rule == UNDONE

    @property
    def is_trimmed(self) -> bool:
        return self.cut_ranges is not None


class NewCut(NamedTuple):
    message: Message
    rule: str
    reason: str
    ranges: tuple[Span, ...] | None = None
    live_tokens: int = 0
    """What is left of the message, with the marks that say where text is missing."""


class Pruning(NamedTuple):
    """What a prune is about to do."""

    cuts: list[NewCut]
    revived: list[Message]
    """Cut or marked as noise before, and now to be whole and live."""
    protected_tokens: int = 0

    @property
    def saving(self) -> int:
        saved = sum(cut.message.live_tokens - cut.live_tokens for cut in self.cuts)
        return saved - sum(message.tokens - message.live_tokens for message in self.revived)


class Cut(NamedTuple):
    id: int
    public_id: str
    session_id: str
    message_id: str
    rule: str
    reason: str
    ts: float
    state: CutState
    tokens: int
    trimmed: bool
    kind: Kind
    tool: str
    excerpt: str
    """The start of the text that was cut."""


class Checkpoint(NamedTuple):
    public_id: str
    name: str
    summary: str
    extracted: bool
    ts: float
    position: int


class TokenPoint(NamedTuple):
    ts: float
    live_tokens: int
    cut_tokens: int
    event: Literal["compaction", "checkpoint", "prune"] | None = None
