"""Tells whether the command that a rule requires has passed since the last edit."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from forestay.shell.commands import Invocation, stored_invocations
from forestay.shell.files import changed_files

Standing = Literal["passed", "owed", "unknown"]


class Step(NamedTuple):
    """A tool call that has run. Its paths are absolute."""

    folder: str
    command: str
    edited: Sequence[str]
    failed: bool | None


def standing(
    before: Sequence[Invocation],
    held: Invocation,
    history: Iterable[Step] | None,
    is_required: Callable[[Invocation], bool],
    counts: Callable[[str], bool],
    otherwise: Standing,
) -> Standing:
    """Look back from a command, through its own line and then the `history`, newest first.

    `counts` tells whether an edit of a path matters. Without a history, nothing is known.
    """
    following = [held]
    for run in reversed(before):
        if is_required(run):
            if _decides(following):
                return "passed"
            if following[0].piped:
                return "unknown"
        if any(map(counts, changed_files(run))):
            return "owed"
        following.insert(0, run)
    if history is None:
        return "unknown"
    for step in history:
        if found := _standing_after(step, is_required, counts):
            return found
    return otherwise


def _standing_after(
    step: Step, is_required: Callable[[Invocation], bool], counts: Callable[[str], bool]
) -> Standing | None:
    if any(map(counts, step.edited)):
        return "owed"
    runs = stored_invocations(step.command, step.folder)
    for at, run in reversed(list(enumerate(runs))):
        if is_required(run):
            following = runs[at + 1 :]
            if step.failed is None or not _decides(following) or (step.failed and following):
                return "unknown"
            return "owed" if step.failed else "passed"
        if any(map(counts, changed_files(run))):
            return "owed"
    return None


def _decides(following: Sequence[Invocation]) -> bool:
    """Tell whether these run, and their line succeeds, only if the command before them passed."""
    joints = [run.joined_by for run in following]
    return joints[:1] in ([], ["&&"]) and set(joints) <= {"&&", "|"}
