"""Lays out the index's ids, and sorts texts into tiers.

An entry's id is `project << 42 | kind << 36 | the row's id`, so a project is one range. Its row in
the full-text index also has a tier in bits 32 to 35. Read backwards, a project's rows therefore
give records first, then what the user said, what agents said, and tools' text last, each with the
short before the long. A search that cannot afford to score every match starts at that end.
"""

from bisect import bisect
from enum import IntEnum
from typing import NamedTuple

PROJECT_SHIFT, KIND_SHIFT, TIER_SHIFT = 42, 36, 32
VOICE_SHIFT = TIER_SHIFT + 2
ROW_MASK = (1 << TIER_SHIFT) - 1
TIER_MASK = 15 << TIER_SHIFT
KIND_MASK = 63 << KIND_SHIFT

_LENGTHS = (300, 1200, 5000)


class Voice(IntEnum):
    TOOL = 0
    SUMMARY = 1
    AGENT = 2
    USER = 3


_VOICES = {
    "prompt": Voice.USER,
    "summary": Voice.SUMMARY,
    "call": Voice.TOOL,
    "result": Voice.TOOL,
    "notice": Voice.TOOL,
}


class IndexRange(NamedTuple):
    first: int
    last: int


EVERYTHING = IndexRange(0, 2**63 - 1)


def whole_project(project_id: int) -> IndexRange:
    return IndexRange(project_id << PROJECT_SHIFT, ((project_id + 1) << PROJECT_SHIFT) - 1)


def project_of(entry: int) -> int:
    return entry >> PROJECT_SHIFT


def kind_number(entry: int) -> int:
    return (entry & KIND_MASK) >> KIND_SHIFT


def voice_of(message_kind: str | None, action: str | None) -> Voice:
    """Tell who wrote a text. A record has no message kind, and counts as an agent's."""
    is_approved_plan = (message_kind, action) == ("notice", "plan")
    return Voice.AGENT if is_approved_plan else _VOICES.get(message_kind or "", Voice.AGENT)


def tier_of(voice: Voice, text: str) -> int:
    return voice << 2 | len(_LENGTHS) - bisect(_LENGTHS, len(text))
