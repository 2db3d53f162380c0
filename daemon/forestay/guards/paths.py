"""Matches `paths` globs against the files that a call changes, looked up on the disk."""

import fnmatch
import glob as globbing
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile

from forestay.base import roots
from forestay.base.files import decode
from forestay.base.platform import comparable, real_path
from forestay.guards.patterns import Matcher, glob_expression
from forestay.shell.commands import Invocation, expand_home, option_values, program_name
from forestay.shell.files import FileChange, reads, writes
from forestay.shell.syntax import Word

MOST_LISTED = 5000
_MAX_PATH_LENGTH = 4096
_MOST_WILDCARDS = 4
# Nobody wrote what is in these, so `rm -rf node_modules` takes no guarded file with it.
_GENERATED = ("node_modules", "__pycache__", ".git", ".jj", ".hg")
_MARKS_OF_GENERATED = ("pyvenv.cfg", "CACHEDIR.TAG")
# What a formatter rewrites when it is given a folder.
_FORMATTED = {
    "prettier": r"\.(?:[cm]?[jt]sx?|json|s?css|md|ya?ml|html|vue)$",
    "eslint": r"\.(?:[cm]?[jt]sx?|vue)$",
    "gofmt": r"\.go$",
    **dict.fromkeys(["ruff", "black", "isort"], r"\.pyi?$"),
}


def changed_by(run: Invocation) -> Iterator[FileChange]:
    """Yield the files that a command changes, with wildcards looked up on the disk."""
    for change in writes(run, os.path.isdir):
        if run.program != "mkdir" or not os.path.isdir(change.path):
            yield from (replace(change, path=path) for path in _expand_wildcards(change.path))


def fed_to_xargs(source: Invocation, sink: Invocation) -> Iterator[Invocation]:
    """Spell `find … | xargs rm` or `grep -rl … | xargs sed -i` as one command that names files."""
    if not (sink.piped and any(program_name(layer) == "xargs" for layer in sink.layers)):
        return
    if source.program == "find":
        words = [word for word in source.layers[-1] if word.text not in ("-print", "-print0")]
        yield Invocation(((*words, Word("-exec"), *sink.layers[-1]),), source.cwd)
    elif source.program in ("grep", "rg"):
        with_a_file = Invocation(((*sink.layers[-1], Word("file")),), sink.cwd)
        if any(writes(with_a_file)):
            # Which files will match is not known, so only a guarded place as a whole counts.
            places = (each + "/" * os.path.isdir(each) for each in reads(source))
            yield Invocation((tuple(map(Word, ["touch", *places])),), source.cwd)


def changed_inside(run: Invocation, change: FileChange, root: str) -> Iterator[FileChange]:
    """Yield the files inside a folder that a command removes, moves, formats or searches."""
    folder, wanted = change.path, _FORMATTED.get(run.program)
    if run.program == "find":
        tests = takewhile(lambda each: not each.startswith("-exec"), run.arguments)
        if option_values(run.arguments, "-name", "-iname"):
            folder, name = os.path.split(folder)
            wanted = "/" + fnmatch.translate(name).replace(".*", "[^/]*").replace("\\Z", "(/|$)")
        elif {each for each in tests if each.startswith("-")} - {"-type", "-delete"}:
            return  # Some other test picks the files.
    elif not (change.deleted or wanted):
        return
    for path in _files_in(_resolved_parent(folder), root):
        if not wanted or re.search(wanted, path):
            yield replace(change, path=path)


def names_of(path: str, root: str) -> list[str]:
    """Spell a path as given and with links resolved: relative in the checkout, else absolute."""
    if len(path) > _MAX_PATH_LENGTH:
        return []
    spellings = [os.path.normpath(path)]
    with suppress(OSError, ValueError):
        spellings.append(real_path(path))
    slash = "/" if path.endswith("/") else ""
    return list(dict.fromkeys(_relative(each, root) + slash for each in spellings))


def matches(glob: str, name: str, deleted: bool, matcher: Matcher) -> bool:
    """Tell whether a glob covers a name. Only one that starts with `/` or `~` leaves the root."""
    spellings = _spellings_of(expand_home(glob.strip()))
    return any(_covers(comparable(each), comparable(name), deleted, matcher) for each in spellings)


def _spellings_of(glob: str) -> list[str]:
    """Spell an absolute glob with its links resolved too. On macOS, `/etc` is `/private/etc`."""
    if fixed := re.match(r"(?:/[^/*?\[{\\]+)+(?=/|$)", glob):
        with suppress(OSError, ValueError):
            if (resolved := real_path(fixed[0])) != fixed[0]:
                return [glob, re.sub(r"[*?\[{\\]", r"\\\g<0>", resolved) + glob[fixed.end() :]]
    return [glob]


def _covers(glob: str, name: str, deleted: bool, matcher: Matcher) -> bool:
    is_anchored = os.path.isabs(glob)
    if os.path.isabs(name) and not is_anchored:
        return False
    if deleted and name.endswith("/") and _fixed_folders(glob).startswith(name):
        return True
    return bool(matcher(glob_expression(glob, anchored=is_anchored), name))


def _relative(path: str, root: str) -> str:
    """Leave a path absolute if it lies in a worktree of its own, even inside the root."""
    below = root.rstrip("/") + "/"
    for folder in roots.upwards(os.path.dirname(path)):
        if not folder.startswith(below):
            break
        if _is_worktree(folder):
            return path
    return path.removeprefix(below)


def _is_worktree(folder: str) -> bool:
    return roots.main_root(folder) != folder


def _fixed_folders(glob: str) -> str:
    """Deleting `db` takes `db/migrations/*.sql` with it."""
    return re.split(r"[*?\[{]", re.sub(r"^(?:\./|\*\*/|/)", "", glob))[0]


def _expand_wildcards(path: str) -> list[str]:
    """List what a word names. With no match the word stands, as it does in a shell."""
    if len(path) > _MAX_PATH_LENGTH:
        return [path]
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*,[^{}]*)\}([^{]*)", path):
        words = (braces[1] + each + braces[3] for each in braces[2].split(","))
        return [found for word in words for found in _expand_wildcards(word)]
    if not 0 < sum(bool(re.search(r"[*?]", part)) for part in path.split("/")) <= _MOST_WILDCARDS:
        return [path]
    slash = "/" if path.endswith("/") else ""
    # Brackets stand for themselves, as in a web framework's folder `[id]`.
    pattern = path.rstrip("/").replace("[", "[[]")
    with suppress(OSError, ValueError):
        return [each + slash for each in islice(globbing.iglob(pattern), MOST_LISTED)] or [path]
    return [path]


def _files_in(top: str, root: str) -> Iterator[str]:
    """List the files that people wrote in a folder, the shallow ones first."""
    ignored = _ignored_folders(root)
    waiting = deque([top])
    while waiting:
        folder = waiting.popleft()
        name = os.path.basename(folder)
        if name in _GENERATED or name in ignored or os.path.islink(folder):
            continue
        with suppress(OSError, ValueError), os.scandir(folder) as listing:
            entries = list(islice(listing, MOST_LISTED))
            if any(entry.name in _MARKS_OF_GENERATED for entry in entries):
                continue
            if folder != root and _is_worktree(folder):
                continue
            waiting += (entry.path for entry in entries if entry.is_dir())
            yield from (e.path for e in entries if not (e.is_dir() or e.name.endswith(".pyc")))


def _ignored_folders(root: str) -> set[str]:
    with suppress(OSError), open(f"{root}/.gitignore", "rb") as file:
        return {line.strip("/ ") for line in decode(file.read(2**16)).splitlines()}
    return set()


def _resolved_parent(path: str) -> str:
    """Resolve all but the last part, since removing a link leaves its target alone."""
    parent, name = os.path.split(os.path.normpath(path))
    with suppress(OSError, ValueError):
        return os.path.join(real_path(parent), name)
    return path
