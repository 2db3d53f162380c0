"""Offers `forget`, `purge`, removing a project and backups to people, but not to agents."""

import asyncio
import sqlite3
import time
from functools import partial
from pathlib import Path

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.roots import absolute_path
from forestay.base.settings import DAY, HOUR
from forestay.base.text import iso_time, shorten
from forestay.core.backups import copy_database, latest_backup_time
from forestay.core.changes import ProjectChange
from forestay.core.models import Arguments, Result, Text
from forestay.core.operation import Effect, job, operation
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Scope
from forestay.features.declarations import stored_kinds
from forestay.features.erasure import old_secrets, retention, store
from forestay.features.erasure.items import erase_item
from forestay.features.erasure.scrub import back_up, scrub
from forestay.features.projects import store as projects
from forestay.features.projects.operations import Folder, Root, known_project

_SEARCH_SECONDS = 5


class Item(Arguments):
    id: Text


class Forgotten(Result):
    id: str
    kind: str
    warnings: list[str]


class Age(Arguments):
    older_than_seconds: float = Field(ge=0)


class Purged(Result):
    purged: int
    warnings: list[str]


class Target(Arguments):
    path: Text


class Backup(Result):
    path: str
    bytes: int


@operation(Effect.DESTRUCTIVE, tool=False)
async def forget(call: Call, args: Item) -> Forgotten:
    """Erase a message, checkpoint, decision, note, handoff or guard hit, from backups too."""

    def erase(scope: Scope) -> str:
        if not (kind := erase_item(scope, args.id)):
            *names, last = (each.name for each in stored_kinds() if each.erase)
            raise ForestayError(
                "not_found",
                f"{scope.checkout.root} has no {', '.join(names)} or {last} "
                f"{shorten(args.id, 80)!r}. `forestay search` shows ids. For a rule or a "
                "constraint, use `forestay rules retire` or amend_plan.",
            )
        store.queue_scrub(scope.tx, scope.project_id, args.id)
        return kind

    kind = await call.write(erase)
    return Forgotten(id=args.id, kind=kind, warnings=await scrub(call.runtime))


@operation(Effect.DESTRUCTIVE, tool=False, needs_project=False)
async def purge(call: Call, _: Arguments) -> Purged:
    """Erase every project's cuts that are older than `retention`, as the scheduler does."""
    return await _purge_what_is_due(call.runtime)


@operation(Effect.DESTRUCTIVE, tool=False)
async def purge_early(call: Call, args: Age) -> Purged:
    """Erase one project's cuts before their time."""
    before = call.runtime.clock.now() - args.older_than_seconds
    purged = await retention.purge_project(call, before)
    return Purged(purged=purged, warnings=await scrub(call.runtime))


@operation(Effect.DESTRUCTIVE, tool=False, needs_project=False)
async def remove_project(call: Call, args: Folder) -> Root:
    """Delete all that is stored about a project. Its folder is left as it is."""

    def remove(scope: Scope) -> projects.Project:
        project = known_project(scope, args.folder)
        projects.remove_project(scope.tx, project.id)
        store.queue_scrub(scope.tx, project.id)
        return project

    project = await call.write(remove)
    call.runtime.changes.announce(ProjectChange(project.id, Path(project.root), revision=0))
    await scrub(call.runtime)
    return Root(root=project.root)


class SecretsFound(Result):
    found: int
    """Stored texts that hold what today's patterns remove."""
    complete: bool = True
    warnings: list[str] = Field(default_factory=list)


@operation(Effect.READ, tool=False, needs_project=False)
async def find_stored_secrets(call: Call, _: Arguments) -> SecretsFound:
    """Count the stored texts that today's patterns would redact, for a few seconds."""

    def count(tx: sqlite3.Connection) -> SecretsFound:
        found, deadline = 0, time.monotonic() + _SEARCH_SECONDS
        for some in old_secrets.all_in(tx):
            found += len({(each.table, each.row) for each in some})
            if time.monotonic() > deadline:
                return SecretsFound(found=found, complete=False)
        return SecretsFound(found=found)

    return await call.runtime.database.read(count)


@operation(Effect.DESTRUCTIVE, tool=False, needs_project=False)
async def redact_stored_secrets(call: Call, _: Arguments) -> SecretsFound:
    """Redact all stored text with today's patterns, in the backups too."""
    database, count = call.runtime.database, 0
    for table in await database.read(old_secrets.tables):
        after: int | None = 0
        while after is not None:
            found, after = await database.read(partial(old_secrets.scan, table=table, after=after))
            if found:
                await database.write(partial(old_secrets.remove, found=found))
                count += len({each.row for each in found})

    def queue(scope: Scope) -> None:
        store.queue_scrub(scope.tx, scope.project_id, old_secrets.IN_BACKUPS)
        scope.rules_changed = True

    for checkout in await database.read(projects.main_checkouts):
        await Call(call.runtime, "redact", checkout).write(queue)
    return SecretsFound(found=count, warnings=await scrub(call.runtime))


@operation(Effect.WRITE, tool=False, needs_project=False)
async def backup(call: Call, args: Target) -> Backup:
    """Copy the whole database to a file."""
    target, home = Path(absolute_path(args.path)), call.runtime.home
    if target.exists() and not target.is_file():
        raise ForestayError("invalid", f"{target} is not a regular file. Name a file to write.")
    if target.parent == home.state.resolve():
        raise ForestayError("invalid", f"Name a file outside {home.state}, not {target}.")
    try:
        await asyncio.to_thread(copy_database, home, target)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ForestayError(
            "backup_failed", f"Cannot back up to {target}: {cause}. Choose another place."
        ) from None
    return Backup(path=str(target), bytes=target.stat().st_size)


@job(every=lambda settings: settings.purge_every, at_start=True)
async def scheduled_purge(runtime: Runtime) -> None:
    await _purge_what_is_due(runtime)


@job(every=lambda _: HOUR, at_start=True)
async def daily_backup(runtime: Runtime) -> None:
    """Back up once a day. It checks hourly, so that a first backup soon follows a first write."""
    age = runtime.clock.now() - latest_backup_time(runtime.home)
    known = await runtime.database.read(projects.all_projects)
    if known and not 0 <= age < DAY:
        await back_up(runtime)


async def _purge_what_is_due(runtime: Runtime) -> Purged:
    now, settings = runtime.clock.now(), runtime.settings
    until = await runtime.database.write(
        lambda tx: retention.expiry_paused_until(tx, now, settings.purge_every)
    )
    if until:
        held = (
            "The clock is months past the last purge. In case it is wrong, nothing expires before "
            f"{iso_time(until)}. `forestay purge --older-than AGE` does not wait."
        )
        return Purged(purged=0, warnings=[held, *await scrub(runtime)])
    purged = await retention.purge_all_projects(runtime, now - settings.retention)
    await retention.expire_old_messages(runtime, now - settings.message_retention)
    return Purged(purged=purged, warnings=await scrub(runtime))
