"""Fits sections of entries into a budget of bytes, and counts what had to be left out."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from forestay.base.text import byte_length, one_line
from forestay.features.briefing.document import disarm

_LEAST_WORTH_SHOWING = 80
_LEAST_OF_A_PROMPT = 100
_STEP_BYTES = 8
_TERMINAL_CODES = re.compile(
    r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)"
)
_BACKTICKS = re.compile(r"`{3,}")


@dataclass(frozen=True, slots=True)
class Entry:
    text: str
    label: str = ""
    detail: str = ""
    """Follows the text when there is room to spare."""
    verbatim: bool = False
    """Keeps both its ends, and its line breaks inside a fence that it cannot close."""
    quoted: bool = False
    """Is fenced even when it is one line."""
    bare: bool = False
    """Is a paragraph, taken as it is, and no list item."""
    tag: str = ""
    """Always follows the text, in brackets."""
    rest: str = ""
    """The call that fetches all of it, named when it is shortened."""

    def render(self, most: int, *, detail: bool = False) -> str:
        if self.bare:
            return _safe(clip(self.text.strip(), most))
        text = (
            self.text.strip("\r\n")
            if self.verbatim or self.quoted
            else one_line(self.text[: 8 * most])
        )
        fenced = self.quoted or (self.verbatim and len(text.splitlines()) > 1)
        short = (
            both_ends(text, most, "\n" if fenced else " ")
            if self.verbatim or fenced
            else clip(text, most)
        )
        note = f" (whole: {self.rest})" if self.rest else ""
        if byte_length(text) <= byte_length(short + note):
            short, note = text, f" ({one_line(self.detail)})" if detail and self.detail else ""
        label, note = one_line(self.label), clip(note, 2 * _LEAST_WORTH_SHOWING + most // 4)
        note = f" [{one_line(self.tag)}]{note}" if self.tag else note
        if fenced:
            heading = f"{label}\n" if label else ""
            return _safe(heading + fence(short) + (note and f"\n{note.lstrip()}"))
        return _safe(f"- {label} {short}{note}" if label else f"- {short}{note}")


@dataclass(eq=False)
class Section:
    name: str
    heading: str
    entries: Sequence[Entry]
    tool: str = ""
    """What fetches the entries that are left out. Without one, they are not counted."""
    unread: int = 0
    """How many more entries exist than were read."""
    backwards: bool = False
    """Whether the entries, which are given most needed first, are read in the opposite order."""
    shown: dict[int, str] = field(default_factory=dict)

    @property
    def omitted(self) -> int:
        return len(self.entries) + self.unread - len(self.shown) if self.tool else 0

    def can_grow(self, index: int, detail: bool) -> bool:
        entry, shown = self.entries[index], self.shown.get(index)
        return shown is None or entry.text not in shown or bool(detail and entry.detail)

    def kept(self) -> list[int]:
        return sorted(self.shown, reverse=self.backwards)

    def render(self) -> str:
        lines = [self.shown[index] for index in self.kept()]
        return "\n".join([f"## {self.heading}", *lines] if self.heading else lines) if lines else ""


class Page:
    """A budget shared by sections. They are read in the order given, and filled by `fit`."""

    def __init__(self, title: str, sections: Iterable[Section], budget: int) -> None:
        self.budget = budget
        self.sections = list(sections)
        self.reserved = 0
        """Bytes that `fit` must leave free for now."""
        self._title = clip(_safe(title), budget // 4)
        self._used = byte_length(self._title)

    @property
    def room(self) -> int:
        return self.budget - self.reserved - self._used - byte_length(self._omissions()) - 2

    def fit(
        self,
        section: Section,
        each: int,
        share: float = 1.0,
        *,
        count: int | None = None,
        detail: bool = False,
        only_whole: bool = False,
    ) -> None:
        """Show up to `count` entries at up to `each` bytes, within `share` of the whole budget.

        Fitting a section again only ever adds to it.
        """
        if not any(section.can_grow(at, detail) for at in range(len(section.entries))):
            return
        size = byte_length(section.render())
        room = min(self.room, int(share * self.budget) - size)
        for index, entry in enumerate(section.entries[:count]):
            if room <= 0:
                return
            is_too_long = only_whole and byte_length(entry.text) > each
            if is_too_long or not section.can_grow(index, detail):
                continue
            old = section.shown.get(index)
            spent = byte_length(old) if old else -1 - (0 if size else _heading_size(section))
            text = entry.render(each, detail=detail)
            excess = byte_length(text) - spent - room
            if excess > 0 and index == 0 and not only_whole:
                # The leading entry matters most, so part of it beats none.
                most = min(each, byte_length(entry.text)) - excess - len(entry.rest) - 20
                text = entry.render(most) if most >= _LEAST_WORTH_SHOWING else text
            growth = byte_length(text) - spent
            if growth > room and not old:
                return
            if 0 < growth <= room:
                section.shown[index] = text
                size, room, self._used = size + growth, room - growth, self._used + growth

    def fit_evenly(self, section: Section, share: float = 1.0, *, most: int = 2**31) -> None:
        """Show all of a section's entries, shortening the longest first, and each to `most` bytes.

        If even their ends do not fit, those in the middle are left out.
        """
        entries, before = section.entries, byte_length(section.render())
        room = min(self.room + before, int(share * self.budget)) - _heading_size(section)

        least = _LEAST_OF_A_PROMPT

        def rendered(each: int, indexes: Iterable[int]) -> dict[int, str]:
            return {index: entries[index].render(each) for index in indexes}

        def size(shown: dict[int, str]) -> int:
            return sum(byte_length(text) + 1 for text in shown.values())

        # The latest matter most, but the first often set the terms for all that follows.
        order = sorted(range(len(entries)), key=lambda at: min(3 * at, len(entries) - at - 1))
        costs = accumulate(byte_length(entries[at].render(least)) + 1 for at in order)
        fitting = order[: len(list(takewhile(lambda cost: cost <= room, costs)))]
        longest = min(room, most) if len(fitting) == len(entries) else least
        limits = range(least, max(longest, least + 1), _STEP_BYTES)
        at = bisect_right(limits, room, key=lambda each: size(rendered(each, fitting)))
        shown = rendered(limits[max(at - 1, 0)], fitting)
        if size(shown) > size(section.shown):
            section.shown = shown
            self._used += byte_length(section.render()) - before + (0 if before else 2)

    def omitted(self) -> dict[str, int]:
        return {section.name: section.omitted for section in self.sections if section.omitted}

    def render(self) -> str:
        parts = [self._title, *(section.render() for section in self.sections), self._omissions()]
        return "\n\n".join(filter(None, parts))

    def _omissions(self) -> str:
        counts = [f"{s.name} {s.omitted:,} ({s.tool})" for s in self.sections if s.omitted]
        return clip(f"Left out: {', '.join(counts)}.", self.budget // 3) if counts else ""


def clip(text: str, most: int) -> str:
    """Shorten to at most `most` bytes, ending between words where that loses little."""
    if len(text) <= most and byte_length(text) <= most:
        return text
    head = text[:most].encode()[: max(most - 3, 0)].decode(errors="ignore")
    whole_words = head.rpartition(" ")[0]
    return (whole_words if len(head) - len(whole_words) < 20 else head) + "…"


def fence(text: str) -> str:
    ticks = "`" * max((len(run) + 1 for run in _BACKTICKS.findall(text)), default=3)
    return f"{ticks}\n{text}\n{ticks}"


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


def _safe(text: str) -> str:
    return disarm(without_terminal_codes(text))


def _heading_size(section: Section) -> int:
    return byte_length(section.heading) + 5 if section.heading else 1


def both_ends(text: str, most: int, space: str = " ") -> str:
    """Shorten in the middle. An order often ends a prompt, and a verdict ends a test run."""
    if len(text) <= most and byte_length(text) <= most:
        return text
    half = max((most - 7) // 2, 1)
    head = text[:half].encode()[:half].decode(errors="ignore")
    tail = text[-half:].encode()[-half:].decode(errors="ignore")
    for edge in (space, " "):
        if 0.85 * len(head) < (end := head.rfind(edge)):
            head = head[:end]
            break
    for edge in (space, " "):
        if 0 <= (start := tail.find(edge)) < 0.15 * len(tail):
            tail = tail[start + 1 :]
            break
    return f"{head}{space}[…]{space}{tail}"
