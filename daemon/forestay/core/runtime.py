"""Holds the daemon's shared state, and opens transactions for each request."""

import sqlite3
import threading
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from forestay.base.home import Home
from forestay.base.settings import Settings
from forestay.core import journal
from forestay.core.changes import Changes, ProjectChange
from forestay.core.clock import Clock
from forestay.core.database import Database
from forestay.core.scope import NOWHERE, Caller, Checkout, Scope

T = TypeVar("T")


@dataclass
class Runtime:
    home: Home
    settings: Settings
    clock: Clock
    database: Database
    locate: Callable[[Scope, str], Checkout]
    """Finds a folder's checkout, and in a write creates it."""
    port: int
    save_rules: Callable[["Runtime", int], Awaitable[None]]
    """Writes the hooks' copy of a project's rules."""
    changes: Changes = field(default_factory=Changes)
    health: dict[str, str] = field(default_factory=dict)
    """A word for each worker: `ok`, or what is wrong."""
    _started: float = field(default_factory=time.monotonic)
    _shared: dict[object, Any] = field(default_factory=dict)
    _sharing: threading.RLock = field(default_factory=threading.RLock)

    @property
    def uptime(self) -> float:
        return time.monotonic() - self._started

    def shared(self, kind: Callable[["Runtime"], T]) -> T:
        """Give this daemon's one `kind(runtime)`, such as a cache. It is closed at shutdown."""
        with self._sharing:
            if kind not in self._shared:
                self._shared[kind] = kind(self)
        instance: T = self._shared[kind]
        return instance

    async def aclose(self) -> None:
        for instance in reversed(list(self._shared.values())):
            if hasattr(instance, "aclose"):
                await instance.aclose()


@dataclass
class Call:
    """Opens transactions for one request. `where` is a path as it was given, or a checkout."""

    runtime: Runtime
    operation: str
    where: str | Checkout = NOWHERE
    caller: Caller = field(default_factory=Caller)
    checkout: Checkout = NOWHERE
    """The checkout that the latest transaction used."""
    wants_context_file: bool = False

    async def read(self, work: Callable[[Scope], T]) -> T:
        return await self.runtime.database.read(lambda tx: self._run(work, self._scope(tx)))

    def read_on_event_loop(self, work: Callable[[Scope], T]) -> T:
        """Run a very short read without the hop to a thread."""
        return self.runtime.database.read_on_event_loop(lambda tx: self._run(work, self._scope(tx)))

    async def write(self, work: Callable[[Scope], T], *, quiet: bool = False) -> T:
        """Run a write. If it changes a row, raise the project's revision and wake listeners."""
        changes: list[ProjectChange] = []
        new_rules: list[int] = []

        def transaction(tx: sqlite3.Connection) -> T:
            rows_before = tx.total_changes
            scope = self._scope(tx, writing=True)
            scope.quiet = quiet
            result = self._run(work, scope)
            if scope.project_id and (scope.changed or tx.total_changes != rows_before):
                revision = journal.record(scope, self.operation)
                root = scope.checkout.project_root
                changes.append(ProjectChange(scope.project_id, root, revision, scope.quiet))
            new_rules.extend([scope.project_id] * scope.rules_changed)
            return result

        def announce() -> None:
            if changes:
                self.runtime.changes.announce(changes[0])

        # The commit goes ahead if the client hangs up, so the listeners must still hear of it.
        result = await self.runtime.database.write(transaction, then=announce)
        for project_id in new_rules:  # Before the reply, so that the rule holds from then on.
            await self.runtime.save_rules(self.runtime, project_id)
        return result

    def _scope(self, tx: sqlite3.Connection, writing: bool = False) -> Scope:
        runtime, where = self.runtime, self.where
        now = runtime.clock.now()
        scope = Scope(tx, NOWHERE, self.caller, now, runtime.settings, writing, home=runtime.home)
        scope.checkout = runtime.locate(scope, where) if isinstance(where, str) else where
        return scope

    def _run(self, work: Callable[[Scope], T], scope: Scope) -> T:
        result = work(scope)
        self.checkout = scope.checkout
        self.wants_context_file |= scope.wants_context_file
        return result
