"""Connects or disconnects an editor, and reports what that did to each file.

A file that cannot be edited is left alone, and the others are edited all the same.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from forestay.base.errors import ForestayError
from forestay.install.editors.setup import Daemon, EditorSetup
from forestay.install.files.edits import (
    Entry,
    Outcome,
    Refusal,
    Target,
    assume_made,
    diff,
    plan_edit,
)
from forestay.install.files.text import TextFile
from forestay.install.receipt import Receipt, Record

# In every command that `setup` writes, and in none that the docs tell a user to write.
OUR_MODULES = "forestay.edge."


class Report:
    """Tells the user what `setup`, `uninstall` or `init --link` did to files, or would do."""

    def __init__(self, say: Callable[[str], None], dry_run: bool = False) -> None:
        self.say = say
        self.dry_run = dry_run
        self.steps: list[str] = []
        self.failures: list[str] = []

    def section(self, title: str, outcomes: list[tuple[Outcome, str]]) -> bool:
        """Show each file with its purpose. Return whether any of them changes."""
        shown = [(o, purpose) for o, purpose in outcomes if isinstance(o, Refusal) or o.changes]
        self.say(f"{title}:" if shown else f"{title}: nothing to change")
        for outcome, purpose in shown:
            if isinstance(outcome, Refusal):
                problem = f"{outcome.path}: {outcome.reason}"
                self.say(f"  left alone  {problem}")
                self.failures.append(f"Could not edit {problem}. Mend it and try again.")
                continue
            verb = f"would {outcome.verb}" if self.dry_run else f"{outcome.verb}d"
            self.say(f"  {verb}  {outcome.file.path}" + (f"  ({purpose})" if purpose else ""))
            if self.dry_run:
                self.say(diff(outcome.file.path, outcome.file.text, outcome.text))
        return any(not isinstance(outcome, Refusal) for outcome, _ in shown)

    def finish(self) -> None:
        """List the steps left to the user, and fail if anything could not be done."""
        if self.steps:
            self.say("\nLeft for you:\n" + "\n".join(f"  - {step}" for step in self.steps))
        if self.dry_run:
            self.say("\nThis was a dry run: nothing was written.")
        if self.failures:
            raise ForestayError("incomplete", "\n".join(self.failures))


def connect(
    editor: EditorSetup, daemon: Daemon, receipt: Receipt, *, write: bool
) -> list[tuple[Target, Outcome]]:
    """Bring each of the editor's files up to date, or without `write` only plan the edits."""
    targets = editor.targets(daemon)
    records = _records(editor, targets, receipt)
    outcomes = []
    for target in targets:
        sharers = receipt.records.get(target.path) if target.shared else None
        record = sharers or records.get(target.path) or Record(editor.name, editor.variables)
        outcomes.append((target, _edit(target.path, target.entries, record, receipt, write)))
    return outcomes


def disconnect(
    editor: EditorSetup,
    daemon: Daemon,
    receipt: Receipt,
    *,
    write: bool,
    staying: Sequence[EditorSetup] = (),
) -> list[Outcome]:
    """Take back our entries, also from folders that the editor's variables no longer name.

    A file that one of the editors in `staying` reads too passes to that editor.
    """
    records = _records(editor, editor.targets(daemon), receipt)
    for other in staying:
        for target in other.targets(daemon):
            if target.shared and target.path in records and is_connected(other, daemon, receipt):
                record = records.pop(target.path)
                receipt.records[target.path] = replace(
                    record, editor=other.name, variables=other.variables
                )
    outcomes = [_edit(path, [], record, receipt, write) for path, record in records.items()]
    if write:
        receipt.remove_empty_folders()
        receipt.save()
    return outcomes


def is_connected(editor: EditorSetup, daemon: Daemon, receipt: Receipt) -> bool:
    targets = editor.targets(daemon)
    records = _records(editor, targets, receipt)
    return any(target.path in records for target in targets)


def _records(
    editor: EditorSetup, targets: Sequence[Target], receipt: Receipt
) -> dict[Path, Record]:
    """Return the receipt's records, or assumed ones if the entries came with dotfiles."""
    records = receipt.files_of(editor.name)
    if any(target.path in records for target in targets) or not _mention_us(targets):
        return records
    return records | {
        target.path: Record(editor.name, editor.variables, made=assume_made(target.entries))
        for target in targets
        if target.path not in receipt.records
    }


def _mention_us(targets: Sequence[Target]) -> bool:
    for target in targets:
        with suppress(OSError, ValueError):
            if OUR_MODULES in (TextFile.read(target.path).text or ""):
                return True
    return False


def _edit(
    path: Path, wanted: Sequence[Entry], record: Record, receipt: Receipt, write: bool
) -> Outcome:
    try:
        edit = plan_edit(path, wanted, record.made, record.created)
        if write and edit.changes:
            receipt.folders.update(edit.file.write(edit.text))
    except (OSError, ValueError) as error:
        return Refusal.because(path, error)

    if write:
        if edit.made:
            created = record.created or edit.file.text is None
            receipt.records[path] = replace(record, created=created, made=edit.made)
        else:
            receipt.records.pop(path, None)
        receipt.save()
    return edit
