"""Reads the Overview page: a card for each project, and the daemon's health."""

from collections import Counter
from dataclasses import replace

from forestay.base.settings import MINUTE
from forestay.core import journal
from forestay.core.scope import Checkout, Scope
from forestay.features.briefing.context_file import ContextFiles, FileReport
from forestay.features.capture.store import sessions as hooked
from forestay.features.capture.store import windows
from forestay.features.context.model import Session
from forestay.features.context.store import sessions
from forestay.features.plan import focus
from forestay.features.plan.model import Milestone
from forestay.features.plan.store import plans
from forestay.features.projects import store as projects
from forestay.server.dashboard.page_request import PageRequest
from forestay.server.dashboard.rendering import Values

_PROJECTS = 24
_MOST_AGENTS = 20
_ACTIVE_FOR = 15 * MINUTE


async def gather(request: PageRequest) -> Values:
    def read(scope: Scope) -> Values:
        checkouts = projects.main_checkouts(scope.tx)
        active_at = {c: journal.last_activity(scope.tx, c.project_id) for c in checkouts}
        checkouts.sort(key=lambda checkout: -(active_at[checkout] or 0))
        listing = request.sliced("projects", checkouts, _PROJECTS)
        cards = [
            _card(request, replace(scope, checkout=checkout)) | {"active_at": active_at[checkout]}
            for checkout in listing.rows
        ]
        return {"projects": listing, "cards": cards, "total": len(checkouts)}

    return await request.read(read) | {
        "daemon": await request.ask("daemon_status"),
        "capture": await request.ask("capture_health"),
    }


def file_report(request: PageRequest, checkout: Checkout) -> FileReport:
    """Report the state of a CONTEXT.md, without a past deletion that agents are yet to hear of."""
    report = request.runtime.shared(ContextFiles).last_seen(checkout)
    if report.context_file_state != "deleted":
        return report
    state = "ok" if report.context_file else "deleted"
    return report.model_copy(update={"context_file_state": state, "context_file_notice": None})


def is_active(scope: Scope, session: Session) -> bool:
    """Tell whether an agent is at work in the session.

    An editor that is killed never says that it has ended, so a long silence ends a session too.
    A transcript that was only imported has no agent behind it, however recent it is.
    """
    if session.ended_at is not None or scope.now - session.active_at >= _ACTIVE_FOR:
        return False
    running = hooked.running(scope.tx, session.checkout_id)
    return session.client_id is None or any(each.session_id == session.id for each in running)


def _card(request: PageRequest, scope: Scope) -> Values:
    """Describe a project over all of its checkouts."""
    plan = plans.current(scope)
    checkouts = projects.checkouts_of(scope.tx, scope.project_id)
    present = [checkout for checkout in checkouts if not checkout.is_removed_worktree]
    milestones = _milestones(scope, present)
    latest = sessions.of_project(scope.tx, scope.project_id, _MOST_AGENTS)
    active = {s.public_id: s.client for s in latest if is_active(scope, s)}
    claims = [milestone.claim for _, milestone in milestones if milestone.claim]
    holders = {c.agent or c.client for c in claims if c.session not in active}
    files = [(checkout, file_report(request, checkout)) for checkout in present]
    amiss = [(c, f) for c, f in files if f.stale or f.context_file_state not in ("ok", "none")]
    return {
        "checkout": scope.checkout,
        "exists": scope.checkout.root.is_dir(),
        "tokens_saved": windows.tokens_saved(scope.tx, scope.project_id),
        "worktrees": len(present) - 1,
        "plan": plan,
        "progress": focus.progress(plan),
        "milestone": focus.current_milestone(plan) if plan else None,
        "blocked": [(checkout, each) for checkout, each in milestones if each.blockers],
        "agents": Counter(active.values()) | Counter(sorted(filter(None, holders))),
        "files": amiss or [(c, f) for c, f in files if f.context_file_state == "ok"][:1],
    }


def _milestones(scope: Scope, checkouts: list[Checkout]) -> list[tuple[Checkout, Milestone]]:
    """List the milestones of the project's plan and of each worktree's own."""
    owners = plans.own_plans(scope).values()
    return [
        (checkout, milestone)
        for checkout in checkouts
        if not checkout.is_linked or checkout.id in owners
        if (plan := plans.current(replace(scope, checkout=checkout)))
        for milestone in plan.milestones
    ]
