"""The tables `window_notes`, `window_texts` and `window_savings`."""

from collections.abc import Mapping
from sqlite3 import Connection

from forestay.features.context.model import Message
from forestay.features.context.rules import LIVE_WINDOW
from forestay.features.context.store import sessions


def notes(tx: Connection, session_id: int) -> dict[str, str]:
    """Map the id of each call whose result has left the window to its note.

    A fork's window holds copies of its original's results, so it has the notes that they had then.
    """
    query = (
        "SELECT m.call_id, w.note FROM window_notes w CROSS JOIN messages m ON m.id = w.message_id"
        " WHERE w.session_id = ?1 AND m.position <= ?2 AND m.cut_id IS NOT NULL AND (?3 IS NULL OR"
        " EXISTS (SELECT 1 FROM cuts WHERE message_id = m.id AND +rule = ?4 AND +ts <= ?3))"
    )
    found: dict[str, str] = {}
    until: float | None = None
    for each in reversed(sessions.lineage(tx, sessions.get(tx, session_id))):
        rows = tx.execute(query, (each.id, each.last_position, until, LIVE_WINDOW))
        found = dict(map(tuple, rows)) | found
        if not each.forked_at:
            break
        until = each.started_at
    return found


def add_note(tx: Connection, message: Message, note: str) -> None:
    tx.execute("REPLACE INTO window_notes VALUES (?, ?, ?)", (message.id, message.session_id, note))


def forget_call(tx: Connection, call: Message) -> None:
    """Drop the note on a call's result, which names the call's command or file."""
    tx.execute(
        "DELETE FROM window_notes WHERE message_id IN"
        " (SELECT id FROM messages WHERE session_id = ? AND call_id = ? AND call_id != '')",
        (call.session_id, call.call_id),
    )


def texts(tx: Connection, session_id: int) -> dict[str, str]:
    query = "SELECT turn, text FROM window_texts WHERE session_id = ?"
    return dict(map(tuple, tx.execute(query, (session_id,))))


def add_texts(tx: Connection, session_id: int, added: Mapping[str, str]) -> None:
    rows = [(session_id, turn, text) for turn, text in added.items()]
    tx.executemany("REPLACE INTO window_texts VALUES (?, ?, ?)", rows)


def drop_texts(tx: Connection, project_id: int) -> None:
    query = "SELECT id FROM sessions WHERE project_id = ?"
    tx.execute(f"DELETE FROM window_texts WHERE session_id IN ({query})", (project_id,))


def trim_texts(tx: Connection, before: float) -> None:
    query = "SELECT id FROM sessions WHERE active_at < ?"
    tx.execute(f"DELETE FROM window_texts WHERE session_id IN ({query})", (before,))


def note_savings(tx: Connection, project_id: int, run: str, tokens: int) -> None:
    tx.execute(
        "INSERT INTO window_savings VALUES (?1, ?2, ?3)"
        " ON CONFLICT (project_id, run) DO UPDATE SET tokens = ?3 WHERE tokens < ?3",
        (project_id, run, tokens),
    )


def tokens_saved(tx: Connection, project_id: int) -> int:
    query = "SELECT total(tokens) FROM window_savings WHERE project_id = ?"
    return int(tx.execute(query, (project_id,)).fetchone()[0])
