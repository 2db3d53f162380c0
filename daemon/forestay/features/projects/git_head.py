"""Reads a checkout's branch and commit. It never locks git's index, so it blocks no commit."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from forestay.base import roots
from forestay.base.platform import may_run_git

_COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_BRANCHES = "refs/heads/"


class Head(NamedTuple):
    branch: str | None = None
    commit: str | None = None


def read_head(root: Path) -> Head:
    """Read the head. A detached one has no branch, and a new repository has no commit."""
    own, common = roots.git_dir(root), roots.common_git_dir(root)
    if own is None or common is None:
        return Head()
    if (common / "reftable").is_dir():
        branch = ask_git(root, "symbolic-ref", "--quiet", "--short", "HEAD")
        return Head(branch, ask_git(root, "rev-parse", "--quiet", "--verify", "HEAD"))
    head = _read(own / "HEAD")
    if not head.startswith(f"ref: {_BRANCHES}"):
        return Head(commit=head if _COMMIT.fullmatch(head) else None)
    ref = head.removeprefix("ref: ")
    commit = _read(common / ref) or _packed(common, ref)
    return Head(ref.removeprefix(_BRANCHES), commit if _COMMIT.fullmatch(commit) else None)


def _packed(common: Path, ref: str) -> str:
    lines = _read(common / "packed-refs").splitlines()
    return next((line.split()[0] for line in lines if line.endswith(f" {ref}")), "")


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace").strip()
    except (OSError, ValueError):
        return ""


def ask_git(root: Path, *arguments: str) -> str | None:
    """Run git and return its output, or None if git is missing, slow or has no answer."""
    if not may_run_git():
        return None
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    try:
        answer = subprocess.run(command, capture_output=True, timeout=1, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return answer.stdout.decode(errors="replace").strip()
