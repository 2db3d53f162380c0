"""The table `losses`: how much was lost or went unchecked, by cause."""

from sqlite3 import Connection

from forestay.agents.hooks.losses import Loss


def add(tx: Connection, loss: Loss) -> None:
    tx.execute(
        "INSERT INTO losses VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT (kind, cause) DO UPDATE SET at = max(at, ?3), number = number + ?4",
        loss,
    )


def listed(tx: Connection) -> list[Loss]:
    return [Loss(*row) for row in tx.execute("SELECT * FROM losses ORDER BY at DESC")]


def trim(tx: Connection, before: float) -> None:
    tx.execute("DELETE FROM losses WHERE at < ?", (before,))
