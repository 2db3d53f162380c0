"""Open and read a transcript, which may be compressed or still being written."""

import io
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from forestay.agents.transcripts.lines import Line, parse_line
from forestay.base.errors import ForestayError
from forestay.base.files import Encoding

MAX_RECORD = 64 * 1024 * 1024
CHUNK = 64 * 1024

_ZSTANDARD, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b\x08"


def open_bytes(path: Path) -> "io.BufferedReader[Any]":
    """Open a file's contents, which are unpacked as they are read."""
    with path.open("rb") as file:
        head = file.read(4)
    if head == _ZSTANDARD:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        return io.BufferedReader(_Unpacked(path, zstd.ZstdFile(path), zstd.ZstdError))
    if head.startswith(_GZIP):
        import gzip

        return io.BufferedReader(_Unpacked(path, gzip.GzipFile(path), gzip.BadGzipFile))
    return path.open("rb")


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


def _skip_rest_of_line(stream: TextIO) -> int:
    skipped = 0
    while text := stream.readline(CHUNK):
        skipped += len(text)
        if text.endswith(("\n", "\r")):
            break
    return skipped


class _Unpacked(io.RawIOBase):
    """Turns each library's own errors into one that names the file."""

    def __init__(self, path: Path, file: io.BufferedIOBase, fault: type[Exception]) -> None:
        self._path, self._file, self._faults = path, file, (fault, EOFError, zlib.error)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except self._faults as error:
            message = f"{self._path} is compressed, and cut short or damaged ({error})."
            raise ForestayError("invalid", message) from None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()
