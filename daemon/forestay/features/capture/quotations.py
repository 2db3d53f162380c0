"""Withholds the lines of a stored text that may quote an erased item.

A brief shortens, joins and lists what it quotes, so there is no exact text to look for. This errs
towards withholding.
"""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from forestay.features.context.model import Message

WITHHELD = "[withheld: it may quote something that was forgotten]"

_RUN = 3
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
# A brief lists such words alone, and shortens text without spaces in the middle of a "word".
_NAME = re.compile(r"[_.-]|[a-z][A-Z]|[A-Z]{2}|\d\D|\D\d|\d{4}")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")
_NOT_USERS_TEXT = {"kind", "impact", "timestamp", "created_at", "client", "session"}


class Quotations:
    """Recognises a run of three of an item's words, one of its short lines, or a name in it."""

    def __init__(self, item: object) -> None:
        self._runs: set[tuple[str, ...]] = set()
        for text in _texts(item):
            for words in map(_words, text.splitlines()):
                self._runs.update(_runs(words, min(len(words), _RUN)) if words else ())
                self._runs.update((word,) for word in words if _NAME.search(word))

    def withhold(self, text: str) -> str:
        return "\n".join(WITHHELD if self._occur_in(line) else line for line in text.split("\n"))

    def _occur_in(self, line: str) -> bool:
        words = _words(line)
        return any(not self._runs.isdisjoint(_runs(words, size + 1)) for size in range(_RUN))


def _words(line: str) -> list[str]:
    return _WORD.findall(line if line.isascii() else _UNSPACED.sub(r" \g<0> ", line))


def _runs(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(size)), strict=False)


def _texts(item: object) -> Iterator[str]:
    if isinstance(item, str):
        yield item
    elif isinstance(item, Message):
        yield from (item.content, item.command, *(path.rpartition("/")[2] for path in item.paths))
    elif isinstance(item, BaseModel):
        yield from _texts([value for name, value in item if name not in _NOT_USERS_TEXT])
    elif isinstance(item, list):
        for each in item:
            yield from _texts(each)
