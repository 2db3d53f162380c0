"""Runs users' globs and regular expressions, each within a time limit.

`re` can be stopped only by a signal, which reaches only the main thread. That suits the hook.
The daemon checks on other threads, so it passes in a `Matcher` of its own.
"""

import re
import signal
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NoReturn

MATCH_SECONDS = 0.05

Matcher = Callable[[str, str], list[tuple[int, int]]]
"""From an expression and a text to the spans that match. Raises `UncheckedError`."""

_POSIX_CLASSES = {
    "alnum": r"a-zA-Z\d",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "digit": r"\d",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": r"a-fA-F\d",
}
_BETWEEN_COMMAS = re.compile(r"(?!\s*$)(?:\{[^{}]*\}|\[[^\[\]]*\]|\\.|[^,])+")
# The daemon's matcher gives these a meaning, where `re` would take them for plain text.
_READ_DIFFERENTLY = re.compile(r"\[:\^?\w+:\]|(?<!\\)\{[\d<=+,]*[deis][\d<=+,deis]*\}")


class UncheckedError(Exception):
    """A pattern could not be tried. The message says why, to follow "a pattern"."""


def match_on_main_thread(source: str, text: str) -> list[tuple[int, int]]:
    """The standard library's `Matcher`."""
    if (pattern := compiled(source)) is None:
        raise UncheckedError("uses syntax that only the daemon reads")
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, MATCH_SECONDS)
        return [found.span() for found in pattern.finditer(text)]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@lru_cache(maxsize=1024)
def compiled(source: str) -> re.Pattern[str] | None:
    """Compile an expression for `re`, or return None if it needs the daemon's matcher."""
    source = re.sub(r"\[:(\w+):\]", lambda found: _POSIX_CLASSES.get(found[1], found[0]), source)
    if _READ_DIFFERENTLY.search(source):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(source)
    except (re.error, RecursionError, OverflowError):
        return None


def split_at_commas(entries: Iterable[str]) -> tuple[str, ...]:
    """Take `a/**, b/**` for the two globs that it means. A comma in braces stays."""
    parts = (part for entry in entries for part in _BETWEEN_COMMAS.findall(entry) or [entry])
    return tuple(dict.fromkeys(part.strip() for part in parts))


@lru_cache(maxsize=1024)
def glob_expression(glob: str, *, anchored: bool = False) -> str:
    """Translate a glob. It covers all that a folder holds and, unless anchored, any depth."""
    body = glob.strip().removeprefix("./").strip("/")
    end = "/?$" if re.search(r"\*\.[^/*]+$", body) else "/|$"
    return f"(?s){'^/?' if anchored else '(?:^|/)'}{_translate(body)}(?:{end})"


def _give_up(*_: object) -> NoReturn:
    raise UncheckedError("took too long")


def _translate(source: str) -> str:
    parts: list[str] = []
    open_braces = 0
    for token in re.findall(r"(?s)(?:\*\*/)+|\*+|\[[!^]?[^\]/]+\]|\\.|.", source):
        if token.endswith("**/"):
            parts.append("(?:.*/)?")
        elif token.startswith("*"):
            parts.append("[^/]*" if token == "*" else ".*")
        elif token == "?":
            parts.append("[^/]")
        elif token.startswith("[") and len(token) > 1:
            members = re.sub(r"^!", "^", re.sub(r"[\\\[]", r"\\\g<0>", token[1:-1]))
            # Web frameworks name folders `[id]`, so brackets also stand for themselves.
            parts.append(f"(?:{re.escape(token)}|[{members}])")
        elif token == "[":
            raise ValueError("a [ is never closed")
        elif token == "{":
            open_braces += 1
            parts.append("(?:")
        elif token == "," and open_braces:
            parts.append("|")
        elif token == "}" and open_braces:
            open_braces -= 1
            parts.append(")")
        else:
            parts.append(re.escape(token[-1]))
    if open_braces:
        raise ValueError("a { is never closed")
    return "".join(parts)
