"""What a stretch of a session comes to. Pure: messages go in, newest first."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from forestay.features.briefing.failures import Failure, open_failures, was_refused
from forestay.features.context.model import Message
from forestay.shell.commands import stored_invocations
from forestay.shell.files import changed_files, is_literal

_STATES = ("in_progress", "pending", "blocked", "completed", "cancelled", "deleted")
_TODO_METADATA = re.compile(r"high|medium|low|[\w-]*\d[\w-]*|[a-z]+(?:[-_][a-z]+)+")
_TASK_CREATED = re.compile(r"Task #(\d+) created[^:\n]*: (.+)")
_KEYED_TASK = re.compile(r"(?m)^\[(.*?)\] (\w+): ?(.*)")
_WHOLE_LIST, _SOME_TASKS = "Tasks:", "Updated tasks:"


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
    # A shell line that failed may still have written something, unless it never ran.
    refused = {
        m.call_id
        for m in messages
        if m.call_id and m.failed and (m.action != "shell" or was_refused(m))
    }
    paths: list[str] = []
    for message in messages:
        if message.call_id in refused:
            continue
        if message.action in ("edit", "write", "shell"):
            paths += message.paths
        if message.action == "shell":
            runs = stored_invocations(message.command)
            paths += (path for run in runs for path in changed_files(run) if is_literal(path))
    return list(dict.fromkeys(paths))


def _todo(messages: Sequence[Message]) -> list[Task]:
    """Clients either send the whole list each time, or create and update tasks by number or id."""
    states: dict[str, str] = {}
    numbered: list[tuple[str, str]] = []
    about_tasks = [m for m in messages if m.action == "todo"]
    if keyed := _keyed([m.content for m in about_tasks if m.kind == "call"]):
        return _tasks(keyed)
    for message in about_tasks:
        lines = [line.strip() for line in message.content.split("\n")]
        if message.kind == "result":
            if created := _TASK_CREATED.match(message.content):
                numbered.insert(0, (states.get(created[1], "pending"), created[2]))
        elif not message.tool.lower().startswith("task"):
            return _tasks(numbered or list(_listed(lines)))
        elif state := next((line for line in lines if line in _STATES), None):
            states.setdefault(next(filter(str.isdigit, lines), ""), state)
    return _tasks(numbered)


def _keyed(calls: list[str]) -> list[tuple[str, str]]:
    """Apply the updates that came after the last whole list, where tasks have ids."""
    latest = list(takewhile(lambda call: call.startswith(_SOME_TASKS), calls))
    latest += [call for call in calls[len(latest) :][:1] if call.startswith(_WHOLE_LIST)]
    tasks: dict[str, tuple[str, str]] = {}
    for key, state, text in _KEYED_TASK.findall("\n".join(reversed(latest))):
        tasks[key] = state, text or tasks.get(key, (state, key))[1]
    return list(tasks.values())


def _listed(lines: list[str]) -> Iterator[tuple[str, str]]:
    """A call is stored as its values, one to a line, so each state lies beside its task."""
    states = [at for at, line in enumerate(lines) if line in _STATES]
    gaps = [lines[start + 1 : end] for start, end in pairwise([-1, *states, len(lines)])]
    # Ids and priorities are passed over, unless the task itself looks like one.
    telling = [[line for line in gap if not _TODO_METADATA.fullmatch(line)] for gap in gaps]
    state_leads = not gaps[0] or (not telling[0] and bool(telling[-1]))
    for number, at in enumerate(states):
        beside = telling[number + state_leads] or gaps[number + state_leads]
        if beside:
            yield lines[at], beside[0 if state_leads else -1]


def _tasks(listed: list[tuple[str, str]]) -> list[Task]:
    return [Task(state, text) for state, text in listed if state not in ("cancelled", "deleted")]
