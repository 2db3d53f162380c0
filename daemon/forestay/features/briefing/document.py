"""The format of CONTEXT.md: a generated part between two markers, amid the user's own text."""

import errno
import re
import zlib
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Self

from forestay.base.files import Encoding
from forestay.base.text import iso_time

END = "<!-- forestay:end -->"
STALE = (
    "[!] STALE: nothing has refreshed this since the date below. "
    "Call get_current_focus before relying on it."
)

_MARKER = re.compile(
    r"(?m)(?:^|(?<=\r))[ \t]*<!-- forestay:"
    r"(?:(?P<end>end)|begin(?: written_at=(?P<time>[^\r\n>]*?))?) -->"
)
_LINE_END = re.compile(r"\r\n?|\n")
_STAMP = re.compile(r"<!-- revision=(\d{1,18}) checksum=([0-9a-f]{8}) -->")
_PREAMBLE = re.compile(r"\A(?:\s*(?:\[!\] STALE|Written by Forestay on ).*)*")
_OUR_SYNTAX = re.compile(r"(?i)(?<=forestay)(?=:(?:begin|end))|(?<=\[!)(?=\]\s*STALE)")
_IMPORT = re.compile(r"(?<![^\W_])(?<!\\)(\\*)@(?=[\w./~])")
_YEAR_3000 = 32_503_680_000


def disarm(text: str) -> str:
    """Escape whatever in stored text would read as one of our markers or as the STALE line."""
    if "[!]" not in text and "forestay:" not in text.lower():
        return text
    return _OUR_SYNTAX.sub(r"\\", text)


def _inert(text: str) -> str:
    """Escape our markers and what editors act on in a file: `@path` imports and comments."""
    text = _IMPORT.sub(lambda at: at[0] if len(at[1]) % 2 else f"{at[1]}\\@", disarm(text))
    return text.replace("<!--", "<\\!--")


def _checksum(body: str) -> str:
    # Blind to white space, which editors and formatters change without being asked.
    return f"{zlib.crc32(''.join(body.split()).encode(errors='replace')):08x}"


def _parse_time(text: str | None) -> float:
    """Read the date in a marker. One that cannot be read counts as long ago."""
    try:
        moment = datetime.fromisoformat((text or "").strip())
        epoch = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0.0
    return epoch if 0 < epoch < _YEAR_3000 else 0.0


@dataclass(frozen=True)
class Part:
    """The generated part. Its last line shows later whether it was edited or has fallen behind."""

    written_at: float
    content: str

    @classmethod
    def of(cls, brief: str, revision: int, now: float) -> Self:
        body = _inert(brief).strip()
        date = f"{datetime.fromtimestamp(now, UTC):%Y-%m-%d at %H:%M} UTC"
        return cls(
            now,
            f"Written by Forestay on {date}. Your own notes are safe outside its markers.\n\n"
            f"{body}\n\n<!-- revision={revision} checksum={_checksum(body)} -->",
        )

    @property
    def checksum(self) -> str:
        """The checksum of the brief alone, which is the same at any date and revision."""
        return _checksum(_STAMP.sub("", _PREAMBLE.sub("", self.content)))

    @property
    def revision(self) -> int | None:
        stamp = _STAMP.search(self.content)
        return int(stamp[1]) if stamp else None

    @property
    def edited(self) -> bool:
        stamp = _STAMP.search(self.content)
        return stamp is None or stamp[2] != self.checksum

    @property
    def marked_stale(self) -> bool:
        return self.content.startswith("[!] STALE")

    def with_stale_line(self) -> Self:
        return replace(self, content=f"{STALE}\n\n{self.content}")

    def __str__(self) -> str:
        begin = f"<!-- forestay:begin written_at={iso_time(self.written_at)} -->"
        return f"{begin}\n{self.content}\n{END}"


@dataclass(frozen=True)
class MarkedFile:
    """A whole file. The user's text keeps its bytes, whatever its encoding and line ends."""

    before: str = ""
    part: Part | None = None
    after: str = "\n"
    encoding: Encoding = field(default_factory=Encoding)
    newline: str = "\n"

    @classmethod
    def parse(cls, data: bytes) -> Self:
        encoding = Encoding.of(data)
        try:
            text = encoding.decode(data)
        except UnicodeDecodeError:
            raise OSError(errno.EILSEQ, f"it is not valid {encoding.codec}") from None
        newline = first[0] if (first := _LINE_END.search(text)) else "\n"
        markers = list(_MARKER.finditer(text))
        if not markers:
            return cls(text + newline * 2 if text else "", None, newline, encoding, newline)
        for begin, end in pairwise(markers):
            if end["end"] and not begin["end"]:
                content = _LINE_END.sub("\n", text[begin.end() : end.start()]).strip()
                part = Part(_parse_time(begin["time"]), content)
                return cls(text[: begin.start()], part, text[end.end() :], encoding, newline)
        # With one marker gone, nobody can tell our text from the user's, so all of it stays.
        lone = markers[0]
        part = Part(_parse_time(lone["time"]), "")
        return cls(text[: lone.start()], part, text[lone.end() :], encoding, newline)

    def holding(self, part: Part) -> bytes:
        """The file's bytes with `part` in place of the present one."""
        text = self.before + str(part).replace("\n", self.newline) + self.after
        return self.encoding.encode(text)
