"""Capture's state for `forestay status` and `forestay doctor`, and its upkeep."""

from typing import Literal

from pydantic import Field

from forestay.agents.hooks.spool import Spool
from forestay.base.settings import DAY, HOUR
from forestay.base.text import iso_time
from forestay.core.models import Arguments, Result
from forestay.core.operation import Effect, job, operation
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Scope
from forestay.features.capture import health
from forestay.features.capture.store import briefs, deliveries, hits, ingestion, receipts
from forestay.features.capture.store import health as health_store


class ClientHealth(Result):
    client: str
    last_good: str | None
    problem: str | None


class CaptureHealth(Result):
    clients: list[ClientHealth]
    spooled: int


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


@operation(Effect.READ, tool=False, needs_project=False)
async def capture_health(call: Call, args: Arguments) -> CaptureHealth:
    """When each client was last captured, what is wrong, and how many events are spooled."""
    spooled = len(Spool(call.runtime.home).waiting())
    return CaptureHealth(clients=await call.read(_clients), spooled=spooled)


@operation(Effect.READ, tool=False)
async def capture_status(call: Call, args: StatusArguments) -> CaptureStatus:
    """Capture's health, with the project's latest compaction receipts and guard hits."""
    spooled = len(Spool(call.runtime.home).waiting())

    def read(scope: Scope) -> CaptureStatus:
        tx, project = scope.tx, scope.project_id
        return CaptureStatus(
            clients=_clients(scope),
            spooled=spooled,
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
        ingestion.trim(scope.tx, expired)
        if not Spool(runtime.home).waiting():  # Or it could still repeat one of them.
            deliveries.trim(scope.tx, scope.now - DAY)

    await Call(runtime, "trim_capture_records").write(trim)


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
