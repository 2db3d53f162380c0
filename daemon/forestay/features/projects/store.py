"""Reads and writes the tables `projects` and `checkouts`."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from forestay.core.scope import Checkout

_CHECKOUTS = """
    SELECT checkouts.id, checkouts.root, projects.id, projects.root
    FROM checkouts JOIN projects ON projects.id = checkouts.project_id
"""


class Project(NamedTuple):
    id: int
    root: str
    registered: bool
    fingerprint: str
    created_at: float
    ancestry: str


def project_at(tx: sqlite3.Connection, root: str) -> Project | None:
    row = tx.execute("SELECT * FROM projects WHERE root = ?", (root,)).fetchone()
    return Project(*row) if row else None


def all_projects(tx: sqlite3.Connection) -> list[Project]:
    return [Project(*row) for row in tx.execute("SELECT * FROM projects ORDER BY root")]


def add_project(tx: sqlite3.Connection, root: str, fingerprint: str, now: float) -> Project:
    """Add a project with its own folder as a checkout, even if a worktree came first."""
    row = tx.execute(
        "INSERT INTO projects (root, fingerprint, created_at) VALUES (?, ?, ?) RETURNING *",
        (root, fingerprint, now),
    ).fetchone()
    add_checkout(tx, row["id"], root)
    return Project(*row)


def register(tx: sqlite3.Connection, project_id: int) -> None:
    tx.execute("UPDATE projects SET registered = 1 WHERE id = ? AND NOT registered", (project_id,))


def set_fingerprint(tx: sqlite3.Connection, project_id: int, fingerprint: str) -> None:
    tx.execute("UPDATE projects SET fingerprint = ? WHERE id = ?", (fingerprint, project_id))


def set_ancestry(tx: sqlite3.Connection, project_id: int, ancestry: str) -> None:
    tx.execute("UPDATE projects SET ancestry = ? WHERE id = ?", (ancestry, project_id))


def move_project(tx: sqlite3.Connection, project: Project, root: str, fingerprint: str) -> None:
    """Give a project a new root. Worktrees inside its folder move with it."""
    tx.execute(
        "UPDATE projects SET root = ?, fingerprint = ? WHERE id = ?",
        (root, fingerprint, project.id),
    )
    for checkout in checkouts_of(tx, project.id):
        if checkout.root.is_relative_to(project.root):
            move_checkout(tx, checkout.id, str(root / checkout.root.relative_to(project.root)))


def remove_project(tx: sqlite3.Connection, project_id: int) -> None:
    tx.execute("DELETE FROM projects WHERE id = ?", (project_id,))


def checkout_id(tx: sqlite3.Connection, project_id: int, root: str) -> int:
    row = tx.execute(
        "SELECT id FROM checkouts WHERE project_id = ? AND root = ?", (project_id, root)
    ).fetchone()
    return row["id"] if row else 0


def still_stands(tx: sqlite3.Connection, checkout: Checkout) -> bool:
    query = f"{_CHECKOUTS} WHERE checkouts.id = ? AND checkouts.root = ? AND projects.root = ?"
    values = checkout.id, str(checkout.root), str(checkout.project_root)
    return tx.execute(query, values).fetchone() is not None


def add_checkout(tx: sqlite3.Connection, project_id: int, root: str) -> int:
    added: int = tx.execute(
        "INSERT INTO checkouts (project_id, root) VALUES (?, ?) RETURNING id", (project_id, root)
    ).fetchone()["id"]
    return added


def move_checkout(tx: sqlite3.Connection, checkout: int, root: str) -> None:
    tx.execute("UPDATE OR IGNORE checkouts SET root = ? WHERE id = ?", (root, checkout))


def checkout_by_id(tx: sqlite3.Connection, checkout: int) -> Checkout | None:
    return next(iter(_checkouts(tx, "checkouts.id = ?", checkout)), None)


def checkouts_of(tx: sqlite3.Connection, project_id: int) -> list[Checkout]:
    """List a project's checkouts, its own folder first."""
    return _checkouts(tx, "projects.id = ?", project_id)


def main_checkouts(tx: sqlite3.Connection) -> list[Checkout]:
    """List each project's own folder."""
    return _checkouts(tx, "checkouts.root = projects.root")


def all_checkouts(tx: sqlite3.Connection) -> list[Checkout]:
    """List one checkout for each folder. Of two that used the same path, the later counts."""
    return _checkouts(tx, "checkouts.id IN (SELECT max(id) FROM checkouts GROUP BY root)")


def checkout_roots(tx: sqlite3.Connection) -> list[tuple[int, str]]:
    return [(row[0], row[1]) for row in tx.execute("SELECT id, root FROM checkouts")]


def checkout_around(tx: sqlite3.Connection, folder: str) -> Checkout | None:
    """Find the innermost known checkout that a folder lies in, whether or not it still exists."""
    found = _checkouts(tx, "instr(? || '/', checkouts.root || '/') = 1", folder)
    return max(found, key=lambda each: len(each.root.parts), default=None)


def _checkouts(tx: sqlite3.Connection, condition: str, *values: object) -> list[Checkout]:
    rows = tx.execute(f"{_CHECKOUTS} WHERE {condition} ORDER BY checkouts.id", values)
    return [Checkout(row[0], Path(row[1]), row[2], Path(row[3])) for row in rows]
