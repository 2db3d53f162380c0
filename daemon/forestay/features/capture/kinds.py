"""Declares what capture stores beside the messages as stored kinds."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from forestay.core.kinds import Index, Pages, StoredKind
from forestay.core.models import Result
from forestay.core.scope import Scope
from forestay.features.capture.erasure import unquote_message
from forestay.features.capture.quotations import Quotations
from forestay.features.capture.store import briefs, hits, ingestion, windows
from forestay.features.capture.store import sessions as hooked_sessions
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


def _withhold_in_briefs(scope: Scope, erased: object) -> None:
    briefs.rewrite(scope.tx, scope.project_id, Quotations(erased).withhold)


def _drop_later_briefs(scope: Scope, purged: object) -> None:
    if isinstance(purged, Message):
        briefs.drop_since(scope.tx, purged.session_id, purged.ts)


def _erase_hit(scope: Scope, public_id: str) -> str | None:
    erased = hits.erase(scope.tx, scope.project_id, public_id)
    if erased is None:
        return None
    session_id, target = erased
    hooked_sessions.drop_held_warning(scope.tx, session_id)
    return target


SEEN_EVENT = StoredKind(
    "seen event", ("sightings",), export=Pages(("sightings",), _dump_seen, _load_seen)
)

HOOK_LOG = StoredKind(
    "hook log", ("hooked_sessions", "receipts", "dropped_items"), unquote=_unquote
)

GUARD_HIT = StoredKind(
    "guard hit",
    ("guard_hits",),
    search=Index(
        8,
        "guard_hits",
        text="target || char(10) || boundary",
        where="outcome = 'denied'",
        fields={
            "kind": "'denial'",
            "id": "'hit-' || id",
            "at": "at",
            "session_id": "session",
            "editor": "client",
        },
    ),
    erase=_erase_hit,
)

INJECTED_BRIEF = StoredKind(
    "injected brief",
    ("injected_briefs",),
    unquote=_withhold_in_briefs,
    unquote_purged=_drop_later_briefs,
)


def _unquote_in_windows(scope: Scope, erased: object) -> None:
    windows.drop_texts(scope.tx, scope.project_id)
    if isinstance(erased, Message) and erased.kind == "call":
        windows.forget_call(scope.tx, erased)


LIVE_WINDOW = StoredKind(
    "live window", ("window_notes", "window_texts", "window_savings"), unquote=_unquote_in_windows
)
