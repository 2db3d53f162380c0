"""Parse one line of a transcript, however damaged it is."""

import json
import re
from typing import NamedTuple

from forestay.base.text import well_formed_json

_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")


class Line(NamedTuple):
    number: int
    end: int
    """How many of the file's bytes have been read."""
    values: list[object]
    problem: str = ""
    finished: bool = True
    resumable: bool = False
    """Whether `end` is exact, so that a later read can start there."""


def parse_line(raw: bytes) -> tuple[list[object], str]:
    """Return a line's values, of which several may be glued together, and what is wrong with it."""
    values: list[object] = []
    try:
        text, problem = well_formed_json(raw).decode(), ""
    except UnicodeDecodeError as error:
        text, problem = error.object.decode(errors="replace"), "some bytes are not UTF-8"
    position = 0
    while found := _NOT_SPACE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            return values, f"not valid JSON ({re.sub('( starting)? at$', '', error.msg)})"
        except (ValueError, RecursionError):
            return values, "a value is nested too deeply or is too long"
        values.append(value)
    return values, problem
