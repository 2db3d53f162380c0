"""What a search finds."""

from typing import Literal, NamedTuple

from forestay.core.models import Result

Kind = Literal["message", "checkpoint", "decision", "note", "handoff"]


class SearchItem(NamedTuple):
    kind: Kind
    id: str
    text: str
    at: float
    cut: bool = False
    session_id: str | None = None
    message_kind: str | None = None
    superseded_by: str | None = None


class SearchHit(Result):
    kind: Kind
    id: str
    excerpt: str
    cut: bool
    ts: str
    session_id: str | None
    superseded_by: str | None
