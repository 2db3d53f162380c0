"""Takes a tool call apart, only as far as some rule needs, and within a time limit."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TypeVar

from forestay.base import roots
from forestay.base.files import decode
from forestay.base.platform import real_path
from forestay.guards import commands, paths
from forestay.guards.code import code_in, count_term
from forestay.guards.dependencies import named_in
from forestay.guards.model import Action
from forestay.guards.wrappers import wrapped
from forestay.shell import files
from forestay.shell.commands import Invocation, expand_home, invocations
from forestay.shell.files import FileChange
from forestay.shell.syntax import UNREAD

MAX_TEXT_LENGTH = 256 * 1024
# What these run works on another machine's or a container's files.
_ELSEWHERE = ("ssh", "docker", "podman", "kubectl")
_MOST_CHECKOUTS = 8
_LONGEST_PATH = 4096

_Item = TypeVar("_Item")


class Edit:
    """The code that a change puts into a file, and the code that it replaces."""

    def __init__(self, change: FileChange) -> None:
        self.path = change.path
        self.added = code_in(change.path, change.added[:MAX_TEXT_LENGTH])
        self.removed = code_in(change.path, change.removed[:MAX_TEXT_LENGTH])
        if self.added and not change.removed:
            # Writing a file out again does not add the lines that it already has.
            known = {line.strip(" \t,") for line in self._on_disk().splitlines()}
            lines = self.added.splitlines()
            self.removed = "\n".join(line for line in lines if line.strip(" \t,") in known)

    @cached_property
    def new_packages(self) -> list[str]:
        known = set(named_in(self.path, self.removed))
        return [name for name in named_in(self.path, self.added) if name not in known]

    def adds_term(self, term: str) -> bool:
        return count_term(term, self.added) > count_term(term, self.removed)

    def _on_disk(self) -> str:
        if not (os.path.isabs(self.path) and os.path.isfile(self.path)):
            return ""
        try:
            with open(self.path, "rb") as file:
                data = file.read(MAX_TEXT_LENGTH)
        except OSError:
            return ""
        return code_in(self.path, decode(data))


class Call:
    def __init__(self, action: Action, seconds: float) -> None:
        self.unchecked: set[str] = set()
        self.action, self.cwd = action, os.path.join(action.root, action.cwd)
        # Reading gets half of the time, so that what was read is always checked.
        self._deadline = time.thread_time() + seconds / 2
        self._local: list[Invocation] = []
        self.runs: list[Invocation] = []
        for run in self.in_time(invocations(action.shell, self.cwd)):
            if run.program == UNREAD:
                self.unchecked.add("the command was too long to read to its end")
            inner = list(wrapped(run))
            if self.runs:
                self._local += paths.fed_to_xargs(self.runs[-1], run)
            self.runs += [run, *inner]
            self._local += [run] if run.program in _ELSEWHERE else [run, *inner]
        self._deadline = max(self._deadline, time.thread_time()) + seconds / 2

    def in_time(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            if time.thread_time() > self._deadline:
                self.unchecked.add("the check ran out of time")
                return
            yield item

    @cached_property
    def checkouts(self) -> list[str]:
        """The working copies in which the call runs a command or changes a file."""
        places = [run.folder for run in self.runs] + [change.path for change in self.changes]
        found: dict[str | None, None] = {}
        for place in self.in_time(dict.fromkeys(places)):
            with suppress(OSError, ValueError):
                resolved = real_path(place[:_LONGEST_PATH])
                # Removing a worktree takes nothing out of its repository.
                if roots.main_root(resolved) != resolved and place.endswith("/"):
                    resolved = os.path.dirname(resolved)
                found[roots.repository_of(resolved)] = None
        return list(islice(filter(None, found), _MOST_CHECKOUTS))

    @cached_property
    def spellings(self) -> list[tuple[Invocation, list[commands.Spelling]]]:
        return [(run, commands.spellings(run)) for run in self.in_time(self.runs)]

    @cached_property
    def changes(self) -> list[FileChange]:
        direct = [
            replace(change, path=os.path.join(self.cwd, expand_home(change.path)))
            for change in self.action.changes
        ]
        by_shell = (change for run in self._local for change in paths.changed_by(run))
        return [*direct, *self.in_time(by_shell)]

    def changes_inside(self, root: str) -> list[FileChange]:
        """List the files in the folders that the call removes or rewrites, up to a limit."""
        inside = (
            each
            for run in self._local
            for change in (files.writes(run) if run.program == "find" else paths.changed_by(run))
            for each in paths.changed_inside(run, change, root)
        )
        found = list(islice(self.in_time(inside), paths.MOST_LISTED))
        if len(found) == paths.MOST_LISTED:
            self.unchecked.add("a folder held too many files to look at them all")
        return found

    @cached_property
    def edits(self) -> list[Edit]:
        inline = filter(None, map(files.inline_code, self.runs))
        return [Edit(each) for each in self.in_time([*self.changes, *inline]) if each.added]
