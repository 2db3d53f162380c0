"""The tables `sightings` and `transcript_positions`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from sqlite3 import Connection
from typing import NamedTuple

from forestay.agents.events import Channel
from forestay.agents.transcripts.reader import State
from forestay.agents.transcripts.transcript import Position
from forestay.features.context.model import Session


class SeenEvent(NamedTuple):
    """An event as one channel reported it, kept so that its copy from the other is recognised."""

    source_key: str
    channel: Channel
    twin_key: str | None
    fingerprint: str
    session: str
    turn: str
    seen_at: float


def source_key_of(tx: Connection, project_id: int, key: str) -> str | None:
    """Return the source key that an event was given when it was seen before, if it was."""
    row = tx.execute(
        "SELECT source_key FROM sightings WHERE project_id = ?1 AND source_key = ?2 UNION ALL"
        " SELECT source_key FROM sightings WHERE project_id = ?1 AND twin_key = ?2",
        (project_id, key),
    ).fetchone()
    return row[0] if row else None


def prompt_of_turn(tx: Connection, session: Session, turn: str) -> str:
    """Return the source key of the prompt that opened a turn, or nothing."""
    row = tx.execute(
        "SELECT s.source_key FROM messages m CROSS JOIN sightings s USING (project_id, source_key)"
        " WHERE m.session_id = ? AND m.kind = 'prompt' AND s.turn = ? ORDER BY m.position",
        (session.id, turn),
    ).fetchone()
    return row[0] if row else ""


def pair(tx: Connection, project_id: int, new: SeenEvent, *, same_turn: bool) -> str | None:
    """Pair an event with its oldest unpaired copy from the other channel, and return that key.

    A fork has another session but the same turns. With `same_turn`, two known turns must agree.
    """
    row = tx.execute(
        "SELECT source_key FROM sightings INDEXED BY sightings_unpaired"
        " WHERE project_id = :project AND fingerprint = :fingerprint AND channel = :other"
        " AND twin_key IS NULL AND (turn = :turn AND turn != ''"
        "  OR session = :session AND NOT (:same_turn AND turn != '' AND :turn != ''))"
        " ORDER BY turn = :turn DESC, seen_at LIMIT 1",
        new._asdict()
        | {"project": project_id, "same_turn": same_turn}
        | {"other": "transcript" if new.channel == "hook" else "hook"},
    ).fetchone()
    if row is None:
        return None
    tx.execute(
        "UPDATE sightings SET twin_key = ? WHERE project_id = ? AND source_key = ?",
        (new.source_key, project_id, row[0]),
    )
    return str(row[0])


def add_seen(tx: Connection, project_id: int, seen: SeenEvent) -> None:
    tx.execute(
        "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (project_id, *seen)
    )


def seen_by_hooks(tx: Connection, project_id: int) -> Iterator[SeenEvent]:
    """List the events from hooks, which a transcript could not recognise by source key alone."""
    query = f"SELECT {', '.join(SeenEvent._fields)} FROM sightings"
    rows = tx.execute(f"{query} WHERE project_id = ? AND channel = 'hook'", (project_id,))
    return map(SeenEvent._make, rows)


def position(tx: Connection, project_id: int, path: str) -> Position | None:
    query = "SELECT position FROM transcript_positions WHERE project_id = ? AND path = ?"
    row = tx.execute(query, (project_id, path)).fetchone()
    if row is None:
        return None
    fields = json.loads(row[0])
    return Position(**fields | {"state": State(**fields["state"])})


def save_position(tx: Connection, project_id: int, path: str, at: Position, now: float) -> None:
    tx.execute(
        "REPLACE INTO transcript_positions VALUES (?, ?, ?, ?)",
        (project_id, path, json.dumps(asdict(at)), now),
    )


def trim(tx: Connection, before: float) -> None:
    """Drop what only a late hook, or more lines in an old transcript, could have needed."""
    tx.execute("DELETE FROM sightings WHERE channel = 'transcript' AND seen_at < ?", (before,))
    tx.execute("DELETE FROM transcript_positions WHERE read_at < ?", (before,))
