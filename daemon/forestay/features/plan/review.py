"""Reviews decisions: finds repeats, reversals and conflicts, and reads the period asked for."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from forestay.base.errors import ForestayError
from forestay.base.text import one_line, plural, shorten
from forestay.features.alignment import heuristic, similarity
from forestay.features.alignment.model import Proposal
from forestay.features.plan.model import Decision
from forestay.guards.model import Boundary

_MOST_LINES = 10
_COMPARED_CHARS = 500


class Review(NamedTuple):
    patterns: list[str]
    misalignments: list[str]
    recommendations: list[str]


def review(decisions: Sequence[Decision], boundaries: Sequence[Boundary]) -> Review:
    """`decisions` are oldest first. Findings are newest first."""
    patterns, advice = [], []
    for thread in reversed(_threads(decisions)):
        if len(thread) > 1:
            patterns.append(f"Decided {len(thread)} times: {_quote(thread[-1].question)}")
        for earlier, later in reversed(list(pairwise(thread))):
            if not similarity.reverses(_start(earlier.decision), _start(later.decision)):
                continue
            patterns.append(f"Reversal: {_named(earlier)} became {_named(later)}")
            if earlier.superseded_by is None:
                advice.append(
                    f"{earlier.id} and {later.id} disagree, and both stand. "
                    "Log the answer that holds with `supersedes`."
                )
    conflicts = {
        decision.id: conflict
        for decision in reversed(decisions)
        if decision.superseded_by is None and (conflict := _conflict(decision, boundaries))
    }
    if conflicts:
        ids = shorten(", ".join(conflicts), 200)
        patterns.insert(0, f"{plural(len(conflicts), 'decision')} in conflict with the plan: {ids}")
        advice.insert(0, "Supersede each conflicting decision, or ask the user to amend the plan.")
    return Review(_capped(patterns), _capped(list(conflicts.values())), _capped(advice))


def _threads(decisions: Sequence[Decision]) -> list[list[Decision]]:
    """Decisions grouped by the question that they answer, the most recently answered last."""
    threads: list[list[Decision]] = []
    for decision in decisions:
        linked = (t for t in threads if any(d.id == decision.supersedes for d in t))
        alike = (
            t
            for t in reversed(threads)
            if similarity.same_question(_start(t[-1].question), _start(decision.question))
        )
        thread = (decision.supersedes and next(linked, None)) or next(alike, [])
        threads = [other for other in threads if other is not thread] + [[*thread, decision]]
    return threads


def _conflict(decision: Decision, boundaries: Sequence[Boundary]) -> str | None:
    """Judged afresh, since a constraint may be newer than the decision."""
    if not boundaries:
        return None
    proposal = Proposal(decision.decision, "decision", decision.question)
    if conflicts := heuristic.judge(proposal, None, boundaries).conflicts:
        broken = conflicts[0].boundary
        return f"{_named(decision)} conflicts with the {broken.kind} {_quote(broken.description)}"
    if not decision.alignment_check:
        return f"{_named(decision)} conflicted with a constraint or rule when it was logged"
    return None


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    rest = [f"And {more} more. Narrow the filters to see them."] if more > 0 else []
    return lines[:_MOST_LINES] + rest


def _start(text: str) -> str:
    return text[:_COMPARED_CHARS]


def _named(decision: Decision) -> str:
    return f"{_quote(decision.decision)} ({decision.id})"


def _quote(text: str) -> str:
    return f'"{shorten(one_line(text), 120)}"'


Period = tuple[float, float]

_FOREVER = float("inf")
_DAY = 86_400
_UNITS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3_600,
    "d|days?": _DAY,
    "w|weeks?": 7 * _DAY,
    "mo|months?": 30 * _DAY,
    "quarters?": 91 * _DAY,
    "y|years?": 365 * _DAY,
}
_RECENT = re.compile(
    r"(?:since )?(?:(?:the )?(?:last|past|this) )?(\d{1,9}(?:\.\d{1,9})?)? ?([a-z]+)(?: ago)?"
)


def parse_period(text: str, now: float) -> Period:
    """Its start, and the first moment after it. Days are those of this machine's time zone."""
    text = " ".join(text.split())
    words = re.sub(r"[-_ ]+", " ", text.lower()) if text[:1] != "-" else text
    if words in ("", "all", "all time"):
        return 0, _FOREVER
    if (named := words.removeprefix("since ")) in ("today", "yesterday"):
        day = datetime.fromtimestamp(now).date() - timedelta(days=named == "yesterday")
        start, end = _span(day.isoformat())
        return start, end if named == words else _FOREVER
    if recent := _RECENT.fullmatch(words):
        for names, seconds in _UNITS.items():
            if re.fullmatch(names, recent[2]):
                return now - float(recent[1] or 1) * seconds, _FOREVER
    first, *last = re.split(r"\.\.|/| to ", text.removeprefix("since "), maxsplit=1)
    try:
        start = _span(first)[0] if first else 0
        end = _span(last[0])[1] if last and last[0] else _FOREVER
        if start < end:
            return start, end
    except (ValueError, OverflowError):
        pass
    raise ForestayError(
        "invalid",
        f"`timeRange` {shorten(text, 100)!r} is not a period. Use one such as 24h, 7d, last week, "
        "today, 2026-01-31 (since then), 2026-01-01..2026-01-31 or all.",
    )


def _span(text: str) -> Period:
    """A date lasts a day, and a time of day a millisecond."""
    text = text.strip()
    start = datetime.fromisoformat(text)
    length = timedelta(days=1) if len(text) <= len("2026-01-31") else timedelta(milliseconds=1)
    return start.timestamp(), (start + length).timestamp()
