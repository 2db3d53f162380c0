"""Notes and handoffs, in the shape that tools return and exports keep."""

from typing import Literal

from pydantic import Field

from forestay.core.models import Moment, Omissible, Record

HandoffKind = Literal["written", "automatic"]


class Note(Record):
    timestamp: Moment
    tag: str
    content: str


class Handoff(Record):
    timestamp: Moment
    kind: HandoffKind = "written"
    summary: str
    broken_features: list[str] = Field(default_factory=list)
    next_steps: list[str] = Field(default_factory=list)
    branch: Omissible[str] = None
    commit: Omissible[str] = None
    client: Omissible[str] = None
    session: Omissible[str] = None
