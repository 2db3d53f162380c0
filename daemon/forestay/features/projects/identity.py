"""Tells whether the folder at a project's path is still that project."""

import os
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from forestay.base import roots
from forestay.features.projects.git_head import ask_git, read_head
from forestay.features.projects.store import Project

_MOST_NEIGHBOURS = 2000
_UNKNOWN = "?"


def fingerprint(root: str) -> str:
    """Identify a folder by its inode and by the time of a file that git writes only once.

    An inode alone proves nothing, because a new folder often gets that of a deleted one.
    """
    try:
        inode = os.stat(root).st_ino
    except OSError:
        return ""
    try:
        return f"{inode}:{os.stat(f'{root}/.git/description').st_mtime_ns}"
    except OSError:
        return str(inode)


def ancestry(root: str) -> str:
    """Name what every clone of a repository shares: its first commits, and perhaps its origin."""
    if read_head(Path(root)).commit is None:
        return ""
    first = ask_git(Path(root), "rev-list", "--max-parents=0", "HEAD") or _UNKNOWN
    origin = ask_git(Path(root), "config", "remote.origin.url")
    # A digest, since an address can hold a password.
    return " ".join(
        [*first.split(), *([blake2b(origin.encode()).hexdigest()[:16]] if origin else [])]
    )


def is_displaced(project: Project) -> bool:
    """Tell whether the project's folder has moved away, and an unrelated one has its path."""
    inode, _, made = project.fingerprint.partition(":")
    now = fingerprint(project.root)
    if not made or now.partition(":")[0] in (inode, "") or not roots.holds_git(project.root):
        return False
    moved = _found_nearby(project)
    ours = (ancestry(moved) if moved else project.ancestry).split()
    theirs = ancestry(project.root).split()
    if _UNKNOWN in ours + theirs or not (moved or (ours and theirs)):
        return False
    return set(ours).isdisjoint(theirs)


def whereabouts(project: Project) -> str:
    """Find a displaced project's folder, or else name a path for it until it is opened."""
    return _found_nearby(project) or f"{project.root}.moved-{project.id}"


def _found_nearby(project: Project) -> str | None:
    with suppress(OSError), os.scandir(os.path.dirname(project.root)) as listing:
        for entry in islice(listing, _MOST_NEIGHBOURS):
            if not entry.is_symlink() and fingerprint(entry.path) == project.fingerprint:
                return entry.path
    return None
