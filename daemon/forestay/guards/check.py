"""Finds the constraints and rules that a tool call hits."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from forestay.base import roots
from forestay.base.platform import real_path
from forestay.guards import commands, paths
from forestay.guards.call import Call, Edit
from forestay.guards.code import count_term
from forestay.guards.model import SEVERITIES, Action, Boundary, Hit, Outcome, Trigger
from forestay.guards.packages import installed, is_package
from forestay.guards.patterns import Matcher, UncheckedError, match_on_main_thread
from forestay.guards.requirements import Step, standing
from forestay.guards.wrappers import maybe_wrapped
from forestay.shell.commands import Invocation, expand_home, operands
from forestay.shell.files import FileChange

CHECK_SECONDS = 0.4

_MAX_TARGET_LENGTH = 300
_MOST_TARGETS = 20
_Found = TypeVar("_Found")


class Rulebook(NamedTuple):
    """What holds in one checkout."""

    root: str
    boundaries: Sequence[Boundary]
    history: Callable[[], Iterable[Step]] | None = None
    """Lists the tool calls that have run there, newest first, if they are known."""


def check(
    action: Action, boundaries: Sequence[Boundary], matcher: Matcher = match_on_main_thread
) -> Outcome:
    """Check a call against one checkout's rules."""
    return check_everywhere(action, Rulebook(action.root, boundaries), lambda _: None, matcher)


def check_everywhere(
    action: Action,
    own: Rulebook,
    rulebook_of: Callable[[str], Rulebook | None],
    matcher: Matcher,
    seconds: float = CHECK_SECONDS,
) -> Outcome:
    """Check a call against its session's rules, and those of each checkout that it reaches into.

    What takes too long passes, and is named in the outcome.
    """
    call = Call(action, seconds)
    others = (rulebook_of(root) for root in call.checkouts if root != own.root)
    hits: dict[tuple[str, str], Hit] = {}
    books = [*filter(None, others), own]
    for book in books:
        for hit in _Check(call, book, matcher, books).hits():
            hits.setdefault((hit.boundary.id, hit.target.lower()), hit)
    ranked = sorted(hits.values(), key=lambda hit: -SEVERITIES.index(hit.severity))
    is_guarded = any(any(each.forbids) or each.requires for b in books for each in b.boundaries)
    return Outcome(ranked, sorted(call.unchecked) if is_guarded else [])


class _Check:
    """One call against one checkout's rules."""

    def __init__(self, call: Call, book: Rulebook, matcher: Matcher, books: list[Rulebook]) -> None:
        self._call, self._book, self._matcher, self._books = call, book, matcher, books
        self._is_own = book is books[-1]

    def hits(self) -> Iterator[Hit]:
        finders: dict[Trigger, Callable[[str, Boundary], Iterator[str]]] = {
            "commands": self._forbidden_commands,
            "paths": self._forbidden_paths,
            "packages": self._forbidden_packages,
            "terms": self._forbidden_terms,
        }
        for trigger, find in finders.items():
            for rule in self._book.boundaries:
                for pattern in getattr(rule.forbids, trigger):
                    targets = self._unless_unchecked(rule, find(pattern, rule))
                    yield from (
                        Hit(rule, trigger, pattern, target[:_MAX_TARGET_LENGTH], self._book.root)
                        for target in islice(targets, _MOST_TARGETS)
                    )
        for rule in self._book.boundaries:
            yield from self._unless_unchecked(rule, self._held_back(rule))

    def _forbidden_commands(self, source: str, rule: Boundary) -> Iterator[str]:
        for run, spellings in self._call.in_time(self._call.spellings):
            if self._matches(source, spellings) and self._covers_run(rule, run):
                yield spellings[0].text
        if "\\|" in source or "[|]" in source:
            runs = [run for run in self._call.runs if self._covers_run(rule, run)]
            yield from (p.text for p in commands.pipelines(runs) if self._matches(source, [p]))

    def _forbidden_paths(self, glob: str, rule: Boundary) -> Iterator[str]:
        if expand_home(glob).startswith(f"{self._book.root}/"):
            glob = expand_home(glob).removeprefix(self._book.root)
        for change, names in self._call.in_time(self._named_changes):
            # A constraint says what not to build, so deleting such a thing is no breach.
            if rule.kind == "rule" or not change.deleted:
                found = [n for n in names if paths.matches(glob, n, change.deleted, self._matcher)]
                if found and self._covers(rule, change.path):
                    yield found[0].rstrip("/")

    def _forbidden_packages(self, package: str, rule: Boundary) -> Iterator[str]:
        runs = (run for run in self._call.in_time(self._call.runs) if self._covers_run(rule, run))
        named = [(name, "") for run in runs for name in installed(run)]
        named += [(name, self._place(e)) for e in self._edits(rule) for name in e.new_packages]
        for name, place in self._call.in_time(named):
            if is_package(package, name):
                yield (name if "*" in package else package) + place

    def _forbidden_terms(self, term: str, rule: Boundary) -> Iterator[str]:
        yield from (term + self._place(edit) for edit in self._edits(rule) if edit.adds_term(term))
        for run in self._call.in_time(self._call.runs):
            if count_term(term, commands.active_text(run)) and self._covers_run(rule, run):
                yield term

    def _held_back(self, rule: Boundary) -> Iterator[Hit]:
        if rule.requires is None:
            return
        (before, passed), book = rule.requires, self._book
        for at, (run, spellings) in enumerate(self._call.in_time(self._call.spellings)):
            if self._matches(before, spellings) and self._decides_on(run):
                found = standing(
                    self._call.runs[:at],
                    run,
                    book.history and book.history(),
                    lambda each: self._is_run_of(passed, each) and not self._is_elsewhere(each),
                    lambda path: self._is_work(path) and self._covers(rule, path),
                    "passed" if rule.within else "owed",
                )
                if found != "passed":
                    target = spellings[0].text[:_MAX_TARGET_LENGTH]
                    yield Hit(rule, "requires", passed, target, book.root, found == "unknown")

    def _is_run_of(self, source: str, run: Invocation) -> bool:
        runs = (run, *maybe_wrapped(run))
        return any(self._matches(source, commands.spellings(each)) for each in runs)

    def _matches(self, source: str, spellings: Sequence[commands.Spelling]) -> bool:
        return any(commands.matches(source, each, self._matcher) for each in spellings)

    def _edits(self, rule: Boundary) -> Iterator[Edit]:
        for edit in self._call.in_time(self._call.edits):
            path = os.path.join(self._call.cwd, edit.path)
            if (self._is_own or self._lies_here(path)) and self._covers(rule, path):
                yield edit

    def _covers(self, rule: Boundary, path: str) -> bool:
        """Tell whether a path is `within` the rule's reach."""
        names = paths.names_of(path, self._book.root) if rule.within else []
        found = (
            paths.matches(g, name, False, self._matcher) for g in rule.within for name in names
        )
        return not rule.within or any(found)

    def _covers_run(self, rule: Boundary, run: Invocation) -> bool:
        """Tell whether a command runs in the rule's reach, or names a file there."""
        if not (self._is_own or self._lies_here(f"{run.folder}/any")):
            return False
        named = (os.path.join(run.cwd, each) for each in operands(run.arguments)[:_MOST_TARGETS])
        places = chain([f"{run.folder}/"], filter(os.path.lexists, named))
        return any(self._covers(rule, place) for place in places)

    def _decides_on(self, run: Invocation) -> bool:
        """Tell whether a command works in this checkout. One outside any is its session's."""
        root = roots.repository_of(real_path(run.folder))
        is_claimed = any(book.root == root for book in self._books)
        return root == self._book.root if is_claimed else self._is_own

    def _is_elsewhere(self, run: Invocation) -> bool:
        return roots.repository_of(real_path(run.folder)) not in (None, self._book.root)

    def _is_work(self, path: str) -> bool:
        return self._lies_here(path) and "/.git/" not in path

    def _lies_here(self, path: str) -> bool:
        return not all(map(os.path.isabs, paths.names_of(path, self._book.root)))

    @cached_property
    def _named_changes(self) -> list[tuple[FileChange, list[str]]]:
        root, call = self._book.root, self._call
        named = [(each, paths.names_of(each.path, root)) for each in call.in_time(call.changes)]
        inside = call.changes_inside(root)
        return named + [(each, [each.path.removeprefix(f"{root}/")]) for each in inside]

    def _place(self, edit: Edit) -> str:
        """Name the file, since the same mistake in another one earns its own warning."""
        return " in " + os.path.normpath(edit.path).removeprefix(self._book.root + "/")

    def _unless_unchecked(self, rule: Boundary, found: Iterator[_Found]) -> Iterator[_Found]:
        try:
            yield from found
        except UncheckedError as error:
            self._call.unchecked.add(f"a pattern of {rule.kind} {rule.id} {error}")
