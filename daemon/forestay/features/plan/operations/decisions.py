"""Logging decisions, and looking back over them."""

import asyncio
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from pydantic import Field

from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.text import compact_json, shorten
from forestay.core.models import CamelArguments, CamelResult, Text
from forestay.core.operation import Effect, operation
from forestay.core.paging import Paged, abridged, page, page_chars
from forestay.core.runtime import Call
from forestay.core.scope import Scope
from forestay.features.alignment.model import Method, Proposal
from forestay.features.plan.model import Change, Decision, Impact
from forestay.features.plan.review import parse_period, review
from forestay.features.plan.store import boundaries, changes, decisions
from forestay.features.plan.verdicts import describe_breaches, judge, read_plan_and_rules
from forestay.guards.model import Boundary

# Questions are compared in pairs, so the search for patterns has a bound.
_MOST_COMPARED = 200
_MOST_AMENDMENTS = 10
_AMENDMENT_CHARS = 700
_VALUES_CHARS = 300


class NewDecision(CamelArguments):
    question: Text
    decision: Text
    rationale: str
    impact: Impact
    context: str = ""
    supersedes: str = ""


class DecisionLogged(CamelResult):
    decision_id: str
    alignment_validated: bool
    conflicts: list[str]
    method: Method


@operation(Effect.WRITE)
async def log_decision(call: Call, args: NewDecision) -> DecisionLogged:
    """Record a choice and its reason, so that no later session reopens it. `supersedes` is the
    id of a decision that it replaces."""
    proposal = Proposal(args.decision, "decision", args.question)
    judgement = await judge(call, proposal, await call.read(read_plan_and_rules))
    conflicts = describe_breaches(judgement)
    logged = await call.write(lambda scope: _log(scope, args, not conflicts))
    return DecisionLogged(
        decision_id=logged.id,
        alignment_validated=not conflicts,
        conflicts=conflicts,
        method=judgement.method,
    )


def _log(scope: Scope, args: NewDecision, keeps_to_plan: bool) -> Decision:
    decision = Decision(
        id=new_id("d"),
        timestamp=scope.now,
        question=args.question,
        decision=args.decision,
        rationale=args.rationale,
        alignment_check=keeps_to_plan,
        impact=args.impact,
        context=args.context or None,
        supersedes=args.supersedes or None,
    )
    if decision.supersedes:
        _check_replaceable(scope, decision.supersedes)
        decisions.supersede(scope, decision.supersedes, decision.id)
        changes.forget(scope, decision.supersedes)
    decisions.add(scope, decision)
    news = f"Decided: {decision.decision} ({decision.question})"
    changes.record(scope, "decision", decision.id, shorten(news, 500))
    return decision


def _check_replaceable(scope: Scope, decision_id: str) -> None:
    old = decisions.find(scope, decision_id)
    if old is None:
        raise ForestayError(
            "not_found",
            f"`supersedes`: no decision has the id {shorten(decision_id, 100)!r}, so nothing was "
            "logged. review_decisions lists the ids.",
        )
    if old.superseded_by and decisions.find(scope, old.superseded_by):
        raise ForestayError(
            "conflict",
            f"{old.id} was already superseded by {old.superseded_by}, so nothing was logged. "
            "Read that one in review_decisions, and supersede it if it no longer holds.",
        )


class DecisionFilter(CamelArguments):
    time_range: Annotated[str, Field(description="Such as 7d, today or 2026-01-31")] = ""
    impact_level: Impact | None = None
    cursor: str | None = None


class Reviewed(Paged):
    decisions: list[Decision]
    patterns: list[str]
    misalignments: list[str]
    recommendations: list[str]
    amendments: list[Change]


@operation(Effect.READ)
async def review_decisions(call: Call, args: DecisionFilter) -> Reviewed:
    """Look up earlier decisions and amendments, with repeats, reversals and conflicts."""
    period = parse_period(args.time_range, call.runtime.clock.now())

    def matching(scope: Scope, start: str | None = None) -> Iterator[Decision]:
        return decisions.listed(scope, start, period, args.impact_level)

    def read(scope: Scope) -> tuple[list[Decision], list[Boundary], list[Change]]:
        within = (a for a in changes.amendments(scope) if period[0] <= a.timestamp < period[1])
        return (
            list(islice(matching(scope), _MOST_COMPARED + 1)),
            boundaries.in_force(scope),
            [_abridged(a) for a in islice(within, _MOST_AMENDMENTS)],
        )

    # Only the first page has findings. They can take a second, so they hold no connection.
    latest, in_force, amendments = ([], [], []) if args.cursor else await call.read(read)
    found = await asyncio.to_thread(review, latest[:_MOST_COMPARED][::-1], in_force)
    if len(latest) > _MOST_COMPARED:
        found.recommendations.append(
            f"Patterns cover the latest {_MOST_COMPARED}. Give `timeRange` for older ones."
        )
    room = (
        page_chars(call.caller)
        - len(compact_json(found))
        - sum(len(a.model_dump_json()) for a in amendments)
    )
    shown, cursor = await call.read(lambda scope: page(partial(matching, scope), args.cursor, room))
    return Reviewed(
        decisions=shown[::-1], amendments=amendments[::-1], next_cursor=cursor, **found._asdict()
    )


def _abridged(amendment: Change) -> Change:
    """Shorten an amendment for an agent. The dashboard and exports have it whole."""
    sides = {"before": amendment.before, "after": amendment.after}
    short = abridged(amendment.model_copy(update=dict.fromkeys(sides)), _AMENDMENT_CHARS)
    kept = {side: values and _short_values(values) for side, values in sides.items()}
    return short.model_copy(update=kept)


def _short_values(values: changes.Values) -> changes.Values:
    if len(compact_json(values)) <= 2 * _VALUES_CHARS:
        return values
    room = max(20, _VALUES_CHARS // len(values))
    texts = {name: v if isinstance(v, str) else compact_json(v) for name, v in values.items()}
    return {
        shorten(name, 40): values[name] if len(text) <= room else shorten(text, room)
        for name, text in islice(texts.items(), _VALUES_CHARS // 20)
    }


class StandingDecisions(CamelResult):
    decisions: list[Decision]


@operation(Effect.READ, tool=False)
def standing_decisions(scope: Scope, args: CamelArguments) -> StandingDecisions:
    """List every decision that no later one has superseded, newest first."""
    count = decisions.count(scope, standing_only=True)
    return StandingDecisions(decisions=decisions.standing(scope, count))
