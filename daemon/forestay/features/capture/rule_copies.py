"""Follows the files that hold rules, and keeps the copy that hooks use without the daemon."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import structlog

from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Scope
from forestay.features.plan import rule_files
from forestay.features.plan.store import boundaries, changes
from forestay.features.projects import store as projects
from forestay.guards.model import Boundary
from forestay.guards.rule_files import IN_REPOSITORY
from forestay.guards.saved_rules import SavedRules


class RuleCopies:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._saved = runtime, SavedRules(runtime.home)
        self._saving = asyncio.Lock()  # Or an older copy could land on a newer one.
        self._seen: dict[tuple[int, str], object] | None = None

    async def save(self, project_id: int) -> None:
        def read(scope: Scope) -> dict[Path, list[Boundary]]:
            checkouts = projects.checkouts_of(scope.tx, project_id)
            return {each.root: _all_boundaries(replace(scope, checkout=each)) for each in checkouts}

        async with self._saving:
            try:
                for root, found in (await Call(self._runtime, "save_rules").read(read)).items():
                    await asyncio.to_thread(self._saved.save, root, found)
            except OSError as error:
                structlog.get_logger().warning("rules not saved", cause=error.strerror)

    async def follow_files(self) -> None:
        """Notice new checkouts and changed files. Otherwise it costs one `stat` for each."""
        runtime, before = self._runtime, self._seen
        own = rule_files.version(runtime.home.rules_file)
        seen: dict[tuple[int, str], object] = {
            (checkout_id, root): (own, rule_files.version(f"{root}/{IN_REPOSITORY}"))
            for checkout_id, root in await runtime.database.read(projects.checkout_roots)
        }
        for (checkout_id, _), _ in sorted(seen.items() - (before or {}).items(), key=str):
            await self._take_in(checkout_id)
        if before is None or before.keys() - seen.keys():
            with suppress(OSError):
                self._saved.keep_only([Path(root) for _, root in seen])
        self._seen = seen

    async def _take_in(self, checkout_id: int) -> None:
        database = self._runtime.database
        if checkout := await database.read(lambda tx: projects.checkout_by_id(tx, checkout_id)):
            call = Call(self._runtime, "read_rule_files", checkout)
            if await call.read(_has_changed):
                await call.write(_record)
            else:
                await self.save(checkout.project_id)


async def save_rules(runtime: Runtime, project_id: int) -> None:
    await runtime.shared(RuleCopies).save(project_id)


def _all_boundaries(scope: Scope) -> list[Boundary]:
    items = boundaries.constraints(scope) + boundaries.rules(scope)
    return [boundaries.boundary(item) for item in items]


def _has_changed(scope: Scope) -> bool:
    now, recorded = boundaries.file_rules(scope), boundaries.recorded_file_rules(scope)
    return list(map(boundaries.boundary, now)) != list(map(boundaries.boundary, recorded))


def _record(scope: Scope) -> None:
    """Store the files' rules, and tell the checkout's running sessions what changed."""
    found = boundaries.file_rules(scope)
    old = {rule.id: boundaries.boundary(rule) for rule in boundaries.recorded_file_rules(scope)}
    new = {rule.id: boundaries.boundary(rule) for rule in found}
    boundaries.record_file_rules(scope, found)
    scope.rules_changed = True
    for rule in (old | new).values():
        if old.get(rule.id) != new.get(rule.id):
            verb = "Retired" if rule.id not in new else "Changed" if rule.id in old else "New"
            text = f"{verb} rule in the {rule.source}'s file: {rule.description}"
            changes.record(scope, "rule", rule.id, text, local=True)
