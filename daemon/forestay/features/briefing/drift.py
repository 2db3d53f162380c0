"""Finds how far the repository has moved since a commit."""

import re
from functools import lru_cache
from pathlib import Path

from forestay.base import roots
from forestay.features.projects.git_head import ask_git, read_head


def commits_since(root: Path, commit: str) -> int | None:
    """Count the commits since `commit`. None if the checkout lacks it, as after a rebase."""
    head = read_head(root).commit
    if head is None or not re.fullmatch(r"[0-9a-f]{7,64}", commit):
        return None
    return 0 if head == commit else _count(root, commit, head)


def head_files(root: Path) -> list[Path]:
    """Files of which one changes whenever the checkout's commit does."""
    own, common = roots.git_dir(root), roots.common_git_dir(root)
    if own is None or common is None:
        return []
    if (common / "reftable").is_dir():
        return [own / "reftable", common / "reftable"]
    branch = read_head(root).branch
    return [own / "HEAD", *([common / "refs" / "heads" / branch] if branch else [])]


@lru_cache(maxsize=256)
def _count(root: Path, old: str, new: str) -> int | None:
    answer = ask_git(root, "rev-list", "--count", "--left-right", f"{old}...{new}", "--")
    lacking, _, since = (answer or "").partition("\t")
    return int(since) if lacking == "0" else None
