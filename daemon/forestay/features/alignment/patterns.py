"""The daemon's matcher for users' patterns, and the trial that a new pattern has to pass."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from forestay.guards.patterns import MATCH_SECONDS, UncheckedError, glob_expression

if TYPE_CHECKING:
    from regex import Pattern

_VETTING_SECONDS = 1.0
_MAX_REPEAT = 10_000
_PROBE_LENGTH = 200


def match_on_any_thread(source: str, text: str) -> list[tuple[int, int]]:
    """The daemon's `Matcher`. It keeps Python's lock, or other threads would use up its time."""
    matches = _expression(source).finditer(text, concurrent=False, timeout=MATCH_SECONDS)
    try:
        return [found.span() for found in matches]
    except TimeoutError:
        raise UncheckedError("took too long") from None


@lru_cache(maxsize=1024)
def _expression(source: str) -> "Pattern[str]":
    import regex

    return regex.compile(source)


def vet_globs(globs: Sequence[str]) -> None:
    """Raise ValueError for the first glob that is malformed or slow."""
    import regex

    deadline = time.thread_time() + _VETTING_SECONDS
    for source in globs:
        if source.startswith("!"):
            raise ValueError(f"{source!r} is negated; list the paths that are forbidden instead")
        if not source.strip("./ "):
            raise ValueError(f"{source!r} names no file; use ** to forbid every path")
        try:
            compiled = _expression(glob_expression(source))
        except (ValueError, regex.error, RecursionError) as error:
            raise ValueError(f"{source!r} is not a glob ({error}); write it like web/**") from None
        _vet_speed(source, compiled, deadline)


def vet_expressions(expressions: Sequence[str]) -> None:
    """Raise ValueError for the first expression that is malformed, slow or matches anything."""
    import regex

    deadline = time.thread_time() + _VETTING_SECONDS
    for source in expressions:
        _vet_repeats(source)
        try:
            compiled = _expression(source)
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            raise ValueError(
                f"{source!r} is not a regular expression ({error}); "
                "put a backslash before characters that stand for themselves"
            ) from None
        _vet_speed(source, compiled, deadline)
        if compiled.search("") and compiled.search("true"):
            raise ValueError(f"{source!r} matches every command; name the one that is forbidden")


def _vet_repeats(source: str) -> None:
    """Compiling unrolls counted repeats, and has no time limit of its own."""
    unrolled = 1
    for count in re.findall(r"\{\s*(\d+)", source):
        unrolled *= max(int(count), 1)
    if unrolled > _MAX_REPEAT:
        raise ValueError(f"{source!r} repeats too much; use + or * instead of large counts")
    if re.search(r"\(\?(?:R|[+-]?\d|&|P>)", source):
        raise ValueError(f"{source!r} is recursive; write it without recursion")


def _vet_speed(source: str, compiled: "Pattern[str]", deadline: float) -> None:
    too_slow = f"{source!r} is too slow to check on every call; "
    if compiled.pattern == source and _nests_repeats(source):
        raise ValueError(too_slow + "remove the repeat inside a repeat, as in (a+)+")
    for probe in _probes(source):
        # The limit counts the whole process's time, so one overrun may be another thread's doing.
        if all(_overruns(compiled, probe) for _ in range(2)):
            raise ValueError(too_slow + "remove repeats that overlap, as in (a|aa)+")
    if time.thread_time() > deadline:
        raise ValueError("these patterns are too slow together; use fewer or simpler ones")


def _nests_repeats(source: str) -> bool:
    """Whether a repeated group holds nothing but one repeated item, as `(a+)+` does."""
    item = r"(?:\\.|\[[^\]]*\]|[^\\()\[\]|])"
    return bool(re.search(rf"(?<!\\)\((?:\?:)?{item}[+*](?:{item}[?*])*\)[+*](?!\+)", source))


def _overruns(compiled: "Pattern[str]", probe: str) -> bool:
    try:
        compiled.search(probe, timeout=MATCH_SECONDS)
    except TimeoutError:
        return True
    return False


def _probes(source: str) -> Iterator[str]:
    """Near misses: the pattern's own opening words, a long run of one thing, then a mismatch."""
    literals = re.findall(r"[\w-]+", re.sub(r"\\.", " ", source))
    letters = dict.fromkeys("".join(literals) + "a1 /")
    openings = dict.fromkeys(" ".join([*literals[:count], ""]) for count in range(4))
    for opening in openings:
        for unit in [*list(letters)[-16:], *literals[:8], "a ", "a/"]:
            yield opening + unit * (_PROBE_LENGTH // len(unit)) + "\0\n!"
