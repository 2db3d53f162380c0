"""Pruning, checkpoints, the audit log and undo."""

import asyncio
from functools import partial
from typing import Annotated

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.text import iso_time, one_line, shorten
from forestay.core.models import Arguments, Result, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import page_chars
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.context import budget, checkpoints, pages, pruning, rules, sessions
from forestay.features.context.model import CutState, Message, NewCut, Pruning, Session
from forestay.features.context.store import cuts, messages
from forestay.features.context.store import sessions as session_store
from forestay.features.plan.focus import current_milestone
from forestay.features.plan.store import plans

_LISTED_CUTS = 50
_NAME_CHARS = 200
# Other clients' writes get a turn between two transactions.
_CUTS_PER_TRANSACTION = 250


class PruneArguments(sessions.SessionArguments):
    budget_tokens: Annotated[int, Field(ge=1)] | None = None
    dry_run: bool = False


class MadeCut(Result):
    cut_id: str | None
    """None in a dry run."""
    message_id: str
    rule: str
    reason: str


class Pruned(Result):
    cut_count: int = 0
    cuts: list[MadeCut] = Field(default_factory=list)
    tokens_before: int = 0
    tokens_after: int = 0
    dry_run: bool
    over_budget: bool = False
    note: str | None = None
    context_file: str | None = None


class CheckpointArguments(sessions.SessionArguments):
    name: Text
    summary: str | None = None


class Checkpointed(Result):
    checkpoint_id: str
    summary: str
    cut_count: int
    context_file: str | None = None


class RestoreArguments(Arguments):
    cut_id: Text


class Restored(Result):
    message_id: str


class LogArguments(sessions.SessionArguments):
    rule: str | None = None
    all: bool = False
    """Also the cuts that were restored, or replaced by a later one."""
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: Annotated[int, Field(ge=1, lt=2**63)] | None = None


class LoggedCut(MadeCut):
    session_id: str
    ts: str
    state: CutState
    tokens: int
    trimmed: bool


class Log(Result):
    cuts: list[LoggedCut]
    next_cursor: int | None


@operation(Effect.WRITE)
async def context_prune(call: Call, args: PruneArguments) -> Pruned:
    """Cut noise from Forestay's copy of a session, or fit it to budget_tokens. Can be undone."""
    session, read, milestone = await call.read(partial(_what_to_prune, args))
    if args.budget_tokens is None:
        planned = Pruning(await asyncio.to_thread(pruning.noise_cuts, read), [])
    else:
        planned = await asyncio.to_thread(budget.fit, read, args.budget_tokens, milestone)

    before = session.live_tokens if session else 0
    made: list[tuple[str | None, NewCut]] = []
    if args.dry_run:
        made, after = [(None, cut) for cut in planned.cuts], before - planned.saving
    else:
        for start in range(0, max(len(planned.cuts), len(planned.revived)), _CUTS_PER_TRANSACTION):
            # Quiet, since CONTEXT.md is written once, at the end.
            made += await call.write(partial(_carry_out, planned, start), quiet=True)
        after = await call.read(partial(_finish, session))
    over_budget = min(after, planned.protected_tokens) > (args.budget_tokens or 0)
    return Pruned(
        cut_count=len(made),
        cuts=[
            MadeCut(cut_id=cut_id, message_id=c.message.public_id, rule=c.rule, reason=c.reason)
            for cut_id, c in made[:_LISTED_CUTS]
        ],
        tokens_before=before,
        tokens_after=after,
        dry_run=args.dry_run,
        over_budget=over_budget,
        note=_why_over_budget(planned) if over_budget else None,
    )


@operation(Effect.WRITE)
def context_checkpoint(scope: Scope, args: CheckpointArguments) -> Checkpointed:
    """After a piece of work, fold its messages into a named summary. User turns and pins stay."""
    session = sessions.find_or_start(scope, args.session_id)
    written = args.summary if args.summary and args.summary.strip() else None
    folded = checkpoints.make(scope, session, shorten(one_line(args.name), _NAME_CHARS), written)
    scope.want_context_file()
    return Checkpointed(
        checkpoint_id=folded.checkpoint_id,
        summary=pages.head_within(folded.summary, page_chars(scope.caller)),
        cut_count=folded.cut_count,
    )


@operation(Effect.WRITE)
def context_restore(scope: Scope, args: RestoreArguments) -> Restored:
    """Bring a cut message back whole. No rule cuts it again."""
    return Restored(message_id=pruning.restore(scope, args.cut_id.strip()).public_id)


@operation(Effect.READ, tool=False)
def list_cuts(scope: Scope, args: LogArguments) -> Log:
    """The project's cuts, newest first."""
    if args.rule and args.rule not in rules.CUTTING:
        known = ", ".join(rules.CUTTING)
        raise ForestayError(
            "invalid", f"No rule is called {shorten(args.rule, 80)!r}. Use: {known}."
        )
    session = sessions.find(scope, args.session_id) if args.session_id else None
    if args.session_id and not session:
        return Log(cuts=[], next_cursor=None)
    found = cuts.newest(
        scope.tx,
        scope.project_id,
        args.limit + 1,
        session_id=session.id if session else None,
        rule=args.rule,
        state=None if args.all else "active",
        before=args.cursor,
    )
    logged = [
        LoggedCut(
            cut_id=cut.public_id,
            message_id=cut.message_id,
            rule=cut.rule,
            reason=cut.reason,
            session_id=cut.session_id,
            ts=iso_time(cut.ts),
            state=cut.state,
            tokens=cut.tokens,
            trimmed=cut.trimmed,
        )
        for cut in found[: args.limit]
    ]
    return Log(cuts=logged, next_cursor=found[-2].id if len(found) > args.limit else None)


def _what_to_prune(args: PruneArguments, scope: Scope) -> tuple[Session | None, list[Message], str]:
    session = sessions.find(scope, args.session_id)
    if session is None:
        return None, [], ""
    if args.budget_tokens is None:
        return session, messages.noise(scope.tx, session.id), ""
    plan = plans.current(scope)
    milestone = plan and current_milestone(plan, session.public_id)
    aims = [milestone.description, *milestone.acceptance_criteria] if milestone else []
    return session, list(messages.in_order(scope.tx, session.id)), "\n".join(aims)


def _carry_out(planned: Pruning, start: int, scope: Scope) -> list[tuple[str, NewCut]]:
    share = slice(start, start + _CUTS_PER_TRANSACTION)
    pruning.revive(scope, planned.revived[share])
    return pruning.apply(scope, planned.cuts[share])


def _finish(session: Session | None, scope: Scope) -> int:
    """The session's live tokens now. A prune of an empty folder leaves no file in it."""
    if scope.project_id:
        scope.want_context_file()
    return session_store.get(scope.tx, session.id).live_tokens if session else 0


def _why_over_budget(planned: Pruning) -> str:
    return (
        f"The user's turns and protected text alone take {planned.protected_tokens:,} tokens, "
        "which is over the budget. They are never cut: raise budget_tokens, or release some "
        "with context_mark."
    )
