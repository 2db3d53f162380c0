"""Decides when CONTEXT.md is written. Trouble with a file is reported, and fails no call."""

import asyncio
import math
from contextlib import suppress
from pathlib import Path

from forestay.base.errors import ForestayError
from forestay.core.models import Result
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Checkout
from forestay.features.briefing import store
from forestay.features.briefing.cache import Briefs
from forestay.features.briefing.disk import Condition, FileOnDisk, State
from forestay.features.briefing.document import Part


class FileReport(Result):
    stale: bool = False
    context_file: str | None = None
    context_file_state: State = "none"
    context_file_notice: str | None = None


class ContextFile:
    """One checkout's file. Looks and writes take turns, so an older brief never lands last."""

    def __init__(self, runtime: Runtime, checkout: Checkout) -> None:
        self.checkout = checkout
        self.disk = FileOnDisk(checkout.root, runtime.settings.stale_after)
        self.owed = False
        """True while the latest write has failed."""
        self._runtime = runtime
        self._revision = 0
        self._turn = asyncio.Lock()

    async def look(self) -> None:
        if self.disk.needs_a_look(self._runtime.clock.now()):
            async with self._turn:
                await asyncio.to_thread(self.disk.look, self._runtime.clock.now())

    async def write(self, *, renew_date: bool = True, unless_at: float = math.inf) -> bool:
        """Write the brief, unless an earlier write has reached the revision `unless_at`."""
        runtime = self._runtime
        if not self.checkout.root.is_dir():  # Removed worktrees pile up, and need no brief.
            await self.look()
            self.owed = True
            return False
        async with self._turn:
            if self._revision >= unless_at:
                return not self.owed
            call = Call(runtime, "write_context_file", self.checkout)
            brief = await call.read(runtime.shared(Briefs).get)
            part = Part.of(brief.text, brief.revision, runtime.clock.now())
            self.owed = not await asyncio.to_thread(self.disk.write, part, renew_date=renew_date)
            self._revision = brief.revision
        return not self.owed

    def last_seen(self) -> FileReport:
        disk = self.disk
        return FileReport(
            stale=disk.is_stale(self._runtime.clock.now()),
            context_file=str(disk.path) if disk.exists else None,
            context_file_state=disk.condition.state,
            context_file_notice=disk.condition.notice,
        )

    async def report(self) -> FileReport:
        """Bring the file up to date, and say what had happened to it since the last report."""
        await self.look()
        found = self.last_seen()
        if not (found.stale or self.owed or found.context_file_state != "ok"):
            return found
        written = await self.write()
        report = self.last_seen().model_copy(update={"stale": found.stale})
        if written:
            self.disk.condition = Condition()
        return report


class ContextFiles:
    """The files that this daemon has written, by checkout root."""

    def __init__(self, runtime: Runtime) -> None:
        self.by_root: dict[Path, ContextFile] = {}
        self._loaded = False
        self._runtime = runtime

    def of(self, checkout: Checkout) -> ContextFile:
        file = self.by_root.get(checkout.root)
        if file is None or file.checkout.id != checkout.id:
            file = self.by_root[checkout.root] = ContextFile(self._runtime, checkout)
        file.checkout = checkout
        return file

    async def find(self, checkout: Checkout) -> ContextFile | None:
        """Return the checkout's file, or None if it has never had one."""
        if not self._loaded:
            await self.reload()
        if checkout.root not in self.by_root and self._has_file(checkout.id):
            # Its folder was renamed. Only a write records that, and a read may well come first.
            call = Call(self._runtime, "write_context_file", str(checkout.root))
            with suppress(ForestayError):  # A full disk must not fail the read.
                await call.write(lambda _: None, quiet=True)
            await self.reload()
        file = self.by_root.get(checkout.root)
        return file if file and file.checkout.id == checkout.id else None

    def _has_file(self, checkout_id: int) -> bool:
        return any(file.checkout.id == checkout_id for file in self.by_root.values())

    def last_seen(self, checkout: Checkout) -> FileReport:
        """Report the state that the file was last seen in, without touching the disk."""
        file = self.by_root.get(checkout.root)
        return file.last_seen() if file and self._runtime.settings.context_file else FileReport()

    async def look_at_all(self) -> None:
        for file in await self.reload() if self._runtime.settings.context_file else ():
            await file.look()

    async def in_project(self, project_id: int) -> list[ContextFile]:
        database = self._runtime.database
        checkouts = await database.read(lambda tx: store.checkouts_with_files(tx, project_id))
        return [self.of(checkout) for checkout in checkouts]

    async def reload(self) -> list[ContextFile]:
        """Load the list of files again, dropping those whose project has moved or was removed."""
        known = set(self.by_root)
        checkouts = await self._runtime.database.read(store.checkouts_with_files)
        for root in known.difference(checkout.root for checkout in checkouts):
            self.by_root.pop(root, None)
        self._loaded = True
        return [self.of(checkout) for checkout in checkouts]


async def publish(runtime: Runtime, checkout: Checkout) -> FileReport:
    """Write the file now, creating it if need be."""
    if not runtime.settings.context_file or not checkout.project_id:
        return FileReport()
    if not checkout.id:  # A worktree in which nothing has been written yet.
        call = Call(runtime, "write_context_file", str(checkout.root))
        checkout = await call.write(lambda scope: scope.checkout, quiet=True)
    files = runtime.shared(ContextFiles)
    if not await files.find(checkout):
        await runtime.database.write(lambda tx: store.add_file(tx, checkout.id))
    file = files.of(checkout)
    await file.write()
    return file.last_seen()


async def report(runtime: Runtime, checkout: Checkout) -> FileReport:
    """Bring the file up to date, and say what had happened to it since the last report."""
    file = await runtime.shared(ContextFiles).find(checkout)
    return await file.report() if file and runtime.settings.context_file else FileReport()


async def refresh(runtime: Runtime, checkout: Checkout) -> None:
    """Bring the file up to date now, but only if it exists."""
    file = await runtime.shared(ContextFiles).find(checkout)
    if file and runtime.settings.context_file:
        await file.look()
        if file.disk.exists:
            await file.write()


async def rewrite_project(runtime: Runtime, project_id: int) -> list[str]:
    """After an erasure, take the text out of cached briefs and existing files.

    Returns a sentence on each file that could not be rewritten, and so may still hold it.
    """
    runtime.shared(Briefs).drop(project_id)
    problems = []
    for file in await runtime.shared(ContextFiles).in_project(project_id):
        await file.look()
        if file.disk.exists and not await file.write(renew_date=False):
            problems.append(file.disk.condition.notice or f"Cannot write {file.disk.path}.")
    return problems
