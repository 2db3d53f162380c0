"""Matches `paths` globs against the files that a call changes."""

import os
import re
from contextlib import suppress

from forestay.features.alignment import patterns
from forestay.shell.commands import expand_home

_MAX_PATH_LENGTH = 4096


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


def matches(glob: str, name: str, deleted: bool) -> bool:
    """Raises TimeoutError. Only a glob that starts with `/` or `~` reaches outside the root."""
    glob = expand_home(glob.strip())
    is_anchored, pattern = os.path.isabs(glob), patterns.glob(glob)
    if os.path.isabs(name) and not is_anchored:
        return False
    if deleted and name.endswith("/") and _fixed_folders(glob).startswith(name):
        return True
    find = pattern.match if is_anchored else pattern.search
    return find(name, timeout=patterns.MATCH_SECONDS) is not None


def _fixed_folders(glob: str) -> str:
    """Deleting `db` takes `db/migrations/*.sql` with it."""
    return re.split(r"[*?\[{]", re.sub(r"^(?:\./|\*\*/|/)", "", glob))[0]
