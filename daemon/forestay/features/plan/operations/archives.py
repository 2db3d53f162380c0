"""The tools that reset a plan, and list and restore archived ones."""

from dataclasses import replace

from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.text import one_line, plural, shorten
from forestay.core.models import CamelArguments, CamelResult, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import Continuation, Paged, page, page_chars
from forestay.core.scope import Scope
from forestay.features.plan import lifecycle
from forestay.features.plan.model import Archive, Snapshot
from forestay.features.plan.store import archives, boundaries, changes, decisions, plans
from forestay.features.projects import store as projects


class Reset(CamelArguments):
    archive: bool = True
    reason: str = ""


class WasReset(CamelResult):
    success: bool = True
    archived: bool
    archive_path: str | None
    files_cleared: list[str]
    message: str


@operation(Effect.DESTRUCTIVE)
def reset_session(scope: Scope, args: Reset) -> WasReset:
    """Only when the user asks: archive and clear the plan, decisions and constraints. Rules,
    notes and messages stay."""
    plan = plans.current(scope)
    gone = lifecycle.snapshot(scope, plan) if plan else Snapshot()
    # A worktree's own plan is all that it has to itself. The rest is in use elsewhere.
    is_own = plan is not None and plan.own
    if not is_own:
        gone.constraints = boundaries.constraints(scope)
        gone.decisions = list(decisions.listed(scope))[::-1]
    cleared = [part for part, contents in gone if contents]
    archive = None
    if cleared and args.archive:
        archive = lifecycle.keep(scope, gone, args.reason.strip() or "Reset")
    if plan:
        lifecycle.remove(scope, plan)
    if not is_own:
        boundaries.clear_lasting_constraints(scope)
        decisions.clear(scope)
    for item in (*gone.constraints, *gone.decisions):
        changes.forget(scope, item.id)
    said = f"Cleared: {', '.join(cleared)}." if cleared else "There was nothing to clear."
    if cleared:
        changes.record(scope, "reset", "reset", f"The plan was reset. {said}", local=is_own)
    if is_own:
        said += " That was this worktree's own plan. The project's plan and decisions stay."
    if archive:
        said += f" restore_archive with {archive.id} undoes this."
    return WasReset(
        archived=archive is not None,
        archive_path=archive.id if archive else None,
        files_cleared=cleared,
        message=said,
    )


class ListedArchive(Archive):
    path: str


class Archives(Paged):
    archives: list[ListedArchive]
    count: int


@operation(Effect.READ)
def list_archives(scope: Scope, args: Continuation) -> Archives:
    """List replaced and reset plans, newest first, to find one to restore."""
    shown, cursor = page(
        lambda start: (ListedArchive(**dict(a), path=a.id) for a in archives.listed(scope, start)),
        args.cursor,
        page_chars(scope.caller),
    )
    return Archives(archives=shown, count=archives.count(scope), next_cursor=cursor)


class Restore(CamelArguments):
    archive_id: str


class ArchiveRestored(CamelResult):
    success: bool = True
    plan_id: str | None
    archive_path: str | None
    message: str


@operation(Effect.DESTRUCTIVE)
def restore_archive(scope: Scope, args: Restore) -> ArchiveRestored:
    """Only when the user asks: bring back an archived plan. The current one is archived."""
    contents = archives.snapshot_of(scope, args.archive_id)
    if contents is None:
        raise ForestayError(
            "not_found",
            f"No archive has the id {shorten(args.archive_id, 100)!r}. list_archives gives them.",
        )
    plan, displaced, back = contents.plan, None, []
    if plan:
        plan.own = lifecycle.would_be_own(scope)
        if holder := lifecycle.holder_elsewhere(scope, plan):
            if not holder.is_removed_worktree:
                raise ForestayError(
                    "conflict",
                    f"A version of this plan is in use in another checkout, {holder.root}. "
                    "Restore the archive there, or reset that checkout's plan first.",
                )
            _archive_own_plan(replace(scope, checkout=holder))
        bound = [constraint for constraint in contents.constraints if constraint.plan_id]
        reason = f"Replaced by the restored archive {args.archive_id}"
        displaced = lifecycle.install(scope, plan, bound, reason)
        back.append(f"the plan {shorten(one_line(plan.name), 200)}")
    lasting = [c for c in contents.constraints if not (c.plan_id or boundaries.exists(scope, c))]
    for constraint in lasting:
        boundaries.save(scope, constraint)
        text = f"Restored constraint: {constraint.description}"
        changes.record(scope, "constraint", constraint.id, text)
    if lasting:
        back.append(plural(len(lasting), "constraint"))
    if added := sum(decisions.add(scope, decision) for decision in contents.decisions):
        back.append(plural(added, "decision"))
    said = f"Restored {', '.join(back)}." if back else "All that it holds is in place already."
    if displaced:
        said += f" The plan before it is in the archive {displaced.id}."
    return ArchiveRestored(
        plan_id=plan.id if plan else None,
        archive_path=displaced.id if displaced else None,
        message=said,
    )


class Worktree(CamelArguments):
    folder: Text


class WorktreeCleared(CamelResult):
    archive_path: str | None
    message: str


@operation(Effect.DESTRUCTIVE, tool=False, needs_project=False)
def clear_worktree(scope: Scope, args: Worktree) -> WorktreeCleared:
    """Archive the plan that a removed worktree had to itself. Its sessions stay."""
    root = roots.absolute_path(args.folder)
    known = (each for each in projects.all_checkouts(scope.tx) if str(each.root) == root)
    checkout = next(known, None)
    if checkout is None or not checkout.is_linked:
        raise ForestayError("not_found", f"{root} is not a worktree of a known project.")
    if not checkout.is_removed_worktree:
        raise ForestayError(
            "conflict", f"{root} still exists. To give up its own plan, run reset_session there."
        )
    scope.checkout = checkout
    if archive := _archive_own_plan(scope):
        said = f"The plan of {root} is now the archive {archive.id}."
        return WorktreeCleared(archive_path=archive.id, message=said)
    return WorktreeCleared(archive_path=None, message=f"{root} had no plan of its own.")


def _archive_own_plan(scope: Scope) -> Archive | None:
    plan = plans.current(scope)
    if plan is None or not plan.own:
        return None
    reason = f"The plan of the removed worktree {scope.checkout.root.name}"
    archive = lifecycle.keep(scope, lifecycle.snapshot(scope, plan), reason)
    lifecycle.remove(scope, plan)
    return archive
