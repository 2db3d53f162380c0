"""Fits records into a tool result. A record that is larger than a page is sent in parts."""

from collections.abc import Callable, Iterable
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from forestay.agents.known import editor_of
from forestay.base.errors import ForestayError
from forestay.base.limits import RESULT_CHARS
from forestay.base.text import compact_json
from forestay.core.models import CamelArguments, CamelResult, Record
from forestay.core.scope import Caller

M = TypeVar("M", bound=BaseModel)
R = TypeVar("R", bound=Record)

# The rest is for the result's other fields, of which the project's path is the longest.
PAGE_CHARS = RESULT_CHARS - 5_000

# Text up to this length, such as a tag, is repeated in each part of a record.
_SHORT = 200


class Continuation(CamelArguments):
    cursor: str | None = None


class Paged(CamelResult):
    next_cursor: Annotated[str | None, Field(alias="next_cursor")] = None


def page_chars(caller: Caller) -> int:
    """Return a page's size for a caller, whose editor may turn a long result into a preview."""
    return PAGE_CHARS - RESULT_CHARS + editor_of(caller.client or "").result_chars


def page(
    records_from: Callable[[str | None], Iterable[R]], cursor: str | None, room: int = PAGE_CHARS
) -> tuple[list[R], str | None]:
    """Return the records that fit, and the cursor of what follows.

    `records_from(id)` lists the records from that one on, and none if there is no such record.
    """
    start, offset = _parse(cursor) if cursor else (None, 0)
    taken: list[R] = []
    for record in records_from(start):
        room_before, room = room, room - _size(record) - 1
        if taken and room < 0:
            return taken, f"{record.id}@0"
        if room < 0 or offset:
            record, end = _largest_part(record, offset, room_before)
            if end is not None:
                return [record], f"{record.id}@{end}"
            room, offset = room_before - _size(record), 0
        taken.append(record)
    if cursor and not taken:
        raise _bad_cursor()
    return taken, None


def abridged(record: R, room: int) -> R:
    """Return the record, or as much of its start as fits."""
    return record if _size(record) <= room else _largest_part(record, 0, room)[0]


def _largest_part(record: R, offset: int, room: int) -> tuple[R, int | None]:
    length = room
    while True:
        part, total = _part(record, offset, offset + length)
        if _size(part) <= room or length == 1:
            return part, offset + length if offset + length < total else None
        # JSON escapes make text longer by an amount that only trying can tell.
        length = max(1, length * 3 // 4)


def _part(record: R, start: int, end: int) -> tuple[R, int]:
    """Lay the long fields end to end and keep `start:end` of them. Also gives their length."""
    position = 0

    def window(text: str) -> str:
        nonlocal position
        first, position = position, position + len(text)
        return text[max(start - first, 0) : max(end - first, 0)]

    def trimmed(model: M) -> M:
        kept: dict[str, object] = {}
        for name, value in model:
            if isinstance(value, str) and len(value) > _SHORT and name != "id":
                kept[name] = window(value)
            elif isinstance(value, list | tuple):
                kept[name] = type(value)(piece for item in value if (piece := window(item)))
            elif isinstance(value, BaseModel):
                kept[name] = trimmed(value)
        return model.model_copy(update=kept)

    return trimmed(record), position


def _size(record: Record) -> int:
    return len(compact_json(record.model_dump(mode="json")))


def _parse(cursor: str) -> tuple[str, int]:
    start, _, offset = cursor.rpartition("@")
    if not (start and offset.isdecimal() and len(offset) < 10):
        raise _bad_cursor()
    return start, int(offset)


def _bad_cursor() -> ForestayError:
    return ForestayError(
        "invalid", "`cursor` is not from this list, or its record is gone. Start again without it."
    )
