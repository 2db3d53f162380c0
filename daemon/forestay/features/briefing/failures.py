"""Which commands failed and, as far as the session shows, have not worked since."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from forestay.base.text import shorten
from forestay.features.context.model import Message
from forestay.shell.commands import stored_invocations

# A failure that nothing came back to for this long has been left behind. A failed check stays
# true until it is run again, while other things get done in another way.
_COMMANDS_AGO, _CHECKS_AGO, _PROMPTS_AGO = 3, 20, 3
_CHECK = re.compile(r"test|spec|check|lint|build|make|tsc|mypy|ruff|clippy|vet|compile|mvn|gradle")
_SILENT_CHARS = 20
_OUTPUT_LINES, _LINE_CHARS = 4, 160
# These fail as a way of saying "no", or only prepare and filter another command.
_INCIDENTAL = re.compile(
    r"(?:cd|ls|cat|head|tail|e?grep|rg|find|which|type|test|\[|diff|echo|printf|sed|awk|nl|wc|sort"
    r"|tee|export|source|\.|true|sleep|pwd|stat|rm|mkdir|chmod|p?kill|pgrep|ps|lsof|env|command)"
)
_REFUSED = re.compile(
    r"(?i)doesn't want to|permission request|(?:rejected|interrupted|denied|cancelled|blocked) by"
    r"|^PreToolUse:|execution blocked|Forestay denied"
)
_CAUSE = re.compile(
    r"^(?:E  |!|FAIL)|undefined reference|"
    r"(?:Error|Exception): \S|\b(?:error|fatal)\b[^:]{0,9}: |FAILED"
)
_TROUBLE = re.compile(
    r"(?i)error|fail|exception|panic|fatal|cannot|not found|undefined|denied|timed out|killed"
)
_INTERPRETERS = ("python", "node", "ruby", "perl", "bash", "sh", "zsh", "eval")
_NOT_A_SUBJECT = re.compile(r"-|\w+=|\d+s?$|\$\(\)$")

Step = tuple[str, ...]


class Failure(NamedTuple):
    command: str
    output: str
    """The lines that say what went wrong."""
    edited_since: bool
    message_id: str


def open_failures(messages: Sequence[Message]) -> list[Failure]:
    """Both newest first. Only the last run of a command counts."""
    failures = []
    later: list[Step] = []
    commands, prompts, edited = 0, 0, False
    for result in messages:
        prompts += result.kind == "prompt"
        if commands >= _CHECKS_AGO or prompts > _PROMPTS_AGO:
            break
        if result.kind != "result":
            continue
        edited |= result.action in ("edit", "write") and not result.failed
        steps = _steps(result.command)
        if not steps:
            continue
        matters = commands < _COMMANDS_AGO or _CHECK.search(" ".join(steps[-1]))
        if matters and has_failed(result) and not result.fixed:
            retried = any(_covers(run, steps[-1]) for run in later)
            if not retried and result.status != "dead":
                output = _gist(result.content)
                failures.append(Failure(result.command, output, edited, result.public_id))
        if result.failed is not None:
            later += steps
        commands += 1
    return _failed_edit(messages) + failures


def _failed_edit(messages: Sequence[Message]) -> list[Failure]:
    """Report an edit that has just failed, since the agent would take it for done."""
    last = next((m for m in messages if m.kind in ("result", "prompt")), None)
    if last is None or last.action not in ("edit", "write") or not has_failed(last):
        return []
    # The cause comes first, and then the text that was to be replaced.
    cause = shorten(last.content.strip().partition("\n")[0], 2 * _LINE_CHARS)
    return [Failure(f"{last.tool} {last.subject}", cause, False, last.public_id)]


def has_failed(result: Message) -> bool:
    """A call that the user stopped says nothing about the code, nor does a search with no hit."""
    if not result.failed or was_refused(result):
        return False
    ends_in_search = any(
        run.program in ("grep", "rg") for run in stored_invocations(result.command)[-1:]
    )
    return not (ends_in_search and len(result.content) < _SILENT_CHARS)


def was_refused(result: Message) -> bool:
    """Tell whether the user or a guard stopped a call."""
    return bool(result.failed and _REFUSED.search(result.content, 0, 300))


def _steps(command: str) -> list[Step]:
    """The programs that a shell line runs, without wrappers, options and quoted text."""
    steps = []
    for run in stored_invocations(command):
        words = (word.text for word in run.layers[-1] if not word.quoted)
        step = tuple(word for word in words if not _NOT_A_SUBJECT.match(word))
        if step and not _is_incidental(run.program, step):
            steps.append(step)
    return steps


def _is_incidental(program: str, step: Step) -> bool:
    is_inline_script = len(step) == 1 and program in _INTERPRETERS
    looks_at_git = program == "git" and step[1:2] in (("status",), ("log",), ("diff",), ("show",))
    return is_inline_script or looks_at_git or _INCIDENTAL.fullmatch(program) is not None


def _covers(later: Step, failed: Step) -> bool:
    """The same run or a wider one: `pytest` covers `pytest a.py`, but `make` not `make test`."""
    # By file name, since the two may have been run from different folders.
    wide, narrow = ({PurePosixPath(word).name: word for word in run} for run in (later, failed))
    extra = [word for name, word in narrow.items() if name not in wide]
    return wide.keys() <= narrow.keys() and not any(map(str.isalpha, extra))


def _gist(output: str) -> str:
    lines = [line.rstrip() for line in output.split("\n") if line.strip()]
    if len(lines) > _OUTPUT_LINES:
        telling = [line for line in lines if _CAUSE.search(line, 0, _LINE_CHARS)]
        telling = telling or [line for line in lines if _TROUBLE.search(line, 0, _LINE_CHARS)]
        telling = list(dict.fromkeys(telling))
        # The first error is often the cause of the others, and the last line counts them.
        lines = telling[: _OUTPUT_LINES - 1] + telling[_OUTPUT_LINES - 1 :][-1:] or lines
    return "\n".join(shorten(line, _LINE_CHARS) for line in lines[-_OUTPUT_LINES:])
