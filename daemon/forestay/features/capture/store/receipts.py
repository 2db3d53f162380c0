"""The tables `receipts` and `dropped_items`: what each compaction's summary left out."""

from collections.abc import Sequence
from sqlite3 import Connection, Row
from typing import Literal, NamedTuple

from forestay.features.context.model import Session


class Essential(NamedTuple):
    """Something that a summary should keep."""

    kind: Literal["constraint", "rule", "request", "offer"]
    id: str
    text: str
    message_id: int | None = None


_WITHHELD = Essential("request", "", "[withheld: its text has been erased]")


class Compaction(NamedTuple):
    """The receipt of one compaction."""

    id: int
    client: str
    session: str
    at: float
    summary_digest: str | None
    """None if the summary could not be read, so that nothing is known to be kept or dropped."""
    kept: int
    dropped: list[Essential]
    anchored: bool
    """Whether the agent has had the brief since."""
    brief_id: int | None
    """That brief, for as long as it is kept."""


def add(tx: Connection, session: Session, at: float) -> Compaction:
    row = tx.execute(
        "INSERT INTO receipts (project_id, session_id, client, session, at)"
        " VALUES (?, ?, ?, ?, ?) RETURNING *",
        (session.project_id, session.id, session.client, session.public_id, at),
    ).fetchone()
    return _receipt(tx, row)


def get(tx: Connection, receipt_id: int | None) -> Compaction | None:
    row = tx.execute("SELECT * FROM receipts WHERE id = ?", (receipt_id,)).fetchone()
    return _receipt(tx, row) if row else None


def set_findings(
    tx: Connection, receipt_id: int, summary_digest: str, kept: int, dropped: Sequence[Essential]
) -> None:
    tx.execute(
        "UPDATE receipts SET summary_digest = ?, kept = ? WHERE id = ?",
        (summary_digest, kept, receipt_id),
    )
    tx.executemany(
        "INSERT INTO dropped_items (receipt_id, kind, item_id, text, message_id)"
        " VALUES (?, ?, ?, ?, ?)",
        [(receipt_id, *item) for item in dropped],
    )


def set_anchored(tx: Connection, receipt_id: int) -> None:
    tx.execute("UPDATE receipts SET anchored = 1 WHERE id = ?", (receipt_id,))


def page(
    tx: Connection,
    project_id: int,
    *,
    session_id: int | None = None,
    before: int | None = None,
    limit: int = 20,
) -> list[Compaction]:
    """List receipts, newest first. `before` is the last id of the previous page."""
    owner = "project_id" if session_id is None else "session_id"
    rows = tx.execute(
        f"SELECT * FROM receipts WHERE {owner} = ? AND id < ? ORDER BY id DESC LIMIT ?",
        (session_id or project_id, before or 2**63 - 1, limit),
    )
    return [_receipt(tx, row) for row in rows.fetchall()]


def forget_message(tx: Connection, message_id: int) -> None:
    tx.execute("DELETE FROM dropped_items WHERE message_id = ?", (message_id,))


def trim(tx: Connection, before: float) -> None:
    tx.execute("DELETE FROM receipts WHERE at < ?", (before,))


def _receipt(tx: Connection, row: Row) -> Compaction:
    items = tx.execute(
        "SELECT kind, item_id, text, message_id FROM dropped_items"
        " WHERE receipt_id = ? ORDER BY rowid",
        (row["id"],),
    )
    plain = (row[name] for name in ("id", "client", "session", "at", "summary_digest", "kept"))
    dropped = [_WITHHELD] * row["withheld"] + [Essential(*item) for item in items]
    query = "SELECT min(id) FROM injected_briefs WHERE receipt_id = ?"
    (brief_id,) = tx.execute(query, (row["id"],)).fetchone()
    return Compaction._make((*plain, dropped, bool(row["anchored"]), brief_id))
