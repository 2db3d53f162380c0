"""Removes erased text from the files that still hold it: briefs, the database and backups."""

import asyncio
import sqlite3
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from forestay.base.errors import ForestayError
from forestay.core import schema
from forestay.core.backups import (
    automatic_backups,
    check_integrity,
    make_automatic_backup,
    remove_drafts,
)
from forestay.core.faults import NOTHING_STORED, storage_fault
from forestay.core.runtime import Runtime
from forestay.core.scope import Caller, Scope
from forestay.core.vacuum import rebuild_file
from forestay.features.briefing.context_file import rewrite_project
from forestay.features.capture.erasure import rewrite_cached_briefs
from forestay.features.erasure import old_secrets, store
from forestay.features.erasure.items import erase_item
from forestay.features.projects.store import checkouts_of
from forestay.features.search import index

_LONGEST_PAUSE_SECONDS = 120


class BackupLock(asyncio.Lock):
    """Lets one scrub or backup run at a time, so no backup begun before `forget` ends after it."""

    def __init__(self, _: Runtime) -> None:
        super().__init__()


class _Retry:
    """Finishes a scrub that the storage refused, such as for want of room."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._task: asyncio.Task[None] | None = None

    def begin(self) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._until_done())

    async def _until_done(self) -> None:
        pause = 1
        while True:
            await self._runtime.clock.sleep(pause)
            with suppress(ForestayError, OSError):
                await _scrub_pending(self._runtime)
                return
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])


async def scrub(runtime: Runtime) -> list[str]:
    """Do every pending scrub. Gives a sentence on each CONTEXT.md that could not be rewritten."""
    try:
        return await _scrub_pending(runtime)
    except ForestayError as error:
        if error.code != "storage":
            raise
        runtime.shared(_Retry).begin()
        raise ForestayError(
            "storage",
            "It is erased, but Forestay's files hold its text until they can be rewritten, which "
            f"happens by itself. {error.message.removesuffix(NOTHING_STORED).strip()}",
        ) from error


async def _scrub_pending(runtime: Runtime) -> list[str]:
    database, warnings = runtime.database, []
    async with runtime.shared(BackupLock):
        if not (pending := await database.read(store.pending_scrubs)):
            return []
        for project_id in {each.project_id for each in pending}:
            warnings += await rewrite_project(runtime, project_id)
            await rewrite_cached_briefs(runtime, project_id)
        await index.drop_erased_words(database)
        await database.between_transactions(rebuild_file)
        if forgotten := [each for each in pending if each.forgotten_id]:
            await asyncio.to_thread(_scrub_backups, runtime, forgotten)
        await database.write(partial(store.finish_scrubs, up_to=pending[-1].id))
    return warnings


async def back_up(runtime: Runtime) -> None:
    home, now, kept = runtime.home, runtime.clock.now(), runtime.settings.backups_kept
    # Refused once damage is known, which saves a copy at each of the scheduler's retries.
    await runtime.database.write(lambda _: None)
    async with runtime.shared(BackupLock):
        try:
            await asyncio.to_thread(make_automatic_backup, home, "daily", now, kept)
        except sqlite3.Error as error:
            fault = storage_fault(error, home)
            if fault and fault.code == "damaged":  # Finding it in the original stops writes.
                await runtime.database.read(check_integrity)
            raise fault or error from error


def _scrub_backups(runtime: Runtime, forgotten: list[store.PendingScrub]) -> None:
    home = runtime.home
    try:
        remove_drafts(home)
        for backup in automatic_backups(home):
            _scrub_or_replace(runtime, backup, forgotten)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ForestayError(
            "storage",
            f"Cannot change the backups in {home.backups} ({cause}). Make room, or delete some.",
        ) from error


def _scrub_or_replace(runtime: Runtime, backup: Path, forgotten: list[store.PendingScrub]) -> None:
    try:
        scrubbed = _scrub_backup(runtime, backup, forgotten)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        scrubbed = False
    # A damaged backup, or one of an older schema, cannot be edited. A new one takes its place.
    if not scrubbed:
        now, kept = runtime.clock.now(), runtime.settings.backups_kept
        if make_automatic_backup(runtime.home, "daily", now, kept + 1) != backup:
            backup.unlink(missing_ok=True)


def _scrub_backup(runtime: Runtime, backup: Path, forgotten: list[store.PendingScrub]) -> bool:
    with closing(sqlite3.connect(backup, isolation_level=None)) as copy:
        copy.row_factory = sqlite3.Row
        if schema.schema_version(copy) != max(schema.migrations()):
            return False
        copy.execute("PRAGMA fullfsync = ON")
        copy.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
        if any(item.forgotten_id == old_secrets.IN_BACKUPS for item in forgotten):
            for found in filter(None, old_secrets.all_in(copy)):
                old_secrets.remove(copy, found)
                store.queue_scrub(copy, 0)
        for item in forgotten:
            for checkout in checkouts_of(copy, item.project_id)[:1]:
                scope = Scope(copy, checkout, Caller(), runtime.clock.now(), runtime.settings, True)
                if erase_item(scope, str(item.forgotten_id)):
                    store.queue_scrub(copy, item.project_id)
        copy.commit()
        # Asked of the file, since an earlier try may have been cut short right here.
        if owed := store.pending_scrubs(copy):
            while index.merge_step(copy):
                pass
            rebuild_file(copy)
            store.finish_scrubs(copy, owed[-1].id)
    return True
