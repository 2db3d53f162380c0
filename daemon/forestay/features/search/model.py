"""Defines what a search is asked for, and what it finds."""

from typing import Literal, NamedTuple

from forestay.core.models import Omissible, Result
from forestay.features.search.entries import IndexRange, Voice, voice_of

Speaker = Literal["user", "agent", "tool"]
HitKind = Literal[
    "message",
    "checkpoint",
    "decision",
    "note",
    "handoff",
    "plan",
    "milestone",
    "constraint",
    "rule",
    "denial",
]
"""The kinds that scripts may rely on. A stored kind that is searchable adds its own name."""

SPEAKERS: dict[Voice, Speaker] = {
    Voice.USER: "user",
    Voice.AGENT: "agent",
    Voice.SUMMARY: "agent",
    Voice.TOOL: "tool",
}


class SearchItem(NamedTuple):
    kind: str
    id: str
    text: str
    at: float
    cut: bool = False
    undone: bool = False
    session_id: str | None = None
    editor: str | None = None
    message_kind: str | None = None
    action: str | None = None
    superseded_by: str | None = None
    source: str | None = None
    """Where a rule comes from."""

    @property
    def speaker(self) -> Speaker | None:
        return SPEAKERS[voice_of(self.message_kind, self.action)] if self.message_kind else None


class Filters(NamedTuple):
    span: IndexRange
    speaker: Speaker | None = None
    editor: str | None = None
    since: float | None = None
    sessions: dict[int, str] | None = None
    """The row and the public id of a session and of each of its subagents."""

    @property
    def are_set(self) -> bool:
        return any(value is not None for value in self[1:])

    def admit(self, item: SearchItem) -> bool:
        return (
            self.speaker in (None, item.speaker)
            and self.editor in (None, item.editor)
            and (self.since is None or item.at >= self.since)
            and (self.sessions is None or item.session_id in self.sessions.values())
        )


class Found(NamedTuple):
    entry: int
    item: SearchItem
    excerpt: str


class SearchHit(Result):
    kind: HitKind | str
    id: str
    excerpt: str
    cut: bool
    undone: bool
    ts: str
    speaker: Speaker | None
    editor: str | None
    session_id: str | None
    session_title: str | None
    superseded_by: str | None
    source: Omissible[str] = None
    project: Omissible[str] = None
    """Set when all projects are searched."""
