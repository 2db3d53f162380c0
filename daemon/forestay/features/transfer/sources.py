"""Lists the files that an import will read, in order."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forestay.agents.editor import StoredSession
from forestay.agents.known import EDITORS
from forestay.agents.transcripts import databases
from forestay.agents.transcripts.files import open_bytes
from forestay.agents.transcripts.strangers import table_holds_conversation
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
    unread: str = ""
    """What in a database cannot be read, if that is all that this stands for."""


def sources(path: Path, *, named: bool = True) -> list[Source]:
    if path.is_file():
        return _in_file(path, named)
    if not path.is_dir():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise ForestayError("not_found", f"{path} {problem}. Name a file or a folder.")
    if north_star.is_folder(path):
        return [Source(path, 0, named=True, is_north_star=True)]
    # An original goes before its forks, so that what they share lands in its session.
    found = sorted((_first_time(file), file) for file in _files(path))
    inner = sources(path / north_star.FOLDER) if (path / north_star.FOLDER).exists() else []
    return inner + [source for _, file in found for source in _in_file(file, named=False)]


def head_of(path: Path) -> str:
    with open_bytes(path) as file:
        return decode(file.read(_HEAD_BYTES))


def is_side_file(path: Path) -> bool:
    return any(path.name in editor.side_files for editor in EDITORS.values())


def _in_file(path: Path, named: bool) -> list[Source]:
    """List a database's sessions, and its tables that we cannot read. Any other file is one."""
    size = path.stat().st_size
    if named or not is_side_file(path):
        with suppress(OSError):  # It is reported when the file's turn comes.
            if databases.is_database(path):
                return _in_database(path, size, named)
    return [Source(path, size, named)]


def _in_database(path: Path, size: int, named: bool) -> list[Source]:
    try:
        tables = databases.tables_of(path)
        stored = [each for editor in EDITORS.values() for each in editor.stored_sessions(path)]
    except ForestayError as error:
        return [Source(path, size, named, unread=error.message)]
    listed = [Source(path, size // len(stored), named, stored=each) for each in stored]
    read = {table for editor in EDITORS.values() for table in editor.tables_read(tables)}
    if unknown := sorted(filter(table_holds_conversation, tables - read)):
        problem = f"{path}: the layout of the table {' and '.join(unknown)} is unknown."
        listed.append(Source(path, 0, named, unread=problem))
    return listed


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = set(folders) - _NEVER_SEARCHED
        yield from filter(Path.is_file, (Path(parent, name) for name in names))


def _first_time(path: Path) -> str:
    with suppress(OSError, ForestayError):  # It is reported when the file's turn comes.
        if match := _FIRST_TIME.search(head_of(path)):
            return match[1]
    return ""
