"""What a stretch of a session comes to. Pure: messages go in, newest first."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forestay.features.briefing.failures import Failure, open_failures
from forestay.features.context.model import Message
from forestay.shell.commands import stored_invocations
from forestay.shell.files import changed_files, is_literal

_STATES = ("in_progress", "pending", "blocked", "completed", "cancelled", "deleted")
_TODO_METADATA = re.compile(r"high|medium|low|[\w-]*\d[\w-]*|[a-z]+(?:[-_][a-z]+)+")
_TASK_CREATED = re.compile(r"Task #(\d+) created[^:\n]*: (.+)")


class Task(NamedTuple):
    state: str
    text: str

    @property
    def done(self) -> bool:
        return self.state == "completed"


class Digest(NamedTuple):
    files_changed: list[str]
    """Most recently changed first, as the agent named them."""
    failing: list[Failure]
    todo: list[Task]
    """The agent's own list, as it last stood."""


def digest(messages: Sequence[Message]) -> Digest:
    return Digest(_files_changed(messages), open_failures(messages), _todo(messages))


def _files_changed(messages: Sequence[Message]) -> list[str]:
    refused = {m.call_id for m in messages if m.failed and m.call_id}
    paths: list[str] = []
    for message in messages:
        if message.call_id in refused and message.action != "shell":
            continue
        if message.action in ("edit", "write", "shell"):
            paths += message.paths
        if message.action == "shell":
            runs = stored_invocations(message.command)
            paths += (path for run in runs for path in changed_files(run) if is_literal(path))
    return list(dict.fromkeys(paths))


def _todo(messages: Sequence[Message]) -> list[Task]:
    """Clients either send the whole list each time, or create and update tasks by number."""
    states: dict[str, str] = {}
    numbered: list[tuple[str, str]] = []
    for message in (m for m in messages if m.action == "todo"):
        lines = [line.strip() for line in message.content.split("\n")]
        if message.kind == "result":
            if created := _TASK_CREATED.match(message.content):
                numbered.insert(0, (states.get(created[1], "pending"), created[2]))
        elif not message.tool.lower().startswith("task"):
            return _tasks(numbered or list(_listed(lines)))
        elif state := next((line for line in lines if line in _STATES), None):
            states.setdefault(next(filter(str.isdigit, lines), ""), state)
    return _tasks(numbered)


def _listed(lines: list[str]) -> Iterator[tuple[str, str]]:
    """A call is stored as its values, one to a line, so each state lies beside its task."""
    telling = [line for line in lines if line in _STATES or not _TODO_METADATA.fullmatch(line)]
    side = 1 if telling and telling[0] in _STATES else -1
    for at, line in enumerate(telling):
        if line in _STATES and at + side < len(telling):
            yield line, telling[at + side]


def _tasks(listed: list[tuple[str, str]]) -> list[Task]:
    return [Task(state, text) for state, text in listed if state not in ("cancelled", "deleted")]
