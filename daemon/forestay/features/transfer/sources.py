"""Lists the files that an import will read, in order."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forestay.agents.editor import StoredSession
from forestay.agents.known import EDITORS
from forestay.base.errors import ForestayError
from forestay.base.files import decode
from forestay.features.transfer import north_star

_HEAD_BYTES = 64 * 1024
_NEVER_SEARCHED = frozenset({".git", ".venv", "node_modules", north_star.FOLDER})
_FIRST_TIME = re.compile(r'"timestamp": ?"([^"]{1,40})"')


class Source(NamedTuple):
    path: Path
    size: int
    named: bool
    """Whether the user named it. One that was only found may be anything."""
    is_north_star: bool = False
    stored: StoredSession | None = None
    """Reads one session, where the file is an editor's database."""


def sources(path: Path) -> list[Source]:
    if path.is_file():
        size = path.stat().st_size
        stored = [each for editor in EDITORS.values() for each in editor.stored_sessions(path)]
        sessions = [Source(path, size // len(stored), named=True, stored=each) for each in stored]
        return sessions or [Source(path, size, named=True)]
    if not path.is_dir():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise ForestayError("not_found", f"{path} {problem}. Name a file or a folder.")
    if north_star.is_folder(path):
        return [Source(path, 0, named=True, is_north_star=True)]
    # An original goes before its forks, so that what they share lands in its session.
    found = sorted((_first_time(file), file) for file in _files(path))
    listed = [Source(file, file.stat().st_size, named=False) for _, file in found]
    databases = [path / editor.database for editor in EDITORS.values() if editor.database]
    for inner in (path / north_star.FOLDER, *databases):
        if inner.exists():
            listed = [*sources(inner), *(source for source in listed if source.path != inner)]
    return listed


def looks_like_json(path: Path) -> bool:
    return _head(path).lstrip().startswith(("{", "["))


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = set(folders) - _NEVER_SEARCHED
        yield from filter(Path.is_file, (Path(parent, name) for name in names))


def _first_time(path: Path) -> str:
    with suppress(OSError):  # It is reported when the file's turn comes.
        if match := _FIRST_TIME.search(_head(path)):
            return match[1]
    return ""


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return decode(file.read(_HEAD_BYTES))
