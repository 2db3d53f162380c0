"""Measuring, shortening and repairing text."""

import json
import re
from datetime import UTC, datetime

from forestay.base.limits import BYTES_PER_TOKEN

_SURROGATE = re.compile("[\ud800-\udfff]")

_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPES = rb"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<lone>\\ud[89a-f][0-9a-f]{2})"


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def count_tokens(text: str) -> int:
    return -(-byte_length(text) // BYTES_PER_TOKEN)


def well_formed(text: str) -> str:
    """Replace half surrogate pairs, which JSON allows and UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def well_formed_json(data: bytes) -> bytes:
    """Replace the escapes of half surrogate pairs, as left by a client that cut an emoji in two."""
    if not _ESCAPED_SURROGATE.search(data):
        return data
    return re.sub(_ESCAPES, lambda found: b"\\ufffd" if found["lone"] else found[0], data)


def shorten(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[: chars - 1].rstrip() + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def iso_time(epoch: float) -> str:
    """Such as `2026-01-31T09:30:00.000Z`."""
    moment = datetime.fromtimestamp(epoch, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
