"""Matches `paths` globs against the files that a call changes."""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from forestay.guards.patterns import Matcher, glob_expression
from forestay.shell.commands import Invocation, expand_home
from forestay.shell.files import FileChange, writes

_MAX_PATH_LENGTH = 4096
_MAX_LISTED = 2000


def changed_by(run: Invocation) -> Iterator[FileChange]:
    """The files that a command changes, with wildcards looked up on the disk."""
    for change in writes(run, os.path.isdir):
        yield from (replace(change, path=path) for path in _expand_wildcards(change.path))


def names_of(path: str, root: str) -> list[str]:
    """The path as given and with links resolved: relative below the root, else absolute."""
    if len(path) > _MAX_PATH_LENGTH:
        return []
    spellings = [os.path.normpath(path)]
    with suppress(OSError, ValueError):
        spellings.append(os.path.realpath(path))
    slash = "/" if path.endswith("/") else ""
    below = root.rstrip("/") + "/"
    return list(dict.fromkeys(each.removeprefix(below) + slash for each in spellings))


def matches(glob: str, name: str, deleted: bool, matcher: Matcher) -> bool:
    """Whether a glob covers a name. Only one that starts with `/` or `~` leaves the root."""
    glob = expand_home(glob.strip())
    is_anchored = os.path.isabs(glob)
    if os.path.isabs(name) and not is_anchored:
        return False
    if deleted and name.endswith("/") and _fixed_folders(glob).startswith(name):
        return True
    return bool(matcher(glob_expression(glob, anchored=is_anchored), name))


def _fixed_folders(glob: str) -> str:
    """Deleting `db` takes `db/migrations/*.sql` with it."""
    return re.split(r"[*?\[{]", re.sub(r"^(?:\./|\*\*/|/)", "", glob))[0]


def _expand_wildcards(path: str) -> list[str]:
    """Wildcards in the last part only. With no match the word stands, as it does in a shell."""
    folder, name = os.path.split(path.rstrip("/"))
    if not re.search(r"[*?]", name) or len(name) > 255:
        return [path]
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in islice(entries, _MAX_LISTED)]
    except (OSError, ValueError):
        return [path]
    visible = [each for each in names if name.startswith(".") or not each.startswith(".")]
    slash = "/" if path.endswith("/") else ""
    return [os.path.join(folder, each) + slash for each in fnmatch.filter(visible, name)] or [path]
