"""Reads stretches of a session for people, who also see what was cut or undone."""

from sqlite3 import Connection

from forestay.features.context.model import Message
from forestay.features.context.store.messages import Place, select

VIEWS = {
    "all": "1",
    "conversation": "(m.kind IN ('prompt', 'answer', 'summary', 'checkpoint')"
    " OR m.kind = 'notice' AND m.action = 'plan')",
    "requests": "m.kind = 'prompt'",
    "answers": "m.kind = 'answer'",
    "pinned": "m.status != 'live' AND m.status = 'keep'",
    "checkpoints": "m.kind = 'checkpoint'",
    "compactions": "m.kind = 'summary'",
}


def place_of(message: Message) -> Place:
    return message.position, message.id


def starting_at(
    tx: Connection,
    session_id: int,
    place: Place,
    limit: int,
    view: str = "all",
    clip: int | None = None,
) -> list[Message]:
    """List the messages from a place on, oldest first."""
    return _stretch(tx, session_id, place, limit, view, clip, ">=", "ASC")


def before(
    tx: Connection,
    session_id: int,
    place: Place,
    limit: int,
    view: str = "all",
    clip: int | None = None,
) -> list[Message]:
    """List the messages that lead up to a place, oldest first."""
    return _stretch(tx, session_id, place, limit, view, clip, "<", "DESC")[::-1]


def nearest_in_time(tx: Connection, session_id: int, at: float) -> Message | None:
    """Find the last message up to a time, or else the session's first, without its content."""
    where = "m.session_id = :session {} ORDER BY m.position {}, m.id {} LIMIT 1"
    # A position is close to the time in microseconds, which lets the index skip what is later.
    last = where.format("AND m.ts <= :at AND m.position < (:at + 60) * 1e6", "DESC", "DESC")
    found = next(select(tx, last, 0, session=session_id, at=at), None)
    return found or next(select(tx, where.format("", "ASC", "ASC"), 0, session=session_id), None)


def _stretch(
    tx: Connection,
    session_id: int,
    place: Place,
    limit: int,
    view: str,
    clip: int | None,
    comparison: str,
    direction: str,
) -> list[Message]:
    where = (
        f"m.session_id = :session AND (m.position, m.id) {comparison} (:position, :id)"
        f" AND {VIEWS[view]} ORDER BY m.position {direction}, m.id {direction} LIMIT :limit"
    )
    values = {"session": session_id, "position": place[0], "id": place[1], "limit": limit}
    return list(select(tx, where, clip, **values))
