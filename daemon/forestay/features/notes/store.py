"""Reads and writes the tables `notes` and `handoffs`."""

import json
import sqlite3
from collections.abc import Iterator

from forestay.base.text import compact_json
from forestay.core.records import erase_record, has_tombstone, newest_first, place
from forestay.core.scope import Scope
from forestay.features.notes.model import Handoff, HandoffKind, Note


def add_note(scope: Scope, note: Note) -> bool:
    """Store a note. Return False if the project has this id already, or erased it."""
    return not has_tombstone(scope, note.id) and bool(
        scope.tx.execute(
            "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            (
                place(scope, "notes", note.timestamp),
                scope.project_id,
                note.id,
                note.tag,
                note.content,
                note.timestamp,
            ),
        ).rowcount
    )


def notes(scope: Scope, start: str | None = None, tag: str | None = None) -> Iterator[Note]:
    """List the notes, newest first."""
    rows = newest_first(scope, "notes", start, "tag = ifnull(?, tag) COLLATE NOCASE", tag)
    return map(_note, rows)


def count_notes(scope: Scope) -> int:
    count: int = scope.tx.execute(
        "SELECT count(*) FROM notes WHERE project_id = ?", (scope.project_id,)
    ).fetchone()[0]
    return count


def add_handoff(scope: Scope, handoff: Handoff) -> bool:
    """Store a handoff for this checkout. Return False if the project has its id, or erased it."""
    return not has_tombstone(scope, handoff.id) and bool(
        scope.tx.execute(
            "INSERT INTO handoffs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            (
                place(scope, "handoffs", handoff.timestamp),
                scope.project_id,
                scope.checkout.id,
                handoff.id,
                handoff.kind,
                handoff.summary,
                compact_json(handoff.broken_features),
                compact_json(handoff.next_steps),
                handoff.branch,
                handoff.commit,
                handoff.client,
                handoff.session,
                handoff.timestamp,
            ),
        ).rowcount
    )


def handoffs(scope: Scope, start: str | None = None) -> Iterator[Handoff]:
    """List this checkout's handoffs, newest first."""
    rows = newest_first(scope, "handoffs", start, "checkout_id = ?", scope.checkout.id)
    return map(_handoff, rows)


def latest_handoff(scope: Scope, kind: HandoffKind) -> Handoff | None:
    row = scope.tx.execute(
        "SELECT * FROM handoffs WHERE checkout_id = ? AND kind = ?"
        " ORDER BY place DESC, seq DESC LIMIT 1",
        (scope.checkout.id, kind),
    ).fetchone()
    return _handoff(row) if row else None


def handoff_of_session(scope: Scope, session: str, kind: HandoffKind) -> Handoff | None:
    rows = newest_first(scope, "handoffs", None, "session = ? AND kind = ?", session, kind)
    return next(map(_handoff, rows), None)


def drop_automatic_handoff(scope: Scope, session: str) -> None:
    """Delete a session's automatic handoff, which quotes its messages."""
    scope.tx.execute(
        "DELETE FROM handoffs WHERE project_id = ? AND session = ? AND kind = 'automatic'",
        (scope.project_id, session),
    )


def all_handoffs(scope: Scope) -> list[Handoff]:
    """List the handoffs of every checkout, oldest first."""
    return list(map(_handoff, newest_first(scope, "handoffs")))[::-1]


def erase_note(scope: Scope, note_id: str) -> Note | None:
    return _note(row) if (row := erase_record(scope, "notes", note_id)) else None


def erase_handoff(scope: Scope, handoff_id: str) -> Handoff | None:
    return _handoff(row) if (row := erase_record(scope, "handoffs", handoff_id)) else None


def _note(row: sqlite3.Row) -> Note:
    return Note(**row, timestamp=row["created_at"])


def _handoff(row: sqlite3.Row) -> Handoff:
    return Handoff(
        id=row["id"],
        timestamp=row["created_at"],
        kind=row["kind"],
        summary=row["summary"],
        broken_features=json.loads(row["broken_features"]),
        next_steps=json.loads(row["next_steps"]),
        branch=row["branch"],
        commit=row["commit_id"],
        client=row["client"],
        session=row["session"],
    )
