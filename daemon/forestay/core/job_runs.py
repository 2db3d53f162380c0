"""Records when each timed job last ran."""

import sqlite3


def last_runs(tx: sqlite3.Connection) -> dict[str, float]:
    return {row["name"]: row["at"] for row in tx.execute("SELECT name, at FROM job_runs")}


def record_run(tx: sqlite3.Connection, name: str, at: float) -> None:
    tx.execute("INSERT OR REPLACE INTO job_runs VALUES (?, ?)", (name, at))


def forget_run(tx: sqlite3.Connection, name: str) -> None:
    tx.execute("DELETE FROM job_runs WHERE name = ?", (name,))
