"""Getting the brief, and the state of each project and of its CONTEXT.md."""

import asyncio
import re
from dataclasses import replace

from forestay.agents.known import editor_of
from forestay.base.errors import ForestayError
from forestay.base.text import compact_json, count_tokens, iso_time, shorten
from forestay.core import journal
from forestay.core.models import Arguments, Result
from forestay.core.operation import Effect, operation
from forestay.core.runtime import Call
from forestay.core.scope import Checkout, Scope
from forestay.features.briefing import context_file, disk, git_exclude
from forestay.features.briefing.cache import Briefs
from forestay.features.briefing.context_file import ContextFiles, FileReport
from forestay.features.briefing.focus import CurrentFocus, for_smaller_result
from forestay.features.context import sessions
from forestay.features.context.sessions import SessionStatus, session_status
from forestay.features.plan import focus
from forestay.features.plan.store import plans
from forestay.features.projects import store as projects

_NAME_CHARS = 200


class InSession(Arguments):
    session_id: str | None = None


class From(Arguments):
    cursor: str = ""


class BriefText(Result):
    text: str
    tokens: int
    session_id: str | None
    omitted: dict[str, int]


class ContextStatus(FileReport, SessionStatus):
    pass


class ProjectSummary(Result):
    root: str
    name: str
    exists: bool
    progress: int | None
    """Percent of the milestones that are complete. None without a plan."""
    current_milestone: str | None
    last_activity: str | None
    stale: bool
    context_file_state: disk.State
    worktrees: list[str]


class Projects(Result):
    projects: list[ProjectSummary]
    next_cursor: str | None


class OneProject(Result):
    summary: ProjectSummary | None


class FileName(Result):
    name: str


class Ignored(Result):
    gitignore: str
    changed: bool


@operation(Effect.READ)
async def get_current_focus(call: Call, args: InSession) -> CurrentFocus:
    """Get the goal, rules, milestones, decisions, handoff and work in hand. Call it at the
    start and after any compaction."""
    briefs = call.runtime.shared(Briefs)
    kept = call.read_on_event_loop(lambda scope: briefs.kept(scope, _named(scope, args)))
    brief = kept or await call.read(lambda scope: briefs.get(scope, _named(scope, args)))
    report = await context_file.report(call.runtime, call.checkout)
    shown = for_smaller_result(brief.focus, editor_of(call.caller.client or "").result_chars)
    return shown.model_copy(update=vars(report))


@operation(Effect.READ, tool=False)
async def get_brief(call: Call, args: InSession) -> BriefText:
    """Get the brief as text."""
    briefs = call.runtime.shared(Briefs)
    brief = await call.read(lambda scope: briefs.get(scope, _named(scope, args)))
    return BriefText(
        text=brief.text,
        tokens=count_tokens(brief.text),
        session_id=brief.session and brief.session.public_id,
        omitted=brief.omitted,
    )


@operation(Effect.READ)
async def context_status(call: Call, args: InSession) -> ContextStatus:
    """See a session's size, noise and cuts, and whether CONTEXT.md was stale."""
    counts = await call.read(lambda scope: session_status(scope, args.session_id))
    return ContextStatus(
        **vars(counts), **vars(await context_file.report(call.runtime, call.checkout))
    )


@operation(Effect.READ, needs_project=False)
async def list_projects(call: Call, args: From) -> Projects:
    """List the known projects with their progress, last activity and staleness."""
    if not re.fullmatch(r"\d{0,18}", args.cursor):
        raise ForestayError("invalid", "`cursor` is not from this list. Start again without it.")
    files = call.runtime.shared(ContextFiles)

    def one_page(scope: Scope) -> Projects:
        listed: list[ProjectSummary] = []
        room = editor_of(scope.caller.client or "").result_chars - 200
        for checkout in projects.main_checkouts(scope.tx):
            if checkout.id >= int(args.cursor or 0):
                summary = _summary(scope, checkout, files)
                room -= len(compact_json(summary.model_dump())) + 1
                if listed and room < 0:
                    return Projects(projects=listed, next_cursor=str(checkout.id))
                listed.append(summary)
        return Projects(projects=listed, next_cursor=None)

    await files.look_at_all()
    return await call.read(one_page)


@operation(Effect.READ, tool=False)
async def project_summary(call: Call, args: Arguments) -> OneProject:
    """Get this checkout's line of `list_projects`, if anything is recorded here."""
    files = call.runtime.shared(ContextFiles)
    await files.look_at_all()
    found = await call.read(lambda s: _summary(s, s.checkout, files) if s.project_id else None)
    return OneProject(summary=found)


@operation(Effect.WRITE, tool=False)
async def refresh_context_file(call: Call, args: Arguments) -> FileReport:
    """Write CONTEXT.md now, creating it if need be."""
    checkout = await call.read(lambda scope: scope.checkout)
    if not call.runtime.settings.context_file:
        raise ForestayError("conflict", "CONTEXT.md is turned off. Set `context_file = true`.")
    if not checkout.project_id:
        raise ForestayError("not_found", "Nothing is recorded here yet. Make a plan first.")
    await context_file.publish(call.runtime, checkout)
    return await context_file.report(call.runtime, checkout)


@operation(Effect.READ, tool=False)
def context_file_name(scope: Scope, args: Arguments) -> FileName:
    """Say which name the generated file has here, or will have."""
    return FileName(name=disk.path_in(scope.checkout.root).name)


@operation(Effect.WRITE, tool=False)
async def ignore_context_file(call: Call, args: Arguments) -> Ignored:
    """List the generated file in .gitignore."""
    file = await call.read(lambda scope: disk.path_in(scope.checkout.root))
    gitignore = file.with_name(".gitignore")
    try:
        changed = await asyncio.to_thread(git_exclude.ignore, file)
    except OSError as error:
        raise ForestayError(
            "conflict",
            f"Cannot write {gitignore}: {error.strerror}. Add /{file.name} to it by hand.",
        ) from None
    return Ignored(gitignore=str(gitignore), changed=changed)


def _named(scope: Scope, args: InSession) -> str | None:
    """Return the public id of the session that the arguments name. An unknown id is refused."""
    session = sessions.find(scope, args.session_id) if args.session_id else None
    return session.public_id if session else None


def _summary(scope: Scope, checkout: Checkout, files: ContextFiles) -> ProjectSummary:
    plan = plans.current(replace(scope, checkout=checkout))
    milestone = plan and focus.current_milestone(plan)
    active_at = journal.last_activity(scope.tx, checkout.project_id)
    file = files.last_seen(checkout)
    others = [each.root for each in projects.checkouts_of(scope.tx, checkout.project_id)[1:]]
    return ProjectSummary(
        root=str(checkout.root),
        name=shorten(plan.name, _NAME_CHARS) if plan else checkout.root.name,
        exists=checkout.root.is_dir(),
        progress=focus.progress(plan).progress_percentage if plan else None,
        current_milestone=shorten(milestone.description, _NAME_CHARS) if milestone else None,
        last_activity=iso_time(active_at) if active_at else None,
        stale=file.stale,
        context_file_state=file.context_file_state,
        worktrees=[str(root) for root in others if root.is_dir()],
    )
