"""Finds the checkout of a folder that a client names, also after the folder was renamed."""

import os
import shlex
import sqlite3
from pathlib import Path

from forestay.base import roots
from forestay.core.scope import NOWHERE, Checkout, Scope
from forestay.features.projects import store
from forestay.features.projects.identity import ancestry, fingerprint, is_displaced, whereabouts
from forestay.features.projects.store import Project


class Locator:
    """Finds checkouts, and remembers the answers.

    Editors name the same root in every call, so one `stat` and one row confirm the last answer.
    """

    def __init__(self) -> None:
        self._answers: dict[tuple[str, bool], tuple[tuple[int, int] | None, Checkout]] = {}

    def __call__(self, scope: Scope, named: str) -> Checkout:
        key, version = (named, scope.writing), _folder_version(named)
        seen, known = self._answers.get(key, (None, NOWHERE))
        if version and version == seen and store.still_stands(scope.tx, known):
            return known
        found = locate(scope, named)
        if str(found.root) == named and not found.notice and roots.holds_git(named):
            self._answers[key] = version, found
        return found


def locate(scope: Scope, named: str) -> Checkout:
    """Find a folder's checkout. A read records nothing, so opening a folder leaves no trace."""
    return checkout_at(scope, _nearest_root(scope.tx, roots.project_folder(named)))


def checkout_at(scope: Scope, root: str, project_root: str = "") -> Checkout:
    tx, project_root = scope.tx, project_root or _project_root(scope.tx, root)
    project, notice = store.project_at(tx, project_root), None
    if project and is_displaced(project):
        if scope.writing:
            store.move_project(tx, project, whereabouts(project), project.fingerprint)
        project = None
    if project is None:
        project, notice = _before_rename(tx, project_root)
    if scope.writing:
        project = _recorded(scope, project, project_root)
    if project is None:
        return Checkout(0, Path(root), 0, Path(project_root), notice)
    found = store.checkout_id(tx, project.id, project.root if root == project_root else root)
    if not found and scope.writing:
        found = store.add_checkout(tx, project.id, root)
    return Checkout(found, Path(root), project.id, Path(project_root), notice)


def _project_root(tx: sqlite3.Connection, root: str) -> str:
    """Find the root of a checkout's project. State that 0.1 stored under another root stays."""
    main = roots.main_root(root)
    if main != root and not roots.holds_git(root) and store.project_at(tx, root):
        return root
    if store.project_at(tx, f"{main}/.bare") and not (main == root and store.project_at(tx, root)):
        return f"{main}/.bare"
    return main


def _folder_version(folder: str) -> tuple[int, int] | None:
    """Return a value that changes when the folder is replaced, or its `.git` comes or goes."""
    try:
        stat = os.stat(folder)
    except (OSError, ValueError):
        return None
    return stat.st_ino, stat.st_ctime_ns


def _nearest_root(tx: sqlite3.Connection, folder: str) -> str:
    for candidate in roots.upwards(folder):
        if roots.holds_git(candidate):
            return candidate
        if roots.holds_repository(candidate):
            # Release 0.1 knew only git, and took any other folder for a project of its own.
            return folder if store.project_at(tx, folder) else candidate
        project = store.project_at(tx, candidate)
        if project and project.registered:
            return candidate
    return next(filter(roots.holds_empty_git, roots.upwards(folder)), folder)


def _before_rename(tx: sqlite3.Connection, root: str) -> tuple[Project | None, str | None]:
    """Find the project that this folder certainly was, or else offer one that it may be."""
    ours, name = fingerprint(root), os.path.basename(root)
    for project in store.all_projects(tx):
        alike = project.fingerprint == ours or os.path.basename(project.root) == name
        if not alike or (os.path.exists(project.root) and not is_displaced(project)):
            continue
        if project.fingerprint == ours and ":" in ours:
            return project, None
        command = shlex.join(["forestay", "projects", "move", project.root, root])
        return None, f"{project.root} is gone. If it moved here, get its state with: {command}"
    return None, None


def _recorded(scope: Scope, project: Project | None, root: str) -> Project:
    current = fingerprint(root)
    if project is None:
        project = store.add_project(scope.tx, root, current, scope.now)
    if (not project.ancestry or project.fingerprint != current) and (found := ancestry(root)):
        store.set_ancestry(scope.tx, project.id, found)
    if project.root != root:
        store.move_project(scope.tx, project, root, current)
    elif project.fingerprint != current:
        store.set_fingerprint(scope.tx, project.id, current)
    return project._replace(root=root)
