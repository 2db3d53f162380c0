"""Declares what capture stores beside the messages as stored kinds."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from forestay.core.kinds import Pages, StoredKind
from forestay.core.models import Result
from forestay.core.scope import Scope
from forestay.features.capture.erasure import unquote_message
from forestay.features.capture.store import ingestion
from forestay.features.context.model import Message
from forestay.features.context.store import sessions

_EVENTS_PER_PAGE = 500


class _SeenEvents(Result):
    sightings: list[ingestion.SeenEvent]


def _dump_seen(scope: Scope) -> Iterator[dict[str, object]]:
    seen = ingestion.seen_by_hooks(scope.tx, scope.project_id)
    while page := list(islice(seen, _EVENTS_PER_PAGE)):
        yield {"type": "sightings", "sightings": [event._asdict() for event in page]}


def _load_seen(scope: Scope, page: Mapping[str, Any]) -> tuple[None, int]:
    for event in _SeenEvents.model_validate(page).sightings:
        ingestion.add_seen(scope.tx, scope.project_id, event)
    return None, 0


def _unquote(scope: Scope, erased: object) -> None:
    if isinstance(erased, Message):
        unquote_message(scope, sessions.get(scope.tx, erased.session_id).public_id, erased)


SEEN_EVENT = StoredKind(
    "seen event", ("sightings",), export=Pages(("sightings",), _dump_seen, _load_seen)
)

HOOK_LOG = StoredKind(
    "hook log", ("hooked_sessions", "receipts", "dropped_items", "guard_hits"), unquote=_unquote
)
