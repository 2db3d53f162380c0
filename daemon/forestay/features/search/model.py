"""Defines what a search finds."""

from typing import NamedTuple

from forestay.core.models import Result


class SearchItem(NamedTuple):
    kind: str
    id: str
    text: str
    at: float
    cut: bool = False
    session_id: str | None = None
    message_kind: str | None = None
    superseded_by: str | None = None


class SearchHit(Result):
    kind: str
    id: str
    excerpt: str
    cut: bool
    ts: str
    session_id: str | None
    superseded_by: str | None
