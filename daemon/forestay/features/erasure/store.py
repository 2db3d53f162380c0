"""Reads and writes the table `pending_scrubs`."""

from sqlite3 import Connection
from typing import NamedTuple


class PendingScrub(NamedTuple):
    id: int
    project_id: int
    forgotten_id: str | None


def queue_scrub(tx: Connection, project_id: int, forgotten_id: str | None = None) -> None:
    tx.execute(
        "INSERT INTO pending_scrubs (project_id, forgotten_id) VALUES (?, ?)",
        (project_id, forgotten_id),
    )


def pending_scrubs(tx: Connection) -> list[PendingScrub]:
    return [PendingScrub(*row) for row in tx.execute("SELECT * FROM pending_scrubs ORDER BY id")]


def finish_scrubs(tx: Connection, up_to: int) -> None:
    tx.execute("DELETE FROM pending_scrubs WHERE id <= ?", (up_to,))
