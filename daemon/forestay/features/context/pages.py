"""Fits messages into tool results. One that is longer than a page continues on the next."""

import re
from collections.abc import Iterable
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.text import byte_length, compact_json, shorten
from forestay.core.models import Result
from forestay.core.paging import PAGE_CHARS
from forestay.features.context import rules
from forestay.features.context.model import Message, Role, Status
from forestay.features.context.trimming import live_text

_CURSOR = re.compile(r"(live|full)\.(\d{1,18})\.(\d{1,18})\.(\d{1,9})\.(\d{1,9})", re.ASCII)
_ABOUT_CHARS = 200
_WHEN_SET = Field(exclude_if=lambda value: not value)


class ShownMessage(Result):
    message_id: str
    role: Role
    content: str
    status: Status
    tool: Annotated[str, _WHEN_SET] = ""
    about: Annotated[str, _WHEN_SET] = ""
    """A trimmed call or result may have lost the line that names its file or command."""
    failed: Annotated[bool, _WHEN_SET] = False
    unverified: Annotated[bool, _WHEN_SET] = False
    undone: Annotated[bool, _WHEN_SET] = False
    cut_id: Annotated[str | None, _WHEN_SET] = None
    continues: Annotated[bool, _WHEN_SET] = False


class Cursor(NamedTuple):
    full: bool
    """Whether it reads one message's original, or else a session's live text."""
    position: int
    message: int
    offset: int = 0
    length: int = 0
    """Of the text that `offset` is in, which a prune between two pages can change."""

    def __str__(self) -> str:
        return ".".join(map(str, ("full" if self.full else "live", *self[1:])))

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := _CURSOR.fullmatch(text):
            return cls(found[1] == "full", *map(int, found.groups()[1:]))
        raise ForestayError(
            "invalid", "`cursor` is not a `next_cursor` from context_get. Start again without it."
        )


def page(
    messages: Iterable[Message], start: Cursor | None, *, full: bool = False, room: int = PAGE_CHARS
) -> tuple[list[ShownMessage], Cursor | None]:
    """Fill one page. The parts of a message, joined as they are, give its text exactly."""
    shown: list[ShownMessage] = []
    for message in messages:
        text = message.content if full else live_text(message)
        resumes = start and (start.message, start.length) == (message.id, len(text))
        offset = start.offset if start and resumes else 0
        entry = _shown(message)
        room -= byte_length(compact_json(entry.model_dump())) + 1
        entry.content = head_within(text[offset : offset + PAGE_CHARS], room)
        end = offset + len(entry.content)
        if shown and (end < len(text) or room < 0):
            return shown, Cursor(full, message.position, message.id)
        shown.append(entry)
        if end < len(text):
            entry.continues = True
            return shown, Cursor(full, message.position, message.id, end, len(text))
        room -= byte_length(compact_json(entry.content))
    return shown, None


def head_within(text: str, room: int) -> str:
    """As much of the start as fits `room` bytes of JSON, up to a line or a word if it can."""
    length = len(text)
    while length and (size := byte_length(compact_json(text[:length]))) > room:
        length = max(0, length * room // size)
    if length == len(text):
        return text
    last_break = (
        text.rfind("\n", length // 2, length) + 1 or text.rfind(" ", length // 2, length) + 1
    )
    return text[: last_break or length]


def _shown(message: Message) -> ShownMessage:
    return ShownMessage(
        message_id=message.public_id,
        role=message.role,
        content="",
        status=message.status,
        tool=message.tool,
        about=shorten(message.subject, _ABOUT_CHARS) if message.is_trimmed else "",
        failed=bool(message.failed),
        unverified=message.rule == rules.UNVERIFIED,
        undone=message.is_undone,
        cut_id=message.cut_id,
    )
