"""Read a file of JSON lines that another program may still be writing."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from forestay.agents.transcripts.packed import open_bytes
from forestay.base.files import Encoding
from forestay.base.text import well_formed_json

MAX_RECORD = 64 * 1024 * 1024
CHUNK = 64 * 1024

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


def open_text(path: Path, errors: str, offset: int = 0) -> "io.TextIOWrapper[io.BufferedReader]":
    """Open a file in its own encoding, from byte `offset` on."""
    with open_bytes(path) as file:
        codec = Encoding.of(file.read(4)).codec
    file = open_bytes(path)
    file.seek(offset)
    return io.TextIOWrapper(file, codec, errors, newline="")


def read_lines(path: Path, offset: int = 0, number: int = 0) -> Iterator[Line]:
    """Yield the lines after byte `offset`, which is the end of line `number`."""
    with open_text(path, "replace", offset) as stream:
        if resumable := stream.encoding == "utf-8":
            # Latin-1 maps bytes to characters one to one, so lengths are byte counts.
            stream.reconfigure(encoding="latin-1")
        while text := stream.readline(MAX_RECORD):
            number, offset = number + 1, offset + len(text)
            if len(text) == MAX_RECORD and not text.endswith("\n"):
                offset += _skip_rest_of_line(stream)
                values, problem = list[object](), "the record is longer than 64 MiB"
            else:
                values, problem = parse_line(text.encode("latin-1" if resumable else "utf-8"))
            finished = text.endswith(("\n", "\r")) or len(text) == MAX_RECORD
            end = offset if resumable else stream.buffer.tell()
            yield Line(number, end, values, problem, finished, resumable and finished)


def holds_lines(path: Path) -> bool:
    """Tell whether records follow a damaged first line. A document's own lines are indented."""
    with open_text(path, "replace") as file:
        head = (text for _ in range(50) if (text := file.readline(MAX_RECORD)).strip())
        for number, text in enumerate(each.removeprefix("\ufeff") for each in head):
            if number == 0 and text.strip() in ("{", "["):
                return False
            if text.startswith("{") and len(text) < MAX_RECORD and parse_line(text.encode())[0]:
                return True
    return False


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


def _skip_rest_of_line(stream: TextIO) -> int:
    skipped = 0
    while text := stream.readline(CHUNK):
        skipped += len(text)
        if text.endswith(("\n", "\r")):
            break
    return skipped
