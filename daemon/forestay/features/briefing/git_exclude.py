"""Keeps the generated file out of `git status`, without running git or touching its index."""

import os
import re
from pathlib import Path

from forestay.base import roots
from forestay.features.briefing import plain_files

_HEADING = b"# Written by Forestay"
_GLOB_SYNTAX = re.compile(rb"[\\*?\[]")


def exclude(file: Path) -> None:
    """List the file in git's `info/exclude`, which is never committed.

    Without git it goes into .gitignore, since a repository may be made and filled at any moment.
    """
    if found := _exclude_file(file):
        listing, top = found
        listing.parent.mkdir(exist_ok=True)
        _add(listing, _patterns(file, top))
    elif file.with_name(".hg").is_dir():
        _add(file.with_name(".hgignore"), [b"rootglob:" + os.fsencode(file.name)])
    elif file.parent.is_dir():
        ignore(file)


def stop_excluding(file: Path) -> None:
    """Take the file off that list, once the user has taken its name for a file of their own."""
    listing, top = _exclude_file(file) or (file.with_name(".gitignore"), file.parent)
    if listing.exists():
        lines = (_HEADING, *_patterns(file, top))
        ours = re.compile(b"".join(re.escape(line) + rb"\r?\n" for line in lines))
        plain_files.update(listing, lambda text: ours.sub(b"", text), new_mode=0o644)


def ignore(file: Path) -> bool:
    """List the file in the .gitignore beside it. False if it was there already."""
    return _add(file.with_name(".gitignore"), _patterns(file, file.parent))


def _exclude_file(file: Path) -> tuple[Path, Path] | None:
    """Find the list, and the folder that its patterns start from. None outside a repository."""
    top = next(filter(roots.holds_git, map(str, file.parents)), None)
    common = roots.common_git_dir(Path(top)) if top else None
    if top is None or common is None:
        return None
    if common != Path(top, ".git") and not (common / "HEAD").is_file():
        return None  # A `.git` file can point anywhere.
    return (common / "info" / "exclude").resolve(), Path(top)


def _patterns(file: Path, top: Path) -> list[bytes]:
    """Give the patterns for the file and for the draft of an atomic write.

    The draft is listed because `git add -A` fails on a file that vanishes.
    """
    path = os.fsencode(file.relative_to(top))
    folder, _, name = (
        _GLOB_SYNTAX.sub(rb"\\\g<0>", b"/" + path).replace(b"\n", b"?").rpartition(b"/")
    )
    return [folder + b"/" + name, folder + b"/." + name + b".*.tmp"]


def _add(listing: Path, patterns: list[bytes]) -> bool:
    def with_patterns(text: bytes) -> bytes:
        present = text.splitlines()
        missing = [pattern for pattern in patterns if pattern not in present]
        if not missing:
            return text
        newline = b"\r\n" if b"\r\n" in text else b"\n"
        ended = text if text.endswith(b"\n") or not text else text + newline
        return ended + newline.join([_HEADING, *missing, b""])

    return plain_files.update(listing, with_patterns, new_mode=0o644)
