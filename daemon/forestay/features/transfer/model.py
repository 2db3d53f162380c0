"""Defines an import's destination and its report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.text import well_formed
from forestay.core.models import Result
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.projects import store as projects

T = TypeVar("T")

_NOTES_KEPT = 50


class Report(Result):
    sessions: list[str] = Field(default_factory=list)
    """Those that the files hold, new or not, without their subagents."""
    messages: int = 0
    records: dict[str, int] = Field(default_factory=dict)
    """Plans, rules, decisions and so on that were added, by kind."""
    projects: list[str] = Field(default_factory=list)
    imported: int = 0
    skipped: int = 0
    """Files in a folder that are not transcripts."""
    failed: int = 0
    unread: int = 0
    """Files and tables that hold conversation in an unknown shape. `errors` names them."""
    left_out: dict[str, int] = Field(default_factory=dict)
    """Sessions that a search of the editors' own folders passed over, by the reason."""
    unknown_records: int = 0
    damaged_lines: int = 0
    did_not_fit: int = 0
    """Messages that the size cap took while this import ran."""
    warnings: list[str] = Field(default_factory=list)
    errors: list[str] = Field(default_factory=list)
    percent: int = 0
    ticket: str | None = None
    """Set while there is more to do. Send it back to go on."""

    def warn(self, text: str) -> None:
        if len(self.warnings) < _NOTES_KEPT and text not in self.warnings:
            self.warnings.append(text)

    def fail(self, text: str) -> None:
        self.failed += 1
        if len(self.errors) < _NOTES_KEPT:
            self.errors.append(text)

    def note_unread(self, text: str) -> None:
        self.unread += 1
        if len(self.errors) < _NOTES_KEPT:
            self.errors.append(well_formed(f"Unread: {text}"))

    def add_session(self, session_id: str) -> None:
        if session_id not in self.sessions:
            self.sessions.append(session_id)

    def add_records(self, added: dict[str, int]) -> None:
        for kind, count in added.items():
            if count:
                self.records[kind] = self.records.get(kind, 0) + count


@dataclass(frozen=True, slots=True)
class Destination:
    call: Call
    folder: str
    chosen: bool
    """Whether the user named the folder. If not, one that a transcript records comes first."""
    sifts: bool = False
    """Whether the files are all that the editors have. Those with no place here are passed over."""

    def writer(self, report: Report, folder: str | None = None) -> "Writer":
        return Writer(replace(self.call, where=folder or self.folder), report)


@dataclass(frozen=True, slots=True)
class Writer:
    """Keeps one file's writes in one checkout, even if a `.git` appears above it meanwhile."""

    call: Call
    report: Report

    async def write(self, work: Callable[[Scope], T], *, quiet: bool = False) -> T:
        def unless_removed(scope: Scope) -> T:
            if not projects.checkout_by_id(scope.tx, scope.checkout.id):
                raise ForestayError(
                    "conflict",
                    f"{scope.checkout.root} was removed during the import. Run it again.",
                )
            return work(scope)

        result = await self.call.write(unless_removed, quiet=quiet)
        self.call.where = self.call.checkout
        if (root := str(self.call.checkout.root)) not in self.report.projects:
            self.report.projects.append(root)
        return result
