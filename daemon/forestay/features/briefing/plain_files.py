"""Reads and replaces a file in the user's folder, never through a symlink."""

import errno
import os
import stat
from collections.abc import Callable
from pathlib import Path

from forestay.base.files import write_atomically

Signature = tuple[int, int, int, int]

_LARGEST = 16 * 2**20
_ATTEMPTS = 3


class _SavedMeanwhileError(Exception):
    pass


def signature(path: Path) -> Signature | None:
    """Return a value that changes whenever the file does, or None if there is no file."""
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def read(path: Path) -> bytes | None:
    """Return the file's bytes, or None if it is missing. A symlink, folder or pipe is an error."""
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(found.st_mode):
        raise OSError(errno.EINVAL, "it is a symlink, or not a plain file")
    if found.st_size > _LARGEST:
        raise OSError(errno.EFBIG, "it is over 16 MiB")
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read()


def update(path: Path, change: Callable[[bytes], bytes], *, new_mode: int) -> bool:
    """Replace the file's bytes with `change(bytes)`. Starts over if someone saves it meanwhile."""
    for _ in range(_ATTEMPTS):
        try:
            return _update_once(path, change, new_mode)
        except _SavedMeanwhileError:
            continue
    raise OSError(errno.EBUSY, "another program keeps writing it")


def _update_once(path: Path, change: Callable[[bytes], bytes], new_mode: int) -> bool:
    before, old = signature(path), read(path)
    new = change(old or b"")
    if new == (old or b""):
        return False

    def unchanged() -> None:
        if signature(path) != before:
            raise _SavedMeanwhileError

    mode = new_mode if old is None else stat.S_IMODE(os.lstat(path).st_mode)
    write_atomically(path, new, mode, before_replace=unchanged)
    return True
