"""The settings with which an editor turns off Forestay's hooks or its server."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from forestay.install.files.edits import read_setting

SERVER = "forestay"
HOOKS_OFF = "runs without capture, guards and briefs"
TOOLS_OFF = "runs without Forestay's tools"


class Switch(NamedTuple):
    path: Path
    keys: tuple[str, ...]
    turns_off: Callable[[Any], bool]
    effect: str

    @property
    def is_thrown(self) -> bool:
        with suppress(OSError, ValueError):  # A file that cannot be read switches nothing off.
            return self.turns_off(read_setting(self.path, *self.keys))
        return False


def is_true(value: Any) -> bool:
    return value is True


def is_false(value: Any) -> bool:
    return value is False


def lists(*names: str) -> Callable[[Any], bool]:
    """Make a test of whether a list holds one of these names, or a pattern that matches one."""
    return lambda value: (
        isinstance(value, list)
        and any(fnmatchcase(name, str(pattern)) for pattern in value for name in names)
    )


def server_lists(settings: Path) -> Iterator[Switch]:
    """Yield the lists of allowed and excluded servers that Gemini CLI and Qwen Code have."""
    names_us = lists(SERVER)
    yield Switch(settings, ("mcp", "excluded"), names_us, TOOLS_OFF)
    yield Switch(settings, ("mcp", "allowed"), lambda v: bool(v) and not names_us(v), TOOLS_OFF)
