"""Recognise tool calls that would carry the contents of a .env file."""

import re

from forestay.base.redaction import REDACTED
from forestay.shell.commands import Invocation, invocations, with_tails
from forestay.shell.files import reads, writes

_TEMPLATES = (".example", ".sample", ".template", ".dist", ".defaults")
_SOURCE_CODE = (".js", ".mjs", ".ts", ".py", ".md")
_MOVES_WHOLE_FILES = ("cp", "mv", "ln", "rm", "touch")
_WORD = re.compile(r"""[^\s'"`<>()=:;|&]+""")
_SEARCH_HIT = re.compile(r"^([^\s:]{1,500}+):(?:\d+:)? ?(?:export )?\w+=.*", re.MULTILINE)
# How a diff, and a tool that prints several files, introduce each one.
_HEADING = re.compile(r"^(?:---|\+\+\+|==>) (\S{1,500}+)", re.MULTILINE)
_VARIABLE = re.compile(r"^((?:\d+[:-]|[+ -])?(?:export )?[A-Z_][A-Z0-9_]*+=).+", re.MULTILINE)
_VALUE = re.compile(r"""(?<=\w=)(?:"[^"\n]*"|'[^'\n]*'|(?:(?! \| )[^\n"'>])+)""")


def is_env_file(path: str) -> bool:
    """`.env`, `.env.local` and `prod.env` are; `.env.example` and `process.env` are not."""
    name = path.replace("\\", "/").rpartition("/")[2].rstrip("*")
    if name.endswith(_TEMPLATES + _SOURCE_CODE) or name in ("process.env", "import.meta.env"):
        return False
    return name.endswith(".env") or name.startswith(".env.") or name == ".envrc"


def printed_by(command: str) -> bool:
    """Whether a shell line prints a .env file, or names one and prints files that it looks up."""
    paths = [path for run in _runs(command) for path in reads(run)]
    if any("$" in path or "{}" in path for path in paths):
        paths += _WORD.findall(command)
    return any(map(is_env_file, paths))


def written_by(command: str) -> bool:
    """Whether a shell line may hold values that it writes to a .env file."""
    runs = (run for run in _runs(command) if run.program not in _MOVES_WHOLE_FILES)
    return any(is_env_file(change.path) for run in runs for change in writes(run))


def without_lines(output: str, arguments: str) -> str:
    """Searches, diffs and scripts print lines of .env files among other things."""
    if ".env" not in output and ".env" not in arguments:
        return output
    if any(map(is_env_file, [*_WORD.findall(arguments), *_HEADING.findall(output)])):
        output = _VARIABLE.sub(rf"\1{REDACTED}", output)
    return _SEARCH_HIT.sub(
        lambda hit: without_values(hit[0]) if is_env_file(hit[1]) else hit[0], output
    )


def without_values(command: str) -> str:
    return _VALUE.sub(REDACTED, command)


def _runs(command: str) -> list[Invocation]:
    """Guesses count too, since a value that is stored costs more than output that is not."""
    runs = invocations(command) if ".env" in command else ()
    return [each for run in runs for each in with_tails(run)]
