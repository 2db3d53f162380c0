"""Capture's state for `forestay status` and `forestay doctor`, and its upkeep."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from pydantic import Field

from forestay.agents.hooks.losses import describe, noted
from forestay.agents.hooks.spool import Spool
from forestay.base.errors import ForestayError
from forestay.base.settings import DAY, HOUR
from forestay.base.text import iso_time
from forestay.core.models import Arguments, Result
from forestay.core.operation import Effect, job, operation
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Checkout, Scope
from forestay.features.capture import health
from forestay.features.capture.live_window import live_window
from forestay.features.capture.resuming import context_resume, get_handover
from forestay.features.capture.store import (
    briefs,
    deliveries,
    hits,
    ingestion,
    losses,
    receipts,
    windows,
)
from forestay.features.capture.store import health as health_store
from forestay.features.plan import rule_files
from forestay.features.plan.model import Rule
from forestay.features.plan.store import boundaries
from forestay.features.projects import store as projects

__all__ = ["context_resume", "get_handover", "live_window"]


class ClientHealth(Result):
    client: str
    last_good: str | None
    problem: str | None


class CountedLoss(Result):
    kind: str
    count: int
    cause: str
    last_at: str
    text: str


class CaptureHealth(Result):
    clients: list[ClientHealth]
    spooled: int
    losses: list[CountedLoss]
    """What was lost or went unchecked, by cause. A cause is dropped 30 days after its last loss."""
    unchecked_calls: int
    rule_problems: list[str]


class DroppedItem(Result):
    kind: Literal["constraint", "rule", "request", "offer"]
    id: str
    text: str


class CompactionReceipt(Result):
    ts: str
    client: str
    session_id: str
    summary_read: bool
    kept: int
    dropped: list[DroppedItem]


class GuardHit(Result):
    id: str
    ts: str
    client: str
    session_id: str
    outcome: hits.Outcome
    boundary_id: str
    boundary: str
    trigger: str
    target: str


class StatusArguments(Arguments):
    limit: int = Field(5, ge=1, le=100)


class CaptureStatus(CaptureHealth):
    receipts: list[CompactionReceipt]
    hits: list[GuardHit]
    waived: list[Rule]
    tokens_saved: int
    """Tokens that were left out of this project's requests to a model, summed over them all."""


@operation(Effect.READ, tool=False, needs_project=False)
async def capture_health(call: Call, args: Arguments) -> CaptureHealth:
    """When each client was last captured, what is wrong, and how many events are spooled."""
    with suppress(ForestayError):  # The notes stay where they are, and are listed from there.
        await health.count_noted_losses(call.runtime)
    return await call.read(lambda scope: _health(scope, projects.all_checkouts(scope.tx)))


@operation(Effect.READ, tool=False)
async def capture_status(call: Call, args: StatusArguments) -> CaptureStatus:
    """Capture's health, with the project's latest compaction receipts and guard hits."""
    with suppress(ForestayError):
        await health.count_noted_losses(call.runtime)

    def read(scope: Scope) -> CaptureStatus:
        tx, project = scope.tx, scope.project_id
        return CaptureStatus(
            **dict(_health(scope, [scope.checkout])),
            tokens_saved=windows.tokens_saved(tx, project),
            waived=[rule for rule in boundaries.rules(scope) if rule.waived_until],
            receipts=[_receipt(each) for each in receipts.page(tx, project, limit=args.limit)],
            hits=[_hit(each) for each in hits.page(tx, project, limit=args.limit)],
        )

    return await call.read(read)


@job(every=lambda _: HOUR)
async def trim_capture_records(runtime: Runtime) -> None:
    def trim(scope: Scope) -> None:
        expired = scope.now - scope.settings.message_retention
        receipts.trim(scope.tx, expired)
        briefs.trim(scope.tx, scope.now - scope.settings.retention)
        hits.trim(scope.tx, expired)
        windows.trim_texts(scope.tx, scope.now - DAY)  # No provider keeps a cache for longer.
        losses.trim(scope.tx, scope.now - 30 * DAY)
        ingestion.trim(scope.tx, expired)
        if not Spool(runtime.home).waiting():  # Or it could still repeat one of them.
            deliveries.trim(scope.tx, scope.now - DAY)

    await Call(runtime, "trim_capture_records").write(trim)


def _health(scope: Scope, checkouts: list[Checkout]) -> CaptureHealth:
    uncounted = (loss for _, found in noted(scope.home) for loss in found)
    lost = [
        CountedLoss(
            kind=kind,
            count=count,
            cause=cause,
            last_at=iso_time(at),
            text=describe(kind, count, cause),
        )
        for kind, cause, at, count in (*losses.listed(scope.tx), *uncounted)
    ]
    places = (replace(scope, checkout=each) for each in checkouts or [scope.checkout])
    return CaptureHealth(
        clients=_clients(scope),
        spooled=len(Spool(scope.home).waiting()),
        losses=lost,
        unchecked_calls=sum(each.count for each in lost if each.kind == "unchecked"),
        rule_problems=list(dict.fromkeys(p for each in places for p in rule_files.problems(each))),
    )


def _clients(scope: Scope) -> list[ClientHealth]:
    return [
        ClientHealth(
            client=each.client,
            last_good=iso_time(each.last_good) if each.last_good else None,
            problem=health.problem(scope, each),
        )
        for each in health_store.of_all(scope.tx)
    ]


def _receipt(receipt: receipts.Compaction) -> CompactionReceipt:
    return CompactionReceipt(
        ts=iso_time(receipt.at),
        client=receipt.client,
        session_id=receipt.session,
        summary_read=receipt.summary_digest is not None,
        kept=receipt.kept,
        dropped=[
            DroppedItem(kind=each.kind, id=each.id, text=each.text) for each in receipt.dropped
        ],
    )


def _hit(hit: hits.LoggedHit) -> GuardHit:
    fields = hit._asdict() | {"id": hit.public_id}
    return GuardHit(ts=iso_time(hit.at), session_id=hit.session, **fields)
