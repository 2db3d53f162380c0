"""Read one large JSON document a message at a time."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson

from forestay.agents.transcripts.fields import Record
from forestay.agents.transcripts.files import CHUNK, MAX_RECORD, holds_lines, open_text
from forestay.agents.transcripts.lines import Line
from forestay.base.errors import ForestayError
from forestay.base.text import well_formed_json

_LIST_KEYS = ("messages", "history")
_DEEPEST = 200
_LONGEST_ESCAPE = len(r"\ud83e\uddfe")

_STRING_OR_NAN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')


class InvalidJsonError(ForestayError):
    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(
            "invalid", f"{path}, line {line}: {cause}. Mend the file and import it again."
        )


def read_header(path: Path) -> Record | None:
    """Return a document's fields, with its list of messages emptied. None if it holds lines."""
    with closing(_Document(path)) as document:
        return _header(document, path)


def _header(document: "_Document", path: Path) -> Record | None:
    header = Record()

    def is_document() -> bool:
        has_list = any(isinstance(header.get(key), list) for key in _LIST_KEYS)
        return has_list or document.line > document.first_line

    try:
        for _ in document.messages(header):
            pass
    except InvalidJsonError:
        if (not is_document() and not document.is_binary) or holds_lines(path):
            return None
        raise
    found, spans_lines = header if is_document() else None, document.line > document.first_line
    try:
        document.expect_end()
    except InvalidJsonError:
        if spans_lines:
            raise
        return None
    return found


def read_messages(path: Path) -> Iterator[Line]:
    with closing(_Document(path)) as document:
        for message in document.messages({}):
            yield Line(document.line, document.bytes_read, [message])


def read_value(path: Path) -> object:
    """Read a whole file as one JSON value."""
    with closing(_Document(path)) as document:
        value = document.value(*next(document.events))
        document.expect_end()
    return value


class _Document:
    """Builds values from ijson's events. It feeds ijson by the line, so an error can name one."""

    def __init__(self, path: Path) -> None:
        self.line = self.first_line = self.bytes_read = 0
        self.is_binary = self._in_string = False
        self.events, self._path = self._parse(path), path

    def close(self) -> None:
        self.events.close()

    def messages(self, header: Record) -> Iterator[object]:
        """Yield the messages, and put every other field in `header`."""
        event, _ = next(self.events)
        if event == "start_array":
            header["messages"] = []
            yield from (self.value(*item) for item in self._until("end_array"))
            return
        if event != "start_map":
            raise self._invalid("not valid JSON (expected '{')")
        found = False
        for _, key in self._until("end_map"):
            first = next(self.events)
            if key in _LIST_KEYS and first[0] == "start_array" and not found:
                header[key] = []
                for item in self._until("end_array"):
                    found = True
                    yield self.value(*item)
            else:
                header[key] = self.value(*first)

    def value(self, event: str, scalar: object, depth: int = 0) -> object:
        if depth > _DEEPEST:
            raise self._invalid("a value is nested too deeply")
        if event == "start_array":
            return [self.value(*item, depth + 1) for item in self._until("end_array")]
        if event == "start_map":
            keys = self._until("end_map")
            return {key: self.value(*next(self.events), depth + 1) for _, key in keys}
        return float(scalar) if isinstance(scalar, Decimal) else scalar

    def expect_end(self) -> None:
        try:
            if next(self.events)[0] == "end":
                return
        except InvalidJsonError:
            pass
        raise self._invalid("text follows the end of the JSON")

    def _until(self, closing: str) -> Iterator[tuple[str, Any]]:
        while (event := next(self.events))[0] != closing:
            yield event

    def _parse(self, path: Path) -> Generator[tuple[str, Any], None, None]:
        events, pending = ijson.sendable_list(), 0
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for piece in self._pieces(path):
                pending = 0 if events else pending + len(piece)
                events.clear()
                if pending > MAX_RECORD:
                    raise self._invalid("a value is longer than 64 MiB")
                parser.send(well_formed_json(self._strict(piece).encode()))
                yield from events
            events.clear()
            parser.close()
        except (ijson.JSONError, ValueError) as error:
            yield from events
            cause = str(error).partition("\n")[0].rpartition(" error: ")[2].rstrip(".")
            if isinstance(error, UnicodeEncodeError):
                self.is_binary = not error.object.startswith(("{", "["))
                raise self._invalid("the text is neither UTF-8 nor UTF-16") from None
            early = "the file ends too early"
            raise self._invalid(early if "EOF" in cause else f"not valid JSON ({cause})") from None
        yield from [*events, ("end", None)]

    def _pieces(self, path: Path) -> Iterator[str]:
        with open_text(path, "surrogateescape") as file:
            begins_line = True
            while piece := file.readline(CHUNK):
                while "\\" in piece[-_LONGEST_ESCAPE:] and not piece.endswith(("\n", "\r")):
                    if not (more := file.readline(CHUNK)):
                        break
                    piece += more
                self.line, self.bytes_read = self.line + begins_line, file.buffer.tell()
                begins_line = piece.endswith(("\n", "\r"))
                if piece := piece if self.first_line else piece.lstrip("\ufeff \t\r\n"):
                    self.first_line = self.first_line or self.line
                    yield piece

    def _strict(self, piece: str) -> str:
        """Respell what Python's own JSON allows and ijson does not: NaN, and a tab in a string."""
        lead = '"' * self._in_string
        self._in_string ^= piece.replace("\\\\", "").replace('\\"', "").count('"') % 2 == 1
        if "NaN" not in piece and "Infinity" not in piece and "\t" not in piece:
            return piece
        respelt = _STRING_OR_NAN.sub(lambda m: (m[1] or "null").replace("\t", "\\t"), lead + piece)
        return respelt[len(lead) :]

    def _invalid(self, cause: str) -> InvalidJsonError:
        return InvalidJsonError(self._path, max(self.line, 1), cause)
