"""Exports and imports a project's plan, constraints, amendments and archives."""

from dataclasses import replace

from pydantic import Field

from forestay.core.models import CamelResult
from forestay.core.records import add_tombstone, has_tombstone
from forestay.core.scope import Scope
from forestay.features.plan import dependencies, focus, lifecycle
from forestay.features.plan.model import Archive, Change, Constraint, Plan, Rule, Snapshot
from forestay.features.plan.store import archives, boundaries, changes, plans
from forestay.features.projects.store import checkouts_of


class WholeArchive(Archive):
    contents: Snapshot


class Records(CamelResult):
    """The plan's part of an export. Each list is oldest first."""

    plan: Plan | None = None
    constraints: list[Constraint] = Field(default_factory=list)
    """One whose `plan_id` is set leaves when that plan is replaced."""
    amendments: list[Change] = Field(default_factory=list)
    archives: list[WholeArchive] = Field(default_factory=list)


def dump(scope: Scope) -> Records:
    """Gather the records. Worktrees do not travel, so their own plans go as archives."""
    checkouts = [replace(scope, checkout=c) for c in checkouts_of(scope.tx, scope.project_id)]
    if not checkouts:
        return Records()
    kept = [
        WholeArchive(**dict(archive), contents=contents)
        for archive in list(archives.listed(scope))[::-1]
        if (contents := archives.snapshot_of(scope, archive.id))
    ]
    for there in checkouts:
        if (plan := plans.current(there)) and plan.own:
            reason = f"The plan of the worktree {there.checkout.root.name}"
            kept.append(_as_archive(lifecycle.snapshot(there, plan), plan, reason))
    return Records(
        plan=plans.shared(scope),
        constraints=boundaries.constraints(checkouts[0]),
        amendments=list(changes.amendments(scope))[::-1],
        archives=kept,
    )


def load(scope: Scope, records: Records) -> dict[str, int]:
    """Add what the project lacks, and count it by kind. Nothing that it has is changed.

    If the project has another plan, the one that arrives is kept as an archive.
    """
    for arriving in (records.plan, *(archive.contents.plan for archive in records.archives)):
        if arriving:
            dependencies.check(arriving)
    lasting = [
        constraint.model_copy(update={"plan_id": None})
        for constraint in records.constraints
        if not (records.plan and constraint.plan_id)
    ]
    bound = [c for c in records.constraints if records.plan and c.plan_id]
    added = {"plans": 0, "constraints": 0, "archives": 0}
    added["constraints"] += sum(add_boundary(scope, constraint) for constraint in lasting)
    if (plan := records.plan) and not _was_loaded(scope, plan):
        # The mark stays when the plan is replaced or reset, so that it arrives only once.
        add_tombstone(scope, plan.id)
        if plans.shared(scope):
            contents = Snapshot(plan=plan, constraints=bound)
            added["archives"] += _add_archive(scope, _as_archive(contents, plan, "Imported"))
        else:
            lifecycle.install(scope, plan.model_copy(update={"own": False}), bound, "Imported")
            added["plans"] += 1
            added["constraints"] += len(bound)
    added["archives"] += sum(_add_archive(scope, archive) for archive in records.archives)
    added["amendments"] = sum(changes.add_amendment(scope, each) for each in records.amendments)
    return added


def _was_loaded(scope: Scope, plan: Plan) -> bool:
    return plans.exists(scope, plan.id) or has_tombstone(scope, plan.id)


def add_boundary(scope: Scope, item: Constraint | Rule) -> bool:
    if isinstance(item, Rule):
        item.source = "project"  # An import never writes a file of rules.
    if boundaries.exists(scope, item) or has_tombstone(scope, item.id):
        return False
    boundaries.save(scope, item)
    return True


def _add_archive(scope: Scope, archive: WholeArchive) -> bool:
    contents, plan = archive.contents, archive.contents.plan
    if plan and archive.id == _archive_id(plan) and plans.exists(scope, plan.id):
        # An export that has come home, where the worktree still has this plan.
        return False
    contents.decisions = [d for d in contents.decisions if not has_tombstone(scope, d.id)]
    return archives.add(scope, archive, contents)


def _as_archive(contents: Snapshot, plan: Plan, reason: str) -> WholeArchive:
    return WholeArchive(
        id=_archive_id(plan),
        archived_at=plan.updated_at,
        reason=reason,
        project_name=plan.name,
        total_decisions=0,
        completion_percentage=focus.progress(plan).progress_percentage,
        contents=contents,
    )


def _archive_id(plan: Plan) -> str:
    return f"a-{plan.id}"
