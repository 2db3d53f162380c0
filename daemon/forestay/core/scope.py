"""Defines what an operation sees: one transaction, on one checkout, for one caller."""

import sqlite3
from dataclasses import dataclass, field
from pathlib import Path

from forestay.base.home import Home
from forestay.base.settings import Settings


@dataclass(frozen=True, slots=True)
class Checkout:
    """A project's folder or worktree. Both ids are 0 until the first write there."""

    id: int
    root: Path
    project_id: int
    project_root: Path
    notice: str | None = None
    """Something that the caller should hear about this folder, such as an offer to relink it."""

    @property
    def is_linked(self) -> bool:
        """True in a linked git worktree."""
        return self.root != self.project_root

    @property
    def is_removed_worktree(self) -> bool:
        return self.is_linked and not self.root.is_dir()


NOWHERE = Checkout(0, Path("/"), 0, Path("/"))
"""The checkout of an operation that is about no one project."""


@dataclass(frozen=True, slots=True)
class Caller:
    """The client and session that made a request. Any part may be unknown."""

    client: str | None = None
    session: str | None = None
    """The agent session's public id."""
    tool_use_id: str | None = None


@dataclass(slots=True)
class Scope:
    """One transaction. The journal records `checkout` and `caller` as they are at its end."""

    tx: sqlite3.Connection
    checkout: Checkout
    caller: Caller
    now: float
    settings: Settings
    writing: bool = False
    quiet: bool = False
    """A quiet write wakes event streams, but CONTEXT.md does not follow it."""
    wants_context_file: bool = False
    changed: bool = False
    rules_changed: bool = False
    """Set by a write after which the hooks' saved copy of the rules must be written again."""
    home: Home = field(default_factory=Home.find)

    @property
    def project_id(self) -> int:
        return self.checkout.project_id

    @property
    def revision(self) -> int:
        """The project's revision. In a write, the one that it has once this commits."""
        latest: int | None = self.tx.execute(
            "SELECT max(revision) FROM journal WHERE project_id = ?", (self.project_id,)
        ).fetchone()[0]
        return (latest or 0) + self.writing

    def mark_changed(self) -> None:
        """Raise the revision for rows that an earlier transaction changed."""
        self.changed = True

    def want_context_file(self) -> None:
        """Have CONTEXT.md on disk, created if need be, before the caller gets its reply."""
        self.wants_context_file = True
