"""Gives a message its first status from the markers and phrases in it."""

import re
from typing import NamedTuple

from forestay.features.context import rules
from forestay.features.context.definitions import has_definition
from forestay.features.context.model import Kind, Status


class Score(NamedTuple):
    status: Status
    rule: str | None


LIVE = Score("live", None)

_WORDS = r"resolved|done|fixed|dead|keep|checkpoint|!|\?"
_MARKER = re.compile(rf"\[({_WORDS})]", re.I)
# Not an index (`state[done]`), a link (`[done](url)`) or a list (`const [done] = ...`).
_MARKER_RUN = re.compile(rf"(?<![A-Za-z0-9_)\]\\])(?<!= )(?:\[(?:{_WORDS})])++(?!\(| ?=[ >])", re.I)
_PHRASE = re.compile(r"\b(?:didn|won)['’‘ʼ]t\s+work\b", re.I)
_CODE = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*$(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3}+)[^\n]{1,2000}?(?P=ticks)"
    r"|(?<=\n\n)(?:(?: {4}|\t)(?![ \t]*+(?:[-*+]|\d+\.) ).*\n?)+",
    re.M,
)


def score(kind: Kind, text: str) -> Score:
    """Give a message's first status.

    Only what a person or the assistant says counts, since a fetched page must not pin itself.
    """
    if kind not in ("prompt", "answer"):
        return LIVE
    hinted = _MARKER.search(text) or ("work" in text.lower() and _PHRASE.search(text))
    prose = _CODE.sub(" ", text) if hinted else ""
    found = {word.lower() for run in _MARKER_RUN.findall(prose) for word in _MARKER.findall(run)}
    if "checkpoint" in found:
        return Score("keep", rules.CHECKPOINT_MARKER)
    if found & {"!", "keep"}:
        return Score("keep", rules.PINNED)
    if has_definition(text):
        return Score("keep", rules.DEFINITION)
    if "dead" in found:
        return Score("dead", rules.DEAD)
    if "?" in found:
        return Score("live", rules.UNVERIFIED)
    if found:
        return Score("candidate", rules.RESOLVED)
    if kind == "answer" and _PHRASE.search(prose):
        return Score("candidate", rules.FAILED_APPROACH)
    return LIVE


def without_markers(text: str) -> str:
    return _MARKER_RUN.sub("", text)
