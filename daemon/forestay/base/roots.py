"""From any path to the root of its project. It reads the repository's files, and runs nothing."""

import os
import stat
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from forestay.base.errors import ForestayError
from forestay.base.platform import real_path
from forestay.base.text import shorten, well_formed


def absolute_path(named: str) -> str:
    """Resolve `file://`, `~`, symlinks and a trailing slash. The path need not exist."""
    path = named
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://").removeprefix("localhost"))
    if "\0" in path or path != well_formed(path):
        raise ForestayError("bad_project", f"{shorten(named, 200)!r} is not a valid UTF-8 path.")
    path = os.path.expanduser(path)
    if not os.path.isabs(path):
        raise ForestayError(
            "bad_project",
            f"{shorten(named, 200)!r} is not an absolute path. Give the project's full path.",
        )
    return real_path(path)


def project_folder(named: str) -> str:
    """The resolved folder, if it exists and may lie in a project."""
    folder = absolute_path(named)
    if not os.path.isdir(folder):
        problem = "is a file" if os.path.exists(folder) else "does not exist"
        raise ForestayError(
            "bad_project", f"{shorten(folder, 500)} {problem}. Name the project's folder."
        )
    if folder in _never_projects():
        raise ForestayError(
            "bad_project",
            f"{folder} cannot be a project: / and the home folder never are. "
            "Name the folder that holds the project.",
        )
    return folder


def upwards(folder: str) -> Iterator[str]:
    """The folder and its parents, stopping below the home folder and `/`."""
    stops = _never_projects()
    while folder not in stops:
        yield folder
        folder = os.path.dirname(folder)


def holds_git(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")


def holds_repository(folder: str) -> bool:
    """Tell whether a folder is the top of a working copy of git, Jujutsu or Mercurial."""
    marks = (".jj/repo", ".hg/requires", ".hg/store", ".hg/sharedpath", ".bare/HEAD")
    return holds_git(folder) or any(os.path.exists(f"{folder}/{mark}") for mark in marks)


def repository_of(path: str) -> str | None:
    """Find the top of the working copy that a resolved path lies in. The path need not exist."""
    return next(filter(holds_repository, upwards(path)), None)


def nearest_existing(folder: str) -> str:
    """Return the folder, or if it is gone its nearest parent that is not."""
    return next(filter(os.path.isdir, upwards(folder)), "/")


def holds_empty_git(folder: str) -> bool:
    """Sandboxes leave one for a moment in each folder that they may write to, such as /tmp."""
    return os.path.isdir(f"{folder}/.git") and not os.stat(folder).st_mode & stat.S_ISVTX


def git_dir(root: Path) -> Path | None:
    """Where git keeps this checkout's HEAD. In a worktree or submodule, `.git` points there."""
    marker = root / ".git"
    if marker.is_dir():
        return marker
    pointer = _first_line(marker)
    return _resolved(root / pointer[7:].strip()) if pointer.startswith("gitdir:") else None


def common_git_dir(root: Path) -> Path | None:
    """The git folder that all worktrees share: it holds the refs and `info/exclude`."""
    own = git_dir(root)
    shared = _first_line(own / "commondir") if own else ""
    return _resolved(own / shared) if own and shared else own


def main_root(root: str) -> str:
    """Return the root of a checkout's project: itself, unless it is a second working copy."""
    if not os.path.isfile(f"{root}/.git"):
        return _shared_from(Path(root)) or root
    common = common_git_dir(Path(root))
    if common is None or common == git_dir(Path(root)):
        return root
    if common.name in (".git", ".bare") and str(common.parent) not in _never_projects():
        return str(common.parent)
    return str(_configured_worktree(common) or common)


def _shared_from(root: Path) -> str | None:
    """Follow a Jujutsu workspace or a Mercurial share to the working copy that holds its store."""
    for pointer, depth in ((root / ".jj/repo", 1), (root / ".hg/sharedpath", 0)):
        if store := _first_line(pointer):
            return str(_resolved(pointer.parent / store).parents[depth])
    return None


def _configured_worktree(common: Path) -> Path | None:
    """A submodule's git folder lies elsewhere and points back. A bare one has no checkout."""
    for line in _lines(common / "config"):
        key, _, value = line.partition("=")
        if key.strip() == "worktree":
            return _resolved(common / value.strip().strip('"'))
    return None


def _resolved(path: Path) -> Path:
    return Path(real_path(path))


def _never_projects() -> tuple[str, str]:
    return "/", _resolved_once(os.path.expanduser("~"))


_resolved_once = cache(real_path)


def _first_line(path: Path) -> str:
    return next(iter(_lines(path)), "")


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="replace").splitlines()
    except OSError:
        return []
