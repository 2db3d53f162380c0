"""Finds the constraints and rules that a tool call hits."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from forestay.base.files import decode
from forestay.guards import commands, paths
from forestay.guards.code import code_in, count_term
from forestay.guards.dependencies import named_in
from forestay.guards.model import Action, Boundary, Hit, Outcome, Trigger
from forestay.guards.packages import installed, is_package
from forestay.guards.patterns import Matcher, UncheckedError, match_on_main_thread
from forestay.shell import files
from forestay.shell.commands import expand_home, invocations
from forestay.shell.files import FileChange

CHECK_SECONDS = 0.4
MAX_TEXT_LENGTH = 256 * 1024
_MAX_TARGET_LENGTH = 300

_Item = TypeVar("_Item")


def check(
    action: Action, boundaries: Sequence[Boundary], matcher: Matcher = match_on_main_thread
) -> Outcome:
    """Find what a call hits. What takes too long passes, and is named in the outcome."""
    guarded = [boundary for boundary in boundaries if any(boundary.forbids)]
    if not guarded:
        return Outcome([], [])
    call = _Call(action, matcher)
    finders: dict[Trigger, Callable[[str, Boundary], Iterator[str]]] = {
        "commands": call.forbidden_commands,
        "paths": call.forbidden_paths,
        "packages": call.forbidden_packages,
        "terms": call.forbidden_terms,
    }
    hits: dict[tuple[str, str], Hit] = {}
    for trigger, find in finders.items():
        for boundary in guarded:
            for pattern in getattr(boundary.forbids, trigger):
                try:
                    for target in find(pattern, boundary):
                        hit = Hit(boundary, trigger, pattern, target[:_MAX_TARGET_LENGTH])
                        hits.setdefault((boundary.id, hit.target.lower()), hit)
                except UncheckedError as error:
                    call.unchecked.add(f"a pattern of {boundary.kind} {boundary.id} {error}")
    return Outcome(sorted(hits.values(), key=lambda hit: not hit.denies), sorted(call.unchecked))


class _Edit:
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


class _Call:
    """A tool call, taken apart only as far as some `forbids` needs."""

    def __init__(self, action: Action, matcher: Matcher) -> None:
        self.deadline = time.thread_time() + CHECK_SECONDS
        self.unchecked: set[str] = set()
        self.action, self.matcher = action, matcher
        self.cwd = os.path.join(action.root, action.cwd)
        self.runs = list(self._in_time(invocations(action.shell[:MAX_TEXT_LENGTH], self.cwd)))

    def forbidden_commands(self, source: str, _: Boundary) -> Iterator[str]:
        candidates = self.spellings
        if "\\|" in source or "[|]" in source:
            candidates = [*candidates, *([each] for each in commands.pipelines(self.runs))]
        for spellings in self._in_time(candidates):
            if any(commands.matches(source, spelling, self.matcher) for spelling in spellings):
                yield spellings[0].text

    def forbidden_paths(self, glob: str, boundary: Boundary) -> Iterator[str]:
        for change, names in self._in_time(self.named_changes):
            # A constraint says what not to build, so deleting such a thing is no breach.
            if boundary.kind == "rule" or not change.deleted:
                matching = [
                    n for n in names if paths.matches(glob, n, change.deleted, self.matcher)
                ]
                yield from (name.rstrip("/") for name in matching[:1])

    def forbidden_packages(self, package: str, _: Boundary) -> Iterator[str]:
        for name, place in self._in_time(self.packages):
            if is_package(package, name):
                yield (name if "*" in package else package) + place

    def forbidden_terms(self, term: str, _: Boundary) -> Iterator[str]:
        for edit in self._in_time(self.edits):
            if edit.adds_term(term):
                yield term + self._place(edit)
        if any(count_term(term, text) for text in self._in_time(self.active_texts)):
            yield term

    @cached_property
    def spellings(self) -> list[list[commands.Spelling]]:
        return [commands.spellings(run) for run in self._in_time(self.runs)]

    @cached_property
    def changes(self) -> list[FileChange]:
        direct = [
            replace(change, path=os.path.join(self.cwd, expand_home(change.path)))
            for change in self.action.changes
        ]
        by_shell = (change for run in self.runs for change in paths.changed_by(run))
        return [*direct, *self._in_time(by_shell)]

    @cached_property
    def named_changes(self) -> list[tuple[FileChange, list[str]]]:
        root = self.action.root
        return [(each, paths.names_of(each.path, root)) for each in self._in_time(self.changes)]

    @cached_property
    def edits(self) -> list[_Edit]:
        inline = filter(None, map(files.inline_code, self.runs))
        return [_Edit(each) for each in self._in_time([*self.changes, *inline]) if each.added]

    @cached_property
    def packages(self) -> list[tuple[str, str]]:
        found = [(name, "") for run in self._in_time(self.runs) for name in installed(run)]
        for edit in self._in_time(self.edits):
            found += [(name, self._place(edit)) for name in edit.new_packages]
        return list(dict.fromkeys(found))

    @cached_property
    def active_texts(self) -> list[str]:
        return [commands.active_text(run) for run in self._in_time(self.runs)]

    def _place(self, edit: _Edit) -> str:
        """The same mistake in another file is another target, and earns its own warning."""
        return " in " + os.path.normpath(edit.path).removeprefix(self.action.root + "/")

    def _in_time(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            if time.thread_time() > self.deadline:
                self.unchecked.add("the check ran out of time")
                return
            yield item
